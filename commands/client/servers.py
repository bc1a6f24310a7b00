"""A command talks to the server at a URL, or else to its home's live server, or else to a temporary one."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPConnection, HTTPSConnection, InvalidURL
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, urlsplit

from commands.client import home_sockets
from commands.client.link import Link
from common.errors import Refused

CONNECTIONS: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}
CONNECT_SECONDS = 15


class Server(Protocol):
    def link(self) -> Link:
        """Returns the connection for the next request."""

    def provide_engine(self) -> None:
        """A command calls this while its build waits, and no engine takes jobs."""

    def close(self) -> None: ...


class RemoteServer:
    def __init__(self, url: str, token: str) -> None:
        if not (url and token):
            raise Refused("Set both FLINTBOOK_URL and FLINTBOOK_TOKEN, or neither. Your account page makes tokens.")
        if not (token.isascii() and token.isprintable()):
            raise Refused("FLINTBOOK_TOKEN holds characters that no token has.")
        self._url, self._token, self._has_warned = url, token, False
        self.link()

    def __str__(self) -> str:
        return f"The server at {self._url}"

    def link(self) -> Link:
        with suppress(ValueError, KeyError, InvalidURL):
            parts = urlsplit(self._url)
            kind = CONNECTIONS[parts.scheme]
            if parts.hostname and parts.hostname.encode("idna") and parts.username is None:
                connection = kind(parts.hostname, parts.port or kind.default_port, timeout=CONNECT_SECONDS)
                return Link(connection, self._token, quote(parts.path.rstrip("/"), safe="/%"))
        raise Refused("FLINTBOOK_URL must read https://HOST or http://HOST:PORT.")

    def provide_engine(self) -> None:
        if not self._has_warned:
            print("No engine takes jobs on the server yet. The build waits for one.", file=sys.stderr)
        self._has_warned = True

    def close(self) -> None:
        pass


class HomeServer:
    """Each request looks for a live server anew, so a temporary one takes over from one that has died."""

    def __init__(self, home: Path, start_temporary: Callable[[], Server]) -> None:
        self._home, self._start_temporary = home, start_temporary
        self._temporary: Server | None = None
        self._starting = threading.Lock()

    def __str__(self) -> str:
        return f"The server of {self._home}"

    def link(self) -> Link:
        live = None if self._temporary else next(home_sockets.links(self._home, home_sockets.LASTING), None)
        return live or self._own().link()

    def provide_engine(self) -> None:
        self._own().provide_engine()

    def close(self) -> None:
        if self._temporary:
            self._temporary.close()

    def _own(self) -> Server:
        with self._starting:
            self._temporary = self._temporary or self._start_temporary()
            return self._temporary
