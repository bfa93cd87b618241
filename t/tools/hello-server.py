"""HTTP on one port. On the next, a self-signed TLS server that logs each ClientHello's random."""
import http.server
import socket
import ssl
import sys
import threading

port = int(sys.argv[1])
PAGE = b"<!doctype html><title>state</title><p>A page"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Cache-Control", "max-age=86400")
        self.end_headers()
        self.wfile.write(PAGE)


def serve_tls():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    listener = socket.create_server(("127.0.0.1", port + 1))
    while True:
        peer, _ = listener.accept()
        try:
            hello = peer.recv(43, socket.MSG_PEEK | socket.MSG_WAITALL)
            if len(hello) == 43:
                with open("hellos", "a") as log:
                    print(hello[11:].hex(), file=log)
            tls.wrap_socket(peer, server_side=True).close()
        except OSError:
            peer.close()


threading.Thread(target=serve_tls, daemon=True).start()
http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()
