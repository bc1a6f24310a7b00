"""Commands call the HTTP API here. A request whose answer is lost is repeated, which its idempotency key makes safe."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from http.client import HTTPException, HTTPResponse
from typing import IO, Any
from urllib.parse import quote, urlencode

from commands.client.servers import Server
from common.errors import Refused

# The last try has no pause after it.
PAUSES_SECONDS = (0.1, 1, 3, 6, None)
# A proxy answers with these statuses while the server behind it is away.
GATEWAY_ERRORS = (502, 503, 504)
CHUNK_BYTES = 2**20


class Failed(Exception):
    """The work did not succeed. Unlike after a refusal, something may have changed."""


class _NoAnswer(Exception):
    """The connection broke, or was never made."""


class Api:
    """A call takes a route below /api, and the query as keywords. A refusal by the server is raised as `Refused`."""

    def __init__(self, server: Server, user: str | None) -> None:
        self.server = server
        self._headers = {} if user is None else {"Flintbook-User": quote(user)}
        self._has_connected = False

    def get(self, route: str, /, **query: Any) -> Any:
        return self.call("GET", route, **query)

    def post(self, route: str, body: object = None, /, **query: Any) -> Any:
        return self.call("POST", route, body, **query)

    def call(self, method: str, route: str, body: object = None, /, **query: Any) -> Any:
        """Sends bytes as they are and any other body as JSON, and returns the answer's JSON."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        answer = self._request(method, route, query, content, b"".join)
        try:
            return json.loads(answer) if answer else None
        except ValueError:
            raise Refused(f"{self.server} does not answer as Flintbook's API does.") from None

    def find(self, path: str, *kinds: str) -> dict[str, str]:
        """Gives the id, kind and name of what is at a PATH."""
        return self.get("/paths", path=path, kinds=kinds)

    def save(self, route: str, file: IO[bytes], /, **query: Any) -> None:
        """Streams the answer into the file."""

        def write(chunks: Iterator[bytes]) -> None:
            file.seek(0)
            file.truncate()
            file.writelines(chunks)

        self._request("GET", route, query, None, write)

    def _request(
        self, method: str, route: str, query: dict[str, Any], body: bytes | None, take: Callable[[Iterator[bytes]], Any]
    ) -> Any:
        target = f"/api{route}?{urlencode({key: it for key, it in query.items() if it is not None}, doseq=True)}"
        headers = self._headers | {"Idempotency-Key": os.urandom(16).hex()}
        for tries, pause in enumerate(PAUSES_SECONDS):
            link = self.server.link()
            try:
                with closing(link):
                    _over_the_network(link.open)
                    self._has_connected = True
                    response = _over_the_network(link.send, method, target, body, headers)
                    if 200 <= response.status < 300:
                        return take(_chunks(response))
                    raise self._error(response, is_repeat=tries > 0)
            except _NoAnswer as cause:
                if not self._has_connected:
                    raise Refused(f"{self.server} can't be reached: {cause}.") from None
                if pause is None:
                    raise Failed(f"{self.server} stopped answering: {cause}. What it accepted goes on.") from None
                time.sleep(pause)

    def _error(self, response: HTTPResponse, *, is_repeat: bool) -> Exception:
        status, body = response.status, next(_chunks(response), b"")
        if status in GATEWAY_ERRORS:
            return _NoAnswer(f"status {status}")
        with suppress(ValueError, TypeError, KeyError):
            extra = dict(json.loads(body))
            cause = str(extra.pop("detail"))
            # A conflict on a repeat may mean that the first try did the work.
            return Failed(cause) if status >= 500 or (is_repeat and status == 409) else Refused(cause, **extra)
        if status >= 500:
            return Failed(f"{self.server} failed with status {status}. Its log says why.")
        return Refused(f"{self.server} does not answer as Flintbook's API does: status {status}.")


def _chunks(response: HTTPResponse) -> Iterator[bytes]:
    with response:
        while chunk := _over_the_network(response.read, CHUNK_BYTES):
            yield chunk
        # Python does not complain of a body that is shorter than its stated length.
        if response.length:
            raise _NoAnswer("its answer was cut off")


def _over_the_network(action: Callable[..., Any], *arguments: Any) -> Any:
    """Keeps the network's errors apart from those of a file that is being written."""
    try:
        return action(*arguments)
    except (OSError, HTTPException) as error:
        raise _NoAnswer(getattr(error, "strerror", None) or str(error) or type(error).__name__) from None
