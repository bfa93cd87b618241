"""Prints a JSON line for each record of a .warc.gz, and fails unless each is a gzip member of its
own, with true lengths and digests. Bodies are printed as Latin-1."""

import hashlib
import json
import sys
import zlib


def split(message):
    head, _, rest = message.partition(b"\r\n\r\n")
    first, *lines = head.decode().split("\r\n")
    return first, {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}, rest


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


with open(sys.argv[1], "rb") as file:
    packed = file.read()
while packed:
    member = zlib.decompressobj(31)
    version, fields, rest = split(member.decompress(packed))
    packed, body, first, headers = member.unused_data, rest[:-4], None, {}
    assert member.eof and version == "WARC/1.1" and rest.endswith(b"\r\n\r\n")
    assert len(body) == int(fields["content-length"]) and digest(body) == fields["warc-block-digest"]
    if fields["content-type"].startswith("application/http"):
        first, headers, body = split(body)
        assert len(body) == int(headers.get("content-length", 0)) and digest(body) == fields["warc-payload-digest"]
    own = {name: fields.get("warc-" + name) for name in ("type", "truncated")}
    print(json.dumps(own | {"url": fields.get("warc-target-uri"), "first": first, "headers": headers,
                            "digest": digest(body)[7:], "body": body.decode("latin-1")}))
