#!/usr/bin/env python3
"""An ntfy server over one version of TLS that offers resumption, and prints whom each request came from.

    tls-topics.py FOLDER PORT TLSv1_2|TLSv1_3

Each stream of the topic `buttons` brings a message whose button asks this server for /button.
"""

import json
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

folder, port, version = sys.argv[1:]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        topic = self.path.split("/")[1]
        facts = {"topic": topic, "resumed": self.connection.session_reused, "known": bool(self.connection.getpeercert())}
        sys.stdout.write(json.dumps(facts) + "\n")
        sys.stdout.flush()
        self.send_response(200)
        self.end_headers()
        if "/json" not in self.path or "poll=1" in self.path:
            return
        self.send_event("open", topic)
        if topic == "buttons":
            button = {"action": "http", "label": "Press", "method": "GET", "url": f"https://127.0.0.1:{port}/button"}
            self.send_event("message", topic, message="Hello", actions=[button])
        self.rfile.read()

    def send_event(self, event, topic, **keys):
        line = {"id": str(time.time_ns()), "event": event, "topic": topic, "time": int(time.time()), **keys}
        self.wfile.write(json.dumps(line).encode() + b"\n")

    def log_message(self, *_):
        pass


context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder + "/ca.pem")
context.load_cert_chain(folder + "/server.pem", folder + "/server.key")
context.verify_mode = ssl.CERT_OPTIONAL
context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
server = ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.handle_error = lambda *_: None
print("listening", file=sys.stderr, flush=True)
server.serve_forever()
