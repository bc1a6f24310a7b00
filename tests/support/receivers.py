"""A mail server and a web server on loopback, which keep what they are sent."""

import json
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.services import free_port


class MailServer:
    def __init__(self):
        self.port = free_port()
        self.messages = []
        # Answers to give before it accepts mail.
        self.refusals = []
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self._controller.stop()

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            return self.refusals.pop(0)
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def subjects(self, to):
        return [message["Subject"] for message in self.messages if message["To"] == to]


class HookServer:
    def __init__(self):
        # Each request's path and JSON.
        self.calls = []
        # Statuses to answer with before it answers 200.
        self.statuses = []
        hooks = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                hooks.calls.append((self.path, json.loads(body or "null")))
                self.send_response(hooks.statuses.pop(0) if hooks.statuses else 200)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            do_GET = do_POST

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
