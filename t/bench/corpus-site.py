"""A stand-in for sites whose files are on this host, for a network namespace of its own.

usage: corpus-site.py ADDRESS CERTIFICATE KEY PATTERN=FOLDER...

Every name resolves to ADDRESS. A request whose HOST/PATH starts with a match of the regular
expression PATTERN is served from FOLDER, in which \\1 stands for the match's first group.
"""
import http.server
import re
import socket
import ssl
import sys
import threading

address, certificate, key = sys.argv[1:4]
routes = [route.split("=", 1) for route in sys.argv[4:]]


class Files(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def translate_path(self, path):
        asked = self.headers.get("Host", "") + path
        for pattern, folder in routes:
            if match := re.match(pattern, asked):
                self.directory = match.expand(folder)
                return super().translate_path("/" + asked[match.end():])
        return ""


def resolve(udp):
    while True:
        query, peer = udp.recvfrom(1232)
        question = query[12:query.index(0, 12) + 5]
        record = b""
        if question[-4:-2] == b"\0\1":
            record = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + socket.inet_aton(address)
        counts = bytes([0, 1, 0, bool(record), 0, 0, 0, 0])
        udp.sendto(query[:2] + b"\x81\x80" + counts + question + record, peer)


resolver = socket.socket(type=socket.SOCK_DGRAM)
resolver.bind((address, 53))
threading.Thread(target=resolve, args=(resolver,), daemon=True).start()
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(certificate, key)
Server = type("Server", (http.server.ThreadingHTTPServer,), {"request_queue_size": 128})
server = Server((address, 443), Files)
server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
