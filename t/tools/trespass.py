"""Tries every route of fc-clone serve with one name's token on another name's things.

    routes | trespass.py OWNERS-TOKEN OTHERS-TOKEN OWNERS-LEASE OTHERS-LEASE FORK

The leases are files with descriptors. Each answer must be the one for a thing that does not exist.
The owner then makes the same requests, which shows that they do lead to its things.
"""

import http.client
import json
import re
import sys

owners_token, others_token = sys.argv[1:3]
lease, own = (json.load(open(path)) for path in sys.argv[3:5])
owner, name, fork = lease["lease"]["owner"], lease["lease"]["name"], sys.argv[5]
secret, own_secret = (each["clone"]["cdp"].rsplit("/", 1)[1] for each in (lease, own))
view, own_view = (each["lease"]["view"].rsplit("/", 1)[1] for each in (lease, own))
marks = [owner, name, fork, secret, view, owners_token, lease["clone"]["id"], lease["clone"]["proof"]]
words = [lease["clone"]["id"], name, f"{name}@{owner}", fork, f"{fork}@{owner}", f"{fork}%40{owner}"]
UPGRADE = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Key": "eA=="}


def ask(token, method, path, body, patience=30):
    connection = http.client.HTTPConnection("127.0.0.1", 9333, timeout=patience)
    connection.request(method, path, body, {"Authorization": f"Bearer {token}", **UPGRADE})
    try:
        reply = connection.getresponse()
        return reply.status, "" if reply.status == 101 else reply.read().decode()
    except TimeoutError:
        return "silent", ""
    finally:
        connection.close()


def requests_for(route):
    """Paths, in which {} is the thing that is asked for, and bodies."""
    body = "" if route["method"] in ("POST", "PUT") else None
    if "rest" in route:
        rest = route["rest"] + (own_view if route["view"] else "x" * route["rest"].endswith("/"))
        yield "/leases/{}" + rest, body
        yield "/leases/{}/devtools/browser/" + own_secret + rest, body
        return
    if len(route["path"]) > 1 and route["path"].endswith("/"):
        yield route["path"] + "{}?golden=absent", body
    page = '{"html":"x","elements":[{"selector":"p"}]}' if route["path"] == "/scrape" else '{"html":"x"}'
    yield route["path"] + "x" * (len(route["path"]) > 1 and route["path"].endswith("/")) + "?golden={}", (
        page if route.get("capture") else body
    )


def without(word, answer):
    """Less the word that the request itself gave, and the age of the asker's own lease."""
    status, text = answer
    for spelling in word, word.replace("%40", "@"), word.replace("@", "%40"):
        text = text.replace(spelling, "WORD")
    return status, re.sub(r'"age_s":\d+', "", text)


routes = [json.loads(line) for line in sys.stdin]
tried = 0
for route in routes:
    for path, body in requests_for(route):
        absent = without("nonesuch", ask(others_token, route["method"], path.format("nonesuch"), body))
        for word in words:
            got = without(word, ask(others_token, route["method"], path.format(word), body))
            where = f"{route['method']} {path.format(word)}: {got}"
            assert not [mark for mark in marks if mark in got[1]], f"it shows the owner's: {where}"
            # These count the requests themselves.
            assert got == absent or route.get("path") in ("/metrics", "/healthz"), f"{where} is not {absent}"
            assert got[0] not in (101, 201, 204, 303, 401, "silent") or route.get("path") == "/healthz", where
            tried += 1

reached = 0
for route in sorted((each for each in routes if "rest" in each), key=lambda each: each["method"] == "DELETE"):
    path = "/leases/" + name + f"/devtools/browser/{secret}" * (not route["token"]) + route["rest"]
    if route["view"]:
        path = f"/leases/{name}{route['rest']}{view}"
    got = ask(owners_token, route["method"], path + "x" * path.endswith("/"), "[", patience=0.5)
    assert got[0] not in (401, 405) and "may have ended" not in got[1], f"{route}: {got}"
    reached += 1
print(json.dumps({"routes": len(routes), "tried": tried, "reached": reached}))
