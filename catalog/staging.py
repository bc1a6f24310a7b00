"""Staging is the slow half of a write. It checks, hashes and syncs files before any database transaction starts."""

import hashlib
import json
import shutil
import stat
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import pyarrow as pa
from django.conf import settings
from django.db import transaction

from catalog.models import Transaction
from common.errors import Refused
from common.storage import sync
from table_queries.hashing import content_hash
from table_queries.source import ParquetSource, columns_of
from table_queries.types import Column


@dataclass(frozen=True)
class Staged:
    """A staged transaction is on disk but not committed. An append's rows, files and hash include its base's."""

    id: UUID
    base: Transaction | None
    columns: list[Column] | None
    row_count: int | None
    files: list[dict[str, Any]]
    content_hash: str
    # `blocking.run_checks` fills this in, so that the commit need not run them again.
    passed_checks: frozenset[Hashable] = frozenset()

    def paths(self) -> list[Path]:
        return [settings.HOME / "data" / file["path"] for file in self.files]


def stage(
    files: Sequence[Path], *, table: bool = True, append_to: Transaction | None = None, root: Path | None = None
) -> Staged:
    """Moves the files, which only the server may be able to write, into the data folder. A refusal moves none.

    A raw file is named by its path below `root`, or else by its own name.
    """
    for path in files:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise Refused(f"{path.name} is not a regular file.")
    earlier = append_to.files if append_to else []
    if append_to and earlier and table != (append_to.columns is not None):
        raise Refused("A table can't be appended to raw files." if table else "Raw files can't be appended to a table.")

    source = digest = None
    if table and (files or earlier):
        source = _open_table(files, append_to)
        names = [f"part-{len(earlier) + at:05}.parquet" for at in range(len(files))]
    else:
        names = [path.relative_to(root or path.parent).as_posix() for path in files]
        if repeated := _repeated([*(file["name"] for file in earlier), *names]):
            raise Refused(f"The dataset would hold two files named {repeated[0]}.")

    # A job's children wait for all of this, so the files go to disk while their values are hashed.
    with ThreadPoolExecutor(1) as aside:
        checksums = aside.map(_sum_and_sync, files)
        if source:
            with _refusing_damage():
                digest = content_hash(source)
        described = [{"name": name, "sha256": checksum} for name, checksum in zip(names, checksums, strict=True)]

    transaction_id = uuid4()
    entries = [*earlier, *_store(files, described, transaction_id)]
    if source and digest:
        return Staged(transaction_id, append_to, source.columns, source.row_count, entries, digest)
    listing = json.dumps(sorted((file["name"], file["sha256"]) for file in entries))
    return Staged(transaction_id, append_to, None, None, entries, hashlib.sha256(listing.encode()).hexdigest())


def discard(staged: Staged) -> None:
    """Removes the staged files, unless they were committed."""
    committed = Transaction.objects.filter(pk=staged.id)
    if committed.exists():
        return
    # A commit whose connection broke may yet succeed. The write lock waits for it.
    with transaction.atomic():
        if committed.exists():
            return
    shutil.rmtree(_folder(staged.id), ignore_errors=True)


def _open_table(files: Sequence[Path], base: Transaction | None) -> ParquetSource:
    expected = base.columns if base else None
    for path in files:
        try:
            columns = columns_of(path)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise Refused(f"{path.name} is not a valid Parquet file: {error}") from None
        if repeated := _repeated([column["name"] for column in columns]):
            raise Refused(f"Two columns are named {repeated[0]}.")
        expected = columns if expected is None else expected
        _require_same_columns(expected, columns)
    with _refusing_damage():
        return ParquetSource([*(base.paths() if base else []), *files])


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise Refused(f"The Parquet data is damaged: {error}") from None


def _require_same_columns(expected: list[Column], found: list[Column]) -> None:
    for number, pair in enumerate(zip_longest(expected, found), 1):
        if pair[0] != pair[1]:
            old, new = (f"{column['name']} ({column['type']})" if column else "missing" for column in pair)
            raise Refused(f"The schemas differ: column {number} is {old} in the dataset, but {new} in the new rows.")


def _repeated(names: list[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _folder(transaction_id: UUID) -> Path:
    return settings.HOME / "data" / str(transaction_id)


def _sum_and_sync(path: Path) -> str:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    sync(path)
    return checksum


def _store(files: Sequence[Path], described: list[dict[str, str]], transaction_id: UUID) -> list[dict[str, Any]]:
    if not files:
        return []
    folder = _folder(transaction_id)
    folder.mkdir(parents=True)
    any_nested = any("/" in file["name"] for file in described)
    try:
        # The files are stored side by side, however their names nest.
        entries = [
            _move(path, folder / (str(at) if any_nested else file["name"])) | file
            for at, (path, file) in enumerate(zip(files, described, strict=True))
        ]
        sync(folder)
        sync(folder.parent)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return entries


def _move(path: Path, target: Path) -> dict[str, Any]:
    shutil.move(path, target)
    target.chmod(0o444)
    # A move to another file system is a copy. Otherwise only the mode is left to write.
    sync(target)
    return {"path": f"{target.parent.name}/{target.name}", "size": target.stat().st_size}
