"""An S3 server and a web server on loopback, both behind TLS."""

import hashlib
import hmac
import logging
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote
from uuid import uuid4

KEY_ID, READER_ID, SECRET = "AKIAWRITER", "AKIAREADER", "s3cret/of+the=bucket"


class _OnAThread:
    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()


class S3Server(_OnAThread):
    """Moto behind a check of Signature Version 4. READER_ID can't write, and only public-* needs no login."""

    def __init__(self, authority):
        from moto.moto_server.werkzeug_app import create_backend_app
        from moto.s3.models import s3_backends
        from werkzeug.serving import make_server

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto, self.backend = create_backend_app("s3"), s3_backends["123456789012"]["aws"]
        self.pem = authority.pem
        # Each request's method, target and key id.
        self.requests = []
        # This hears of each request before moto does, and may return an error's status and code.
        self.before = lambda method, target: None
        self._server = make_server("127.0.0.1", 0, self._answer, True, ssl_context=authority.issue().context())
        self.endpoint = f"https://127.0.0.1:{self._server.server_port}"

    def bucket(self, kind="private"):
        return self.backend.create_bucket(f"{kind}-{uuid4().hex}", "us-east-1").name

    def url(self, bucket, prefix="", key_id=KEY_ID):
        return f"s3://{bucket}/{quote(prefix)}?endpoint={self.endpoint}" + (f"&key_id={key_id}" if key_id else "")

    def put(self, bucket, key, content):
        self.backend.put_object(bucket, key, content.encode() if isinstance(content, str) else content)

    def get(self, bucket, key):
        return self.backend.get_object(bucket, key).value

    def unfinished_uploads(self, bucket):
        return len(self.backend.get_bucket(bucket).multiparts)

    def _answer(self, environ, start):
        method, target = environ["REQUEST_METHOD"], environ["RAW_URI"]
        signed = re.search(
            r"Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)", environ.get("HTTP_AUTHORIZATION", "")
        )
        self.requests.append((method, target, signed and signed[1]))
        if not signed:
            refusal = None if target.startswith("/public-") and method == "GET" else (403, "AccessDenied")
        elif signed[1] not in (KEY_ID, READER_ID):
            refusal = 403, "InvalidAccessKeyId"
        elif signed[4] != _signature(environ, signed[2], signed[3]):
            refusal = 403, "SignatureDoesNotMatch"
        else:
            refusal = (403, "AccessDenied") if signed[1] == READER_ID and method != "GET" else None
        if refusal := refusal or self.before(method, target):
            # A client that is cut off while it sends never reads the answer.
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start(f"{refusal[0]} Refused", [("Content-Type", "application/xml")])
            return [f"<Error><Code>{refusal[1]}</Code><Message>No.</Message></Error>".encode()]
        # Moto has rules of its own for a request without a login.
        environ.setdefault("HTTP_AUTHORIZATION", "AWS4-HMAC-SHA256 Credential=x/20270101/us-east-1/s3/aws4_request")
        return self._moto(environ, start)


def _signature(environ, scope, names):
    def header(name):
        key = name.upper().replace("-", "_")
        return environ.get(f"HTTP_{key}") or environ[key]

    path, _, query = environ["RAW_URI"].partition("?")
    pairs = sorted(pair.partition("=")[::2] for pair in query.split("&") if pair)
    headers = "".join(f"{name}:{header(name)}\n" for name in names.split(";"))
    parts = [environ["REQUEST_METHOD"], path, "&".join(map("=".join, pairs)), headers, names]
    request = hashlib.sha256("\n".join([*parts, header("x-amz-content-sha256")]).encode()).hexdigest()
    key = f"AWS4{SECRET}".encode()
    for text in (*scope.split("/"), "\n".join(["AWS4-HMAC-SHA256", header("x-amz-date"), scope, request])):
        key = hmac.digest(key, text.encode(), "sha256")
    return key.hex()


class WebServer(_OnAThread):
    def __init__(self, authority):
        self.pem = authority.pem
        # Each path, without its query, maps to a status, headers and a body.
        self.pages = {}
        # Each request's target and Authorization.
        self.requests = []
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                web.requests.append((self.path, self.headers.get("Authorization")))
                status, headers, body = web.pages.get(self.path.partition("?")[0], (404, {}, b""))
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                with suppress(OSError):
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket = authority.issue().context().wrap_socket(self._server.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self._server.server_port}"

    def serve(self, path, body=b"", status=200, **headers):
        """Returns the page's URL. An underscore in a header's name stands for a dash."""
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        self.pages[path] = status, named, body.encode() if isinstance(body, str) else body
        return self.url + path
