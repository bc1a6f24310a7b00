"""Each server of a home also listens on a Unix socket in the home's folder, and keeps its key in a file beside it.

Only someone who can write to the home can make a socket there, so a key never goes to another program, as it could on a
port. A node's code may be able to connect to a socket, but it can't read the key.
"""

import os
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

from commands.client.link import Link

# A socket's name begins with its kind. A temporary server belongs to one command, and only hears events on its socket.
LASTING, TEMPORARY, ANY = "server", "command", "*"
FOLDER = "run/sockets"
MAX_ADDRESS_BYTES = 100


@contextmanager
def listening(home: Path, kind: str, key: str) -> Iterator[socket.socket]:
    (folder := home / FOLDER).mkdir(mode=0o700, exist_ok=True)
    # The socket of another machine that shares the home looks dead from here, so only this machine's are cleared.
    machine = f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"
    for key_file in folder.glob(f"*-{machine}-*.key"):
        try:
            _connect(key_file.with_suffix("")).close()
        except (ConnectionRefusedError, FileNotFoundError):
            _remove(key_file.with_suffix(""))
    path = folder / f"{kind}-{machine}-{os.urandom(4).hex()}"
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            with _short(path) as address:
                listener.bind(address)
            listener.listen()
            # The key comes last and whole, since others take it to mean that the socket listens.
            (draft := path.with_suffix(".draft")).touch(mode=0o600)
            draft.write_text(key)
            draft.replace(path.with_suffix(".key"))
            yield listener
    finally:
        _remove(path)


def links(home: Path, kind: str, *, except_key: str = "") -> Iterator[Link]:
    """Connects to each live server of that kind in turn."""
    for key_file in sorted((home / FOLDER).glob(f"{kind}-*.key")):
        with suppress(OSError):
            if (key := key_file.read_text()) != except_key:
                connection = HTTPConnection("localhost")
                connection.sock = _connect(key_file.with_suffix(""))
                # Without this, Python would try the host's port 80 once the socket is closed.
                connection.auto_open = False
                yield Link(connection, key)


def _connect(path: Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        with _short(path) as address:
            connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


@contextmanager
def _short(path: Path) -> Iterator[str]:
    """A socket's address must be short, so a long one leads through a symbolic link."""
    if len(os.fsencode(path)) <= MAX_ADDRESS_BYTES:
        yield str(path)
        return
    # Only a long address pays for this import.
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as private:
        Path(private, "s").symlink_to(path.parent)
        yield f"{private}/s/{path.name}"


def _remove(path: Path) -> None:
    for suffix in (".key", ".draft", ""):
        path.with_suffix(suffix).unlink(missing_ok=True)
