"""A site whose files say how they may be cached. Each request is a line in LOG: its path and status.

usage: cached-site.py PORT LOG [FONT]

While a file called LOG.hold is there, a 304 waits.
"""

import base64
import hashlib
import http.server
import os
import sys
import time

PORT, LOG = int(sys.argv[1]), sys.argv[2]
OTHER = f"http://127.0.0.2:{PORT}"
LONG = {"Cache-Control": "max-age=600"}
CHECKED = {"Cache-Control": "no-cache", "ETag": '"1"'}
OPEN = {"Access-Control-Allow-Origin": "*"}
HEADERS = {
    "fresh": LONG,
    "checked": CHECKED,
    "changing": {"Cache-Control": "no-cache", "ETag": '"never"'},
    "private": {"Cache-Control": "private, max-age=600"},
    "by-cookie": LONG | {"Vary": "Cookie"},
    "sets-cookie": LONG | {"Set-Cookie": "a=1"},
    "latin": LONG | {"Content-Type": "text/javascript; charset=latin1"},
    "shared": LONG | OPEN,
    "unshared": LONG,
}
MORE_HEADERS = {
    "guarded": LONG | OPEN | {"Cross-Origin-Resource-Policy": "same-origin"},
    "by-origin": LONG | {"Vary": "Origin"},
    "careless": CHECKED,
    "itself": HEADERS["changing"],
    "isolated": {"Cross-Origin-Embedder-Policy": "require-corp"},
}
PIXEL = base64.b64decode("R0lGODlhAQABAIABAP8AAAAAACH5BAAAAAAALAAAAAABAAEAAAICRAEAOw==")


def script(name: str) -> bytes:
    return f"(self.ran ??= []).push('{name}') // é".encode("latin1" if name == "latin" else "utf-8")


def tag(name: str, origin: str = "", more: str = "") -> str:
    return f'<script src="{origin}/{name}.js?*" {more}></script>'


def sealed(name: str) -> str:
    return "integrity=sha256-" + base64.b64encode(hashlib.sha256(script(name)).digest()).decode()


def once_loaded(*tests: str) -> str:
    """Each adds its value, or the name of what it throws, to `ran`."""
    tries = "".join(f"try {{ ran.push({test}) }} catch (error) {{ ran.push(error.name) }}" for test in tests)
    return f"<script>self.ran ??= []; onload = () => {{ {tries} }}</script>"


MEDIA = f"""<!doctype html><link rel=stylesheet href={OTHER}/style.css><img src={OTHER}/dot.gif>
    <style>@font-face {{ font-family: own; src: url(face.ttf#part) }}</style><p style=font-family:own>Text</p>
    <canvas></canvas><script>pen = document.querySelector('canvas').getContext('2d')</script>"""
PAGES = {
    "page": "".join(tag(name, "", sealed(name)) for name in HEADERS if "shared" not in name)
    + tag("shared", OTHER, "crossorigin")
    + tag("unshared", OTHER),
    "strict": tag("fresh", "", sealed("private")) + tag("unshared", OTHER, "crossorigin") + tag("checked"),
    "media": MEDIA
    + once_loaded(
        "getComputedStyle(document.body).color",
        "document.styleSheets[0].cssRules.length",
        "document.images[0].width",
        "(pen.drawImage(document.images[0], 0, 0), pen.getImageData(0, 0, 1, 1).width)",
    ),
    "one-way": tag("guarded", OTHER, "crossorigin") + tag("by-origin", OTHER) + tag("unshared", OTHER),
    "other-way": tag("guarded", OTHER) + tag("by-origin", OTHER, "crossorigin"),
    "isolated": tag("unshared", OTHER) + tag("fresh"),
    "framing": f"<iframe src=http://in.site.test:{PORT}/framed></iframe>",
    "framed": tag("guarded"),
    "unframed": tag("guarded", f"http://in.site.test:{PORT}"),
    "twice": "<iframe src=once onload=\"document.body.append(Object.assign(document.createElement('script'),"
    " {src: 'sets-cookie.js?*'}))\"></iframe>",
    "once": tag("sets-cookie"),
    "itself": "<script src=itself></script>",
    "renewing": "<!doctype html><link rel=stylesheet href=careless.css>"
    + once_loaded("getComputedStyle(document.documentElement).color", "document.cookie"),
    "checking": tag("checked"),
    "posting": "<script>(post = new XMLHttpRequest).open('POST', 'fresh.js?*', false); post.send()</script>",
    "leaving": tag("fresh") + f"<script>location = '{OTHER}/page'</script>",
    "many": "".join(f"<script src=bulk.js?{number}></script>" for number in range(24)),
}


def content(name: str, extension: str) -> tuple[str, bytes]:
    if extension == "js":
        return "text/javascript; charset=utf-8", script(name) + b" " * (100_000 if name == "bulk" else 0)
    if extension == "css":
        return "text/css", b"* { color: rgb(1, 2, 3) }"
    if extension == "gif":
        return "image/gif", PIXEL
    if extension == "ttf":
        with open(sys.argv[3], "rb") as font:
            return "font/ttf", font.read()
    return "text/html", PAGES.get(name, "").encode()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name, _, extension = self.path[1:].split("?")[0].partition(".")
        kind, body = content(name, extension)
        status = 304 if self.headers["If-None-Match"] == '"1"' else 200
        headers = {"Content-Type": kind} | (HEADERS | MORE_HEADERS).get(name, LONG)
        if name == "by-origin" and self.headers["Origin"]:
            headers |= OPEN
        if name == "careless" and status == 304:
            headers |= {"Content-Type": "text/html", "Set-Cookie": "a=1", "set-cookie": "b=2"}
        with open(LOG, "a") as log:
            print(f"{name}:{status}", file=log)
        while status == 304 and os.path.exists(LOG + ".hold"):
            time.sleep(0.02)
        self.send_response(status)
        for key, value in headers.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body if status == 200 else b"")

    do_POST = do_GET


Server = type("Server", (http.server.ThreadingHTTPServer,), {"request_queue_size": 128})
Server(("0.0.0.0", PORT), Handler).serve_forever()
