"""Stand-in hosts: HTTP, DNS, and HTTP and SOCKS5 proxies. What reaches them is logged to NAME.log."""
import base64
import socket
import struct
import sys
import threading

NAMES = {"public.test": "203.0.113.10", "private.test": "10.9.0.10"}
USER, PASSWORD = b"me", b"p@ss"


def log(*words):
    with open(sys.argv[1] + ".log", "a") as file:
        print(*words, file=file)


def read_head(peer):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += peer.recv(1) or sys.exit()
    return head.decode()


def http(peer, head=None):
    head = head or read_head(peer)
    path = head.split()[1]
    log("http", peer.getsockname()[0].removeprefix("::ffff:"), path)
    if path.startswith("/to/"):
        peer.sendall(f"HTTP/1.0 302 Found\r\nLocation: http://{path[4:]}/\r\n\r\n".encode())
    else:
        size = 3_000_000 if path.endswith("/big") else 0
        peer.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<title>reached</title>" + b" " * size)


def http_proxy(peer):
    head = read_head(peer)
    if base64.b64encode(USER + b":" + PASSWORD).decode() not in head:
        return peer.sendall(b"HTTP/1.0 407 Who\r\n\r\n")
    log("proxy", *head.split()[:2])
    if head.startswith("CONNECT"):
        peer.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
        head = None
    http(peer, head)


def socks(peer):
    def take(count):
        return peer.recv(count, socket.MSG_WAITALL)

    take(take(2)[1])
    peer.sendall(b"\5\2")
    given = take(take(2)[1]), take(take(1)[0])
    peer.sendall(b"\1\0" if given == (USER, PASSWORD) else b"\1\1")
    kind = (take(4) or sys.exit())[3]
    host = take(take(1)[0]).decode() if kind == 3 else socket.inet_ntoa(take(4))
    log("socks", host, *struct.unpack(">H", take(2)))
    peer.sendall(b"\5\0\0\1\0\0\0\0\0\0")
    http(peer)


def serve_tcp(port, handler):
    def attend(peer):
        with peer:
            handler(peer)

    listener = socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
    while True:
        threading.Thread(target=attend, args=(listener.accept()[0],), daemon=True).start()


def serve_dns(address):
    udp = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
    udp.bind((address, 53))
    while True:
        query, peer = udp.recvfrom(999)
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += query[at] + 1
        name = ".".join(labels)
        log("dns", address, name)
        found = NAMES.get(name, "203.0.113.10") if query[at + 2] == 1 else None
        reply = query[:2] + struct.pack(">5H", 0x8180, 1, bool(found), 0, 0) + query[12 : at + 5]
        if found:
            reply += struct.pack(">3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(found)
        udp.sendto(reply, peer)


for address in sys.argv[2:]:
    threading.Thread(target=serve_dns, args=(address,), daemon=True).start()
for port, handler in (3128, http_proxy), (1080, socks), (81, http):
    threading.Thread(target=serve_tcp, args=(port, handler), daemon=True).start()
serve_tcp(80, http)
