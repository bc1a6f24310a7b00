"""A mail server and a web server on loopback, which keep what they are sent."""

import asyncio
import json
import threading
from contextlib import suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.services import free_port


class MailServer:
    def __init__(self, tls=None, login=None):
        """With `tls` it takes mail only after STARTTLS, and only from `login`, a user and a password."""
        self.port = free_port()
        self.messages = []
        # Answers to give before it accepts mail.
        self.refusals = []
        # It gives no answer about these recipients for as long as they are in here.
        self.hangs_on = set()
        self.hanging = []

        def authenticate(server, session, envelope, mechanism, given):
            return AuthResult(success=(given.login.decode(), given.password.decode()) == login, handled=False)

        strict = {"tls_context": tls, "require_starttls": True, "auth_required": True, "authenticator": authenticate}
        options = strict if tls else {}
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60, **options)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *exception):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.hanging += [address] * (address in self.hangs_on)
        while address in self.hangs_on:
            await asyncio.sleep(0.05)
        envelope.rcpt_tos.append(address)
        return "250 OK"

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
        self.authorizations = []
        # The answer to a path that starts with /hang drips, until this is set.
        self.released = threading.Event()
        hooks = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                hooks.calls.append((self.path, json.loads(body or "null")))
                hooks.authorizations.append(self.headers.get("Authorization"))
                if self.path.startswith("/hang"):
                    return self.drip()
                self.send_response(hooks.statuses.pop(0) if hooks.statuses else 200)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            def drip(self):
                with suppress(OSError):
                    self.wfile.write(b"HTTP/1.0 200 ")
                    while not hooks.released.wait(0.1):
                        self.wfile.write(b"O")
                    self.wfile.write(b"K\r\n\r\n")

            do_GET = do_POST

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *exception):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()
