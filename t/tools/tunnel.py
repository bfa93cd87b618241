"""tunnel.py PORT FILE: carries each connection to port 9222 in the clone that FILE describes."""

import json
import socket
import subprocess
import sys

with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as server:
    while True:
        client, _ = server.accept()
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with client, open(sys.argv[2], encoding="utf-8") as line:
            command = ["fc-clone", "exec", json.load(line)["clone"]["id"], "--", "nc", "::1", "9222"]
            subprocess.Popen(command, stdin=client, stdout=client)
