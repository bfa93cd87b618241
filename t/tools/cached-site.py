"""A site whose files say how they may be cached. Each request is a line in LOG: its path and status.

usage: cached-site.py PORT LOG
"""

import base64
import hashlib
import http.server
import sys

PORT = int(sys.argv[1])
LONG = {"Cache-Control": "max-age=600"}
HEADERS = {
    "fresh": LONG,
    "checked": {"Cache-Control": "no-cache", "ETag": '"1"'},
    "changing": {"Cache-Control": "no-cache", "ETag": '"never"'},
    "private": {"Cache-Control": "private, max-age=600"},
    "by-cookie": LONG | {"Vary": "Cookie"},
    "sets-cookie": LONG | {"Set-Cookie": "a=1"},
    "latin": LONG | {"Content-Type": "text/javascript; charset=latin1"},
    "shared": LONG | {"Access-Control-Allow-Origin": "*"},
    "unshared": LONG,
}


def script(name: str) -> bytes:
    return f"(self.ran ??= []).push('{name}') // é".encode("latin1" if name == "latin" else "utf-8")


def tag(name: str, origin: str = "", more: str = "") -> str:
    return f'<script src="{origin}/{name}.js?*" {more}></script>'


def sealed(name: str) -> str:
    return "integrity=sha256-" + base64.b64encode(hashlib.sha256(script(name)).digest()).decode()


def page(path: str) -> str:
    other = f"http://127.0.0.2:{PORT}"
    if path == "/strict":
        return tag("fresh", "", sealed("private")) + tag("unshared", other, "crossorigin") + tag("checked")
    own = [tag(name, "", sealed(name)) for name in HEADERS if "shared" not in name]
    return "".join(own) + tag("shared", other, "crossorigin") + tag("unshared", other)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = self.path[1:].split(".")[0]
        if name in HEADERS:
            headers, body = {"Content-Type": "text/javascript; charset=utf-8"} | HEADERS[name], script(name)
        else:
            headers, body = LONG | {"Content-Type": "text/html"}, page(self.path).encode()
        status = 304 if self.headers["If-None-Match"] == '"1"' else 200
        with open(sys.argv[2], "a") as log:
            print(f"{name}:{status}", file=log)
        self.send_response(status)
        for key, value in headers.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body if status == 200 else b"")


http.server.ThreadingHTTPServer(("0.0.0.0", PORT), Handler).serve_forever()
