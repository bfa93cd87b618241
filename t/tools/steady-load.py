"""Keeps fc-clone serve busy with every kind of request, and never retries one, until a file exists.

    steady-load.py TOKEN FILE

It prints a line for each round: the kind of client, and "ok" or what went wrong.
"""

import itertools
import json
import os
import socket
import sys
import threading
import time
import urllib.parse

token, stop = sys.argv[1:]
numbers = itertools.count()


def begin(method, path, body="", headers="", pause=0):
    text = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:9333\r\nAuthorization: Bearer {token}\r\n{headers}"
    text = f"{text}Content-Length: {len(body)}\r\n\r\n{body}".encode()
    with socket.create_connection(("127.0.0.1", 9333), timeout=60) as client:
        for piece in text[:9], text[9:-1], text[-1:]:
            client.sendall(piece)
            time.sleep(pause)
        stream = client.makefile("rwb")
    status = stream.readline()
    while stream.readline() not in (b"\r\n", b""):
        pass
    return status.decode(), stream


def ask(wanted, *request, **how):
    status, stream = begin(*request, **how)
    with stream:
        body = stream.read()
    assert f" {wanted} " in status, f"{request[:2]}: {status!r} {body!r}"
    return body


def echo(path):
    status, stream = begin("GET", path, headers="Sec-WebSocket-Key: eA==\r\n")
    with stream:
        assert " 101 " in status, f"{path}: {status!r}"
        if path == "/":
            command = b'{"id":1,"method":"Tiny.echo"}'
            stream.write(bytes([0x81, 0x80 | len(command), 0, 0, 0, 0]) + command)
            stream.flush()
            assert stream.read(2 + len(command))[2:] == command, "no echo"


def kept():
    name = f"job{next(numbers)}"
    lease = json.loads(ask(201, "POST", "/leases", json.dumps({"name": name})))
    assert json.loads(ask(200, "GET", f"/leases/{name}"))["clone"] == lease["clone"]
    echo(urllib.parse.urlsplit(lease["clone"]["cdp"]).path)
    ask(200, "GET", f"/leases/{name}/downloads")
    ask(204, "DELETE", f"/leases/{name}")


def connected():
    echo("/")


def capture():
    """The tiny guest has no browser, so a capture that is served ends in the page's own failure."""
    said = json.loads(ask(422, "POST", "/links", '{"html":"x","gotoOptions":{"timeout":50}}'))
    assert said["error"]["stage"] != "lease", said


def health():
    ask(200, "GET", "/healthz")
    time.sleep(0.002)


def slow():
    ask(400, "POST", "/leases", '{"ttl":"9d"}', pause=0.03)


def repeat(client):
    while not os.path.exists(stop):
        try:
            client()
            outcome = "ok"
        except Exception as problem:
            outcome = repr(problem)
        os.write(1, f"{client.__name__} {outcome}\n".encode())


for client in kept, kept, connected, connected, capture, health, slow:
    threading.Thread(target=repeat, args=[client]).start()
