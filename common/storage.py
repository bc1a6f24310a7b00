"""These functions make files in the home durable, and remove them without harm to a backup or a download."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import UUID

from django.conf import settings
from django.db import transaction

ABANDONED_AFTER_SECONDS = 24 * 60 * 60
CHUNK_BYTES = 2**20
# What else lies among data, job results and repositories is not Flintbook's to remove.
NAMED_BY_ID = "????????-????-????-????-????????????*"


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def chunks_of(file: IO[bytes]) -> Generator[bytes, None, None]:
    """Yields the file in chunks, and closes it at its end."""
    with file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


@contextmanager
def keeping_files() -> Iterator[None]:
    """Keeps every file that the database names at any time during the block from being removed."""
    with _removal_lock() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def removing() -> Iterator[bool]:
    """Yields whether files that the database no longer names may be removed now. If not, they are collected later."""
    with _removal_lock() as lock:
        yield _try_shared_lock(lock)


def remove_after_commit(paths: Iterable[Path]) -> None:
    doomed = list(paths)

    def remove() -> None:
        with removing() as allowed:
            for path in doomed if allowed else ():
                shutil.rmtree(path, ignore_errors=True)
                with suppress(OSError):
                    path.unlink()

    transaction.on_commit(remove)


def pin(transaction_id: UUID) -> IO[bytes]:
    """Keeps the transaction's files from being collected until the returned file is closed or its process ends."""
    file = tempfile.NamedTemporaryFile(dir=temporary_folder(), prefix=f"{transaction_id}.", suffix=".pin")  # noqa: SIM115
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def pinned() -> set[UUID]:
    found = set()
    for path in temporary_folder().glob("*.pin"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            if not _try_shared_lock(file):
                found.add(UUID(path.name.partition(".")[0]))
    return found


def temporary_folder() -> Path:
    folder = settings.HOME / "tmp"
    folder.mkdir(exist_ok=True)
    return folder


def is_abandoned(path: Path) -> bool:
    """Returns whether neither the path nor anything directly in it has changed for a day."""
    try:
        touched = max(each.lstat().st_mtime for each in [path, *path.glob("*")])
    except FileNotFoundError:
        return False
    return time.time() - touched > ABANDONED_AFTER_SECONDS


def _removal_lock() -> IO[bytes]:
    return (settings.HOME / "run" / "removal.lock").open("a+b")


def _try_shared_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
