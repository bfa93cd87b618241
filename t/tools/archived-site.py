"""A site on 127.0.0.1:8020 whose answers are hard to archive.

Its page keeps what it was given in window.seen, so that a replay can be held against it.
"""

import base64
import gzip
import hashlib
import http.server

MARKED = '\ufeffseen.marked = "é"'.encode()
INTEGRITY = "sha256-" + base64.b64encode(hashlib.sha256(MARKED).digest()).decode()
FORGED = b"\r\n\r\nWARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: http://forged.test/\r\n\r\n"
PAGE = f"""<script>seen = {{}}; onmessage = event => seen[event.data[0]] = event.data[1]</script>
<link rel=stylesheet href="latin.css?a|b"><p>café</p><img src="dot.svg?é">
<script src=latin.js></script><script src=marked.js integrity={INTEGRITY}></script>
<iframe src=http://frame.test:8020/russian></iframe><iframe src=japanese></iframe>
<script>
new Worker("worker.js").onmessage = onmessage;
const read = async (name, ...request) =>
  seen[name] = new Uint8Array(await (await fetch(...request)).arrayBuffer()).join();
const bodies = ["cats", new Uint8Array([0, 255]), new Uint8Array([0, 254]), new Blob(["x".repeat(70000)])];
Promise.all([..."plain bytes packed moved forged".split(" ").map(path => read(path, path)),
  ...bodies.map((body, i) => read("post" + i, "echo", {{method: "POST", body}})),
  read("other", "http://frame.test:8020/echo", {{method: "PUT", body: "a"}})]).then(() => seen.all = true);
</script>"""
TELL = "<p>{0}</p><script>parent.postMessage(['{1}', document.querySelector('p').textContent], '*')</script>"
FILES = {
    "/": ("text/html; charset=windows-1252", PAGE.encode("cp1252")),
    "/latin.css": ("text/css", b'p::after { content: "\xe9\x80" }'),
    "/latin.js": ("text/javascript", b'seen.latin = "\xe9\x80"'),
    "/marked.js": ("text/javascript", MARKED),
    "/dot.svg": ("image/svg+xml", b"""<svg xmlns="http://www.w3.org/2000/svg" width="50" height="50">
        <circle r="50"/></svg>"""),
    "/russian": ("text/html", ("<meta charset=koi8-r>" + TELL.format("привет", "russian")).encode("koi8-r")),
    "/japanese": ("text/html; charset=shift_jis", TELL.format("日本語", "japanese").encode("sjis")),
    "/worker.js": ("text/javascript", b"""fetch("plain?worker").then(r => r.text())
        .then(text => postMessage(["worker", text]))"""),
    "/plain": ("text/plain", "“é€”".encode()),
    "/bytes": ("text/plain", bytes(range(256))),
    "/packed": ("text/plain", b"packed " * 9),
    "/forged": ("text/plain", FORGED),
    "/lacking": ("text/html", b"""<script>fetch("stalls").then(r => window.stalled = r);
        fetch("breaks").then(r => r.text()).catch(() => window.broken = true)</script>"""),
    "/blob": ("text/html", b'<script>fetch("packed").then(r => r.blob()).then(b => window.blob = b)</script>'),
    "/twice": ("text/html", b"<script>if (!sessionStorage.again) sessionStorage.again = 1, location.reload()</script>"),
    "/private": ("text/html", b"""<script>(async () => {
        const key = await (await fetch("key")).text();
        await (await fetch("key?wide")).text();
        await (await fetch("echo?k=" + key, {method: "POST", body: "k=" + key, headers: {"X-Copy": key}})).text();
        window.done = true})()</script>"""),
}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def answer(self, status, headers, body=b"", length=None):
        self.send_response(status)
        if "Transfer-Encoding" not in headers:
            self.send_header("Content-Length", length or len(body))
        for name, value in {"Access-Control-Allow-Origin": "*", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        path, _, query = self.path.partition("?")
        kind, body = FILES.get(path, ("text/plain", b"none"))
        headers = {"Content-Type": kind}
        if path == "/moved":
            self.answer(302, {"Location": "/plain?é".encode().decode("latin-1")}, b"moved")
        elif path == "/packed":
            packed = gzip.compress(body, mtime=0)
            chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (packed[:9], packed[9:], b""))
            self.answer(200, headers | {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}, chunks)
        elif path in ("/stalls", "/breaks"):
            self.answer(200, {"Content-Type": "application/octet-stream"}, b"part", 99)
            self.close_connection = path == "/breaks"
        elif path == "/key":
            key = self.headers["X-Key"]
            headers |= {"Set-Cookie": "id=c00kie", "X-Echo": key}
            self.answer(200, headers, key.encode("utf-16" if query else "ascii"))
        else:
            self.answer(200 if path in FILES else 404, headers, body)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200, {"Content-Type": "application/octet-stream"}, hashlib.sha256(body).digest()[:4])

    do_PUT = do_POST

    def do_OPTIONS(self):
        self.answer(200, {"Access-Control-Allow-Methods": "PUT"})


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128


Server(("127.0.0.1", 8020), Handler).serve_forever()
