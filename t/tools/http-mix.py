"""A seeded mix of requests to fc-clone serve, four at a time. It prints how many were of each kind.

    http-mix.py TOKEN SITE COUNT
"""
import collections
import concurrent.futures
import http.client
import json
import random
import sys
import time
import urllib.parse

TOKEN, SITE, COUNT = sys.argv[1], sys.argv[2], int(sys.argv[3])
CLOUDFLARE = "/accounts/a/browser-rendering"
ROUTES = "screenshot pdf content markdown links scrape snapshot accessibilityTree".split()


def begin(method, path, body, sent=None):
    connection = http.client.HTTPConnection("127.0.0.1", 9333, timeout=900)
    connection.request(method, path, body[:sent], {"Authorization": "Bearer " + TOKEN, "Content-Length": len(body)})
    return connection


def ask(method, path, body, status):
    response = begin(method, path, body).getresponse()
    answer = response.read()
    assert response.status == status, (path, response.status, answer[:300])
    return answer


def capture(chance, mark):
    """A path, a body, and what the answer must hold."""
    route = chance.choice(ROUTES)
    html = f"<title>{mark}</title><a href=http://example.org/{mark}>{mark}</a>"
    body = {"html": html} if chance.random() < 0.5 else {"url": f"{SITE}/html?{urllib.parse.quote(html)}"}
    body["viewport"] = {"width": 400, "height": 300}
    if route == "scrape":
        body["elements"] = [{"selector": "a"}]
    wanted = {"screenshot": b"\x89PNG", "pdf": b"%PDF-"}.get(route, mark.encode())
    return chance.choice(["", CLOUDFLARE]) + "/" + route, json.dumps(body).encode(), wanted


def answered(chance, mark):
    path, body, wanted = capture(chance, mark)
    assert wanted in ask("POST", path, body, 200), path


def refused(chance, mark):
    assert mark.encode() in ask("POST", capture(chance, mark)[0], json.dumps({mark: 1}).encode(), 400)


def failed(chance, mark):
    ask("POST", CLOUDFLARE + "/content", b'{"url": "http://127.0.0.1:8001/"}', 422)


def left_in_body(chance, mark):
    begin("POST", "/pdf", json.dumps({"html": "x" * 3000000}).encode(), chance.randrange(3000000)).close()


def left_waiting(chance, mark):
    """In the queue, during the restore or while the page loads."""
    connection = begin("POST", "/screenshot", json.dumps({"url": f"{SITE}/silent/{mark}"}).encode())
    time.sleep(chance.random() * 8)
    connection.close()


def left_in_reply(chance, mark):
    body = {"html": "<script>document.write('<!--' + 'x'.repeat(8e6) + '-->')</script>"}
    connection = begin("POST", "/content", json.dumps(body).encode())
    assert connection.sock.recv(12) == b"HTTP/1.1 200"
    connection.close()


def leased(chance, mark):
    ask("POST", "/leases?name=" + mark, b"", 201)
    ask("PUT", f"/leases/{mark}/files/tmp/a", mark.encode(), 204)
    assert mark.encode() in ask("POST", f"/leases/{mark}/exec", b'{"command": "cat /tmp/a"}', 200)
    begin("POST", f"/leases/{mark}/exec", b'{"command": "sleep 99"}').close()
    assert ask("GET", f"/leases/{mark}/files/tmp/a", b"", 200) == mark.encode()
    ask("DELETE", "/leases/" + mark, b"", 204)


def one(number):
    chance = random.Random(number)
    kinds = {answered: 50, refused: 5, failed: 5, leased: 5, left_in_body: 10, left_waiting: 20, left_in_reply: 5}
    [kind] = chance.choices(list(kinds), list(kinds.values()))
    kind(chance, f"mark{number}z")
    return kind.__name__


with concurrent.futures.ThreadPoolExecutor(4) as pool:
    counts = collections.Counter(pool.map(one, range(COUNT)))
print(json.dumps({**counts, "attended": COUNT + 3 * counts["leased"]}))
