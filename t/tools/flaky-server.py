"""Serves a folder with Range requests. The file "fault" says how to spoil the next answers."""
import http.server
import os
import sys
import threading


def next_fault():
    """The file holds a kind and how many answers are still to be spoilt."""
    with lock:
        try:
            kind, count = open("fault").read().split()
        except FileNotFoundError:
            return None
        if int(count) > 0:
            with open("fault", "w") as file:
                file.write(f"{kind} {int(count) - 1}")
            return kind


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with open(os.path.join(sys.argv[2], os.path.basename(self.path)), "rb") as file:
            body = bytearray(file.read())
        wanted, status = self.headers["Range"], 200
        fault = next_fault() if "memory" in self.path else None
        if fault == "fail":
            return self.send_error(503)
        if wanted and fault != "whole":
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            body, status = body[first : last + 1], 206
        if fault == "wrong":
            body[-1] ^= 1  # a bit elsewhere in a zlib stream may not change what it holds
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        if fault == "stall":
            self.rfile.read(1)
        else:
            self.wfile.write(body)


lock = threading.Lock()
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
