"""Stand-in web sites for the tests of fc-cdp-shot.

usage: sites.py FOLDER LOG CERTIFICATE KEY

Serves FOLDER, and the answers that no file can give, on loopback: ports 8000 and 8001, 8443
with TLS, and 8444, which demands a client certificate. Each request is a JSON line in LOG.
"""

import base64
import contextlib
import html
import http.server
import json
import socket
import ssl
import subprocess
import sys
import threading
import time
import urllib.parse

FOLDER, LOG, CERTIFICATE, KEY = sys.argv[1:]
CREDENTIALS = "Basic " + base64.b64encode("ann:s3cret:é".encode()).decode()
log = open(LOG, "a", buffering=1)
asked = set()


class Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *args):
        super().__init__(*args, directory=FOLDER)

    def log_message(self, *args):
        pass

    def answer(self, status, body="", headers=(), charset="utf-8"):
        body = body.encode(charset)
        self.send_response(status)
        for name, value in {"Content-Type": f"text/html; charset={charset}", **dict(headers)}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        print(json.dumps({"path": self.path, "at": time.time(), **headers}), file=log, flush=True)
        path, _, query = self.path.partition("?")
        _, route, rest = (path + "/").split("/", 2)
        getattr(self, "get_" + route, self.get_file)(rest[:-1], urllib.parse.unquote(query))

    def do_POST(self):
        """Logs in with the password in password.txt, if the form saw only real input."""
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        print(json.dumps({"path": self.path, "body": body}), file=log, flush=True)
        form = dict(urllib.parse.parse_qsl(body))
        with open("password.txt") as file:
            right = form.get("pass") == file.readline().rstrip("\n") and form.get("trusted") == "yes"
        headers = {"Location": "/account", "Set-Cookie": "session=s3ssion; Path=/; HttpOnly"}
        self.answer(303, headers=headers) if right else self.answer(200, html.escape(body))

    def get_account(self, rest, query):
        if "session=s3ssion" not in self.headers.get("Cookie", ""):
            return self.answer(302, headers={"Location": "/login/?next=/account"})
        with open("account.html") as page:
            self.answer(200, "<title>Account</title><h1 id=account>Yours</h1>" + page.read())

    def get_busy(self, rest, query):
        """Asks for a pause, the first time."""
        first = rest not in asked
        asked.add(rest)
        self.answer(503 if first else 200, "<title>Busy</title>", {"Retry-After": query})

    def get_file(self, rest, query):
        super().do_GET()

    def get_slow(self, rest, query):
        time.sleep(0.3)
        self.path = "/" + rest
        super().do_GET()

    def get_never(self, rest, query):
        """The start of an image, and then nothing until the client leaves."""
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: image/gif\r\n\r\nGIF89a")
        self.get_silent(rest, query)

    def get_events(self, rest, query):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: 1\n\n")
        self.get_silent(rest, query)

    def get_font(self, rest, query):
        """A font whose letters are all as wide as each other, a little late."""
        time.sleep(2)
        path = subprocess.check_output(["fc-match", "-f", "%{file}", "monospace"])
        with open(path, "rb") as font:
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + font.read())

    def get_sandboxed(self, rest, query):
        with open(f"{FOLDER}/{rest}") as page:
            self.answer(200, page.read(), {"Content-Security-Policy": "sandbox"})

    def get_silent(self, rest, query):
        self.rfile.read()

    def get_html(self, rest, query):
        self.answer(200, query, {"Set-Cookie": "served=fr0m-server; Path=/"} if rest == "cookie" else ())

    def get_any(self, rest, query):
        self.answer(200, "<title>Any</title>")

    def get_status(self, rest, query):
        self.answer(int(rest), query)

    def get_redirect(self, rest, query):
        self.answer(302, headers={"Location": query or self.path})

    def get_attachment(self, rest, query):
        self.answer(200, "<title>Saved</title>", {"Content-Disposition": "attachment"})

    def get_legacy(self, rest, query):
        self.answer(200, '<meta charset="shift_jis"><p>日本語', charset="shift_jis")

    def get_private(self, rest, query):
        if self.headers["Authorization"] == CREDENTIALS:
            self.answer(200, "<title>Private</title><a href=next>Next</a>" + query)
        else:
            self.answer(401, "<title>Who?</title>", {"WWW-Authenticate": 'Basic realm="test"'})


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def shutdown_request(self, request):
        # Closing with input unread would send a reset, which may overtake a refusal of the handshake.
        with contextlib.suppress(OSError, ValueError):
            request.shutdown(socket.SHUT_WR)
            request.settimeout(10)
            while request.recv(65536):
                pass
        request.close()

    def handle_error(self, *args):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(*args)


def secure(port, verify_mode):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(CERTIFICATE, KEY)
    context.verify_mode = verify_mode
    if verify_mode != ssl.CERT_NONE:  # in 1.3, a reset may overtake the refusal
        context.maximum_version = ssl.TLSVersion.TLSv1_2
    server = Server(("127.0.0.1", port), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    return server


for server in secure(8443, ssl.CERT_NONE), secure(8444, ssl.CERT_REQUIRED), Server(("127.0.0.1", 8001), Handler):
    threading.Thread(target=server.serve_forever, daemon=True).start()
Server(("127.0.0.1", 8000), Handler).serve_forever()
