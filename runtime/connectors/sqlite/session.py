"""A SQLite file is opened here, and its errors are put into words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from runtime.connectors.protocol import CONNECT_SECONDS, Login
from runtime.refusal import Refused

# These functions load code or take addresses in memory.
_BARRED = ("load_extension", "fts3_tokenizer")


@contextmanager
def session(login: Login, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
    """Yields a connection that commits each statement. A driver's error becomes a refusal."""
    with connected(Path(login.address.path), "rwc" if writes else "ro") as connection:
        # VACUUM INTO attaches its target too.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.set_authorizer(_authorize)
        if not writes or connection.execute("PRAGMA journal_mode").fetchone() != ("delete",):
            yield connection
            return
        # The sandbox may not let the journal be deleted. This mode is as safe, and ends with the connection.
        connection.execute("PRAGMA journal_mode = TRUNCATE")
        try:
            yield connection
        finally:
            with suppress(sqlite3.Error):
                connection.rollback()
                connection.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def connected(file: Path, mode: str) -> Iterator[sqlite3.Connection]:
    """Only the mode `rwc` creates a file."""
    if not file.exists() and mode != "rwc":
        raise Refused(f"There is no file {file} on the server.")
    if not file.parent.is_dir():
        raise Refused(f"There is no folder {file.parent} on the server.")
    if file.exists() and not file.is_file():
        raise Refused(f"{file} is not a file. The URL must name the database's own file.")
    uri = f"{file.as_uri()}?mode={mode}"
    with explaining(file), closing(sqlite3.connect(uri, CONNECT_SECONDS, uri=True, isolation_level=None)) as connection:
        # SQLite does not look at the file until something is read.
        connection.execute("PRAGMA schema_version").fetchall()
        yield connection


@contextmanager
def explaining(file: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise Refused(_explained(error, file)) from None


def quoted(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def _authorize(action: int, _table: str | None, name: str | None, *_: str | None) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_FUNCTION and name in _BARRED else sqlite3.SQLITE_OK


def _explained(error: sqlite3.Error, file: Path) -> str:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY:
            return f"Another program kept {file} locked for {CONNECT_SECONDS} seconds. Try again when it is done."
        case sqlite3.SQLITE_NOTADB:
            return f"{file} is not a SQLite database, or is an encrypted one."
        case sqlite3.SQLITE_CORRUPT:
            return f"{file} is damaged: {error}."
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return (
                f"SQLite can't use {file} or its journal: {error}. Check that Flintbook's account has the right to "
                "the file and its folder. If another program was writing to it just then, try again."
            )
    return f"SQLite answered: {error}."
