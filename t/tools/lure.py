"""A stand-in for a hostile site, spread over several hosts on loopback, and for their resolver.

usage: lure.py FOLDER LOG CERTIFICATE KEY

Serves FOLDER on port 8010, and with TLS on 8453; and DNS on 127.0.0.1:5300. Each request is a JSON
line in LOG, with the address and port at which it arrived. So is each name that was asked for.
"""

import base64
import hashlib
import http.server
import json
import socket
import ssl
import struct
import sys
import threading

FOLDER, LOG, CERTIFICATE, KEY = sys.argv[1:]
HOSTS = "short", "lure", "frame", "worker", "popup", "socket", "files"
ADDRESSES = {f"{name}.test": f"127.0.1.{n}" for n, name in enumerate(HOSTS, 1)} | {"intranet.test": "10.9.8.7"}
log = open(LOG, "a", buffering=1)


def note(**entry):
    log.write(json.dumps(entry) + "\n")


class Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *args):
        super().__init__(*args, directory=FOLDER)

    def log_message(self, *args):
        pass

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        address, port = self.connection.getsockname()
        scheme = "ws" if self.headers["Upgrade"] else "https" if port == 8453 else "http"
        note(url=f"{scheme}://{self.headers['Host']}{self.path}", address=address, port=port)
        path, _, query = self.path.partition("?")
        if path == "/go":
            self.answer(302, {"Location": query})
        elif path == "/socket":
            self.echo()
        elif path == "/stall":
            self.rfile.read()
        elif path.startswith("/file/"):
            headers = {"Content-Type": "application/octet-stream", "Content-Disposition": "attachment"}
            self.answer(200, headers, bytes(int(query)) if query else b"MZ\0\xff" + path.encode())
        else:
            super().do_GET()

    def echo(self):
        """One short message of a WebSocket."""
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self.protocol_version = "HTTP/1.1"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self.answer(101, {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept})
        head = self.rfile.read(6)
        text = bytes(byte ^ head[2 + i % 4] for i, byte in enumerate(self.rfile.read(head[1] & 127)))
        self.wfile.write(bytes([0x81, len(text)]) + text.upper())
        self.rfile.read()


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *args):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(*args)


def resolve():
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 5300))
    while True:
        query, peer = udp.recvfrom(999)
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += query[at] + 1
        name = ".".join(labels)
        note(name=name)
        found = name in ADDRESSES and query[at + 2] == 1
        flags = 0x8180 if name in ADDRESSES else 0x8183
        record = struct.pack(">3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(ADDRESSES[name]) if found else b""
        udp.sendto(query[:2] + struct.pack(">5H", flags, 1, found, 0, 0) + query[12 : at + 5] + record, peer)


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(CERTIFICATE, KEY)
secure = Server(("", 8453), Handler)
secure.socket = context.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
for task in secure.serve_forever, resolve:
    threading.Thread(target=task, daemon=True).start()
Server(("", 8010), Handler).serve_forever()
