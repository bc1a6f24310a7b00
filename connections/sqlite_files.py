"""A connector gets a SQLite file and the files that SQLite keeps beside it, and not the folder that they are in.

The sandbox can allow only a file that exists, and a right to make one in a folder would reach all below it. So the
server has them made, and cleared away. It reads no more of the database than its header.
"""

import fcntl
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from builds.modules.sandbox import hidden_folders
from runtime.connectors.sqlite.session import connected

LOOK_SECONDS = 0.1

Places = tuple[list[Path], list[Path]]


@contextmanager
def places(file: Path, meanwhile: Callable[[], None], *, writes: bool) -> Iterator[Places]:
    """Yields what the connector may read and write. It must have ended when the block does."""
    if not (file.parent.is_dir() if writes else file.exists()):
        # The connector says what is missing.
        yield [], []
        return
    journal, log, index = (file.with_name(file.name + ending) for ending in ("-journal", "-wal", "-shm"))
    # Opening undoes a write that was cut off, and makes the log and its index. No other program deletes those while
    # this connection lasts, and the last one to close does.
    with (
        _turn(file.parent, meanwhile) if writes else nullcontext(),
        connected(file, "rwc" if writes else "rw") as keeper,
    ):
        if not writes:
            yield _present(file, journal, log), _present(index)
        elif log.exists():
            yield [], _present(file, log, index)
        else:
            with _clearing(keeper, journal):
                yield [], _for_journal(file, journal)


def _for_journal(file: Path, journal: Path) -> list[Path]:
    """Any program's write deletes the journal, so only a connector that has the folder can write after waiting."""
    if not any(hidden.resolve().is_relative_to(file.parent) for hidden in hidden_folders()):
        return [file.parent]
    # To SQLite, an empty journal is none. Like its own, this one has the database's mode and owner.
    with suppress(OSError), journal.open("xb") as made:
        os.fchmod(made.fileno(), file.stat().st_mode & 0o777)
        os.fchown(made.fileno(), file.stat().st_uid, file.stat().st_gid)
    return _present(file, journal)


def _present(*files: Path) -> list[Path]:
    """A link could lead anywhere, and SQLite would not follow it."""
    return [file for file in files if file.is_file() and not file.is_symlink()]


@contextmanager
def _turn(folder: Path, meanwhile: Callable[[], None]) -> Iterator[None]:
    """Exports write one at a time. The lock is the folder's, since closing the file would drop SQLite's own locks."""
    with ExitStack() as closing:
        # Where the folder can't be locked, an export waits only as long as SQLite does.
        with suppress(OSError):
            closing.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            while not _locks(descriptor):
                meanwhile()
                time.sleep(LOOK_SECONDS)
        yield


def _locks(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _clearing(keeper: sqlite3.Connection, journal: Path) -> Iterator[None]:
    """Undoes a write that was cut off, and deletes a journal that is left empty."""
    try:
        yield
    finally:
        # This lock shows that nobody is writing. A program that holds it instead clears the journal away itself.
        with suppress(sqlite3.Error, OSError):
            keeper.execute("PRAGMA busy_timeout = 1000")
            keeper.execute("BEGIN IMMEDIATE")
            if not journal.stat().st_size:
                journal.unlink()
