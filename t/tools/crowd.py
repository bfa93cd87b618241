#!/usr/bin/env python3
"""crowd.py PORT TOKEN COUNT: that many clients connect, and only then do they all ask for a lease.

Each releases the lease that it gets. It prints how many got each status, as JSON.
"""
import asyncio
import collections
import json
import resource
import sys

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def connect() -> Stream:
    return await asyncio.open_connection("127.0.0.1", int(sys.argv[1]))


async def ask(stream: Stream, request: str) -> tuple[str, bytes]:
    reader, writer = stream
    writer.write(f"{request} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {sys.argv[2]}\r\n\r\n".encode())
    head, _, body = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    return head[9:12].decode(), body


async def client(stream: Stream) -> str:
    status, body = await ask(stream, "POST /leases")
    if status == "201":
        await ask(await connect(), "DELETE /leases/" + json.loads(body)["clone"]["id"])
    return status


async def main() -> None:
    streams = [await connect() for _ in range(int(sys.argv[3]))]
    print(json.dumps(collections.Counter(await asyncio.gather(*map(client, streams)))))


resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
asyncio.run(main())
