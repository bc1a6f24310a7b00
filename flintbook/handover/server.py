"""The server's side."""

import io
import json
import logging
import secrets
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from typing import Any

from django.conf import settings
from django.core.management import CommandError, get_commands, load_command_class
from django.db import connections

from flintbook.handover import COMMANDS, KEY, SOCKET

REQUEST_BYTES = 4_000_000
REQUEST_SECONDS = 5

logger = logging.getLogger(__name__)


class Remote(io.TextIOBase):
    """A command's process, as the caller of a build and as its standard error."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def send(self, **message: Any) -> None:
        self._connection.sendall(json.dumps(message).encode() + b"\n")

    def write(self, text: str) -> int:
        self.send(stderr=text)
        return len(text)

    def accepted(self, build_id: int) -> None:
        self.send(accepted=build_id)

    def pause(self, seconds: float) -> bool:
        if not select.select([self._connection], [], [], seconds)[0]:
            return False
        if not self._connection.recv(1):
            raise ConnectionAbortedError
        return True

    def finish(self) -> None:
        pass


@contextmanager
def taking_commands() -> Iterator[None]:
    """For the one server of a home."""
    address, key_file = (settings.HOME / "run" / name for name in (SOCKET, KEY))
    key_file.touch(mode=0o600)
    key_file.write_text(key := secrets.token_hex(32))
    address.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        # A socket's path must be short. On a file system that has no sockets, commands do their own work.
        with suppress(OSError), chdir(address.parent):
            listener.bind(SOCKET)
            listener.listen()
            threading.Thread(target=_accept, args=[listener, key], name="commands", daemon=True).start()
        try:
            yield
        finally:
            address.unlink(missing_ok=True)


def _accept(listener: socket.socket, key: str) -> None:
    # Closed on any error, so that no command waits on a socket that nobody answers.
    with listener, suppress(OSError):
        while True:
            threading.Thread(target=_serve, args=[listener.accept()[0], key], daemon=True).start()


def _serve(connection: socket.socket, key: str) -> None:
    try:
        with connection, suppress(ConnectionError):
            if arguments := _read_request(connection, key):
                _carry_out(arguments, Remote(connection))
    except Exception:
        logger.exception("A command failed in the server, and goes on by itself")
    finally:
        connections.close_all()


def _read_request(connection: socket.socket, key: str) -> list[str] | None:
    connection.settimeout(REQUEST_SECONDS)
    # Unbuffered, so that an early interrupt is left for `pause`.
    with suppress(TimeoutError, ValueError, TypeError, RecursionError), connection.makefile("rb", 0) as lines:
        match json.loads(lines.readline(REQUEST_BYTES)):
            case {"key": given, "arguments": list(arguments)} if secrets.compare_digest(given, key):
                connection.settimeout(None)
                return arguments
    return None


def _carry_out(arguments: list[str], remote: Remote) -> None:
    name, *rest = arguments
    if name not in COMMANDS:
        return
    command = load_command_class(get_commands()[name], name)
    command.caller = remote  # type: ignore[attr-defined]
    try:
        options = vars(command.create_parser("flintbook", name, add_help=False).parse_args(rest))
    except CommandError:
        # The command prints its own help and usage.
        return
    output, code = io.StringIO(), 0
    try:
        command.execute(**options, stdout=output, stderr=remote)
    except CommandError as error:
        remote.write(f"CommandError: {error}\n")
        code = error.returncode
    except SystemExit as end:
        code = int(end.code or 0)
    remote.send(exit=code, stdout=output.getvalue())
