#!/usr/bin/env python3
"""The site that fcvm-tutorial(7) practises on, at http://127.0.0.1:8000/."""
import http.server
import urllib.parse

PAGES = {
    "/": "<h1>The tea shop</h1><p>We sell <a href=/teas/green>green</a> and <a href=/teas/black>black</a> tea.",
    "/teas/green": "<h1>Green tea</h1><p class=price>4 euros</p><a href=/>Back</a>",
    "/teas/black": "<h1>Black tea</h1><p class=price>3 euros</p><a href=/>Back</a>",
    "/login": "<form method=post><input id=user name=user> <input id=password name=password type=password>"
    " <button id=go>Log in</button></form>",
    "/account": "<h1 id=account>Your account</h1><p class=total>12 euros</p>",
    "/prize": "<h1>You have won!</h1><img src=http://10.0.0.1/router>"
    "<a id=prize download=prize.exe href=data:,pretend></a><script>prize.click()</script>",
}


class Shop(http.server.BaseHTTPRequestHandler):
    def answer(self, status: int, body: str = "", **headers: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>The tea shop</title>{body}".encode())

    def do_GET(self) -> None:
        if self.path == "/account" and "member=yes" not in self.headers.get("Cookie", ""):
            self.answer(302, Location="/login")
        elif self.path == "/win":
            self.answer(302, Location="/prize")
        else:
            self.answer(200 if self.path in PAGES else 404, PAGES.get(self.path, "Not found"))

    def do_POST(self) -> None:
        form = urllib.parse.parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if form == {"user": ["guest"], "password": ["oolong"]}:
            self.answer(303, Location="/account", Set_Cookie="member=yes")
        else:
            self.answer(403, "Wrong name or password")

    def log_message(self, *arguments: object) -> None:
        pass


try:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Shop)
except OSError as error:
    raise SystemExit(f"practice-site.py: cannot listen on port 8000: {error.strerror}") from None
server.serve_forever()
