"""This module owns the data folder. It puts files there, says which are still needed, and removes the rest.

Each write has a folder of its own, named by an id. A file never changes, and stays while a `DataFile` names it.
"""

import hashlib
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from catalog.models import DataFile, Transaction
from catalog.models.files import data_root
from common import storage
from database.filters import in_chunks
from database.snapshot import snapshot
from table_queries.ranges import rows_and_ranges


class Link(NamedTuple):
    id: UUID
    previous: UUID | None
    replaces: UUID | None
    compacted_at: datetime | None
    path: str
    sha256: str
    dataset: UUID


def part_name(number: int) -> str:
    return f"part-{number:05}.parquet"


def named_files(version: Transaction) -> list[tuple[str, DataFile]]:
    return [(file.name or part_name(at), file) for at, file in enumerate(version.stored_files())]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe(path: Path, raw_name: str = "") -> DataFile:
    """Does the slow part of storing a file, without moving it."""
    rows, ranges = (None, None) if raw_name else rows_and_ranges(path)
    described = DataFile(name=raw_name, size=path.stat().st_size, sha256=checksum(path), row_count=rows, ranges=ranges)
    storage.sync(path)
    return described


def store(folder_id: UUID, files: Sequence[tuple[Path, DataFile]]) -> None:
    """Moves the described files into a new folder, durably, and notes their paths."""
    if not files:
        return
    folder = data_root() / str(folder_id)
    folder.mkdir(parents=True)
    # The files are stored side by side, however their names nest.
    any_nested = any("/" in file.name for _, file in files)
    try:
        for at, (source, file) in enumerate(files):
            file.path = f"{folder_id}/{at if any_nested else file.name or part_name(at)}"
            shutil.move(source, file.location)
            file.location.chmod(0o444)
            # A move to another file system is a copy. Otherwise only the mode is left to write.
            storage.sync(file.location)
        storage.sync(folder)
        storage.sync(folder.parent)
    except BaseException:
        shutil.rmtree(folder)
        raise


def discard(folder_id: UUID, committed: QuerySet[Any]) -> None:
    """Removes a write's folder, unless the query finds that the write was committed."""
    if committed.exists():
        return
    # A commit whose connection broke may yet succeed. The write lock waits for it.
    with transaction.atomic():
        if committed.exists():
            return
    shutil.rmtree(data_root() / str(folder_id), ignore_errors=True)


def files_in_use() -> dict[Path, tuple[str, UUID]]:
    """Returns the SHA-256 and the dataset of each file that an unexpired version reads."""
    with snapshot():
        links = _links(Q())
        read = _reached(links, Transaction.objects.filter(expired_at=None).values_list("last_file", flat=True))
    return {data_root() / link.path: (link.sha256, link.dataset) for link in links.values() if link.id in read}


def freeing_space(dataset_id: UUID, candidates: Collection[UUID]) -> set[UUID]:
    """Returns those of a dataset's candidates that read a file which no version outside the candidates reads."""
    with snapshot():
        links = _links(Q(dataset=dataset_id))
        ends = dict(Transaction.objects.filter(dataset=dataset_id, expired_at=None).values_list("pk", "last_file"))
    kept = {links[pk].path for pk in _reached(links, (end for pk, end in ends.items() if pk not in candidates))}
    frees: dict[UUID | None, bool] = {None: False}
    for end in (ends.get(pk) for pk in candidates):
        unknown = []
        while end and end not in frees:
            unknown.append(link := links[end])
            end = link.previous
        for link in reversed(unknown):
            frees[link.id] = frees[link.previous] or link.path not in kept
    return {pk for pk in candidates if frees[ends.get(pk)]}


def release(dataset_id: UUID) -> None:
    """Removes, after the commit, the files of a dataset that only its deleted versions read."""
    dropped = _drop_unread(dataset_id, None)
    staying = set(DataFile.objects.filter(dataset=dataset_id).values_list("path", flat=True))
    paths, folders = {link.path for link in dropped} - staying, set(map(_folder_of, staying))
    storage.remove_after_commit({data_root() / (it if _folder_of(it) in folders else _folder_of(it)) for it in paths})


def release_all(datasets: QuerySet[Any]) -> None:
    """Removes, after the commit, all files of the datasets that are about to be deleted."""
    paths = DataFile.objects.filter(dataset__in=datasets).values_list("path", flat=True)
    storage.remove_after_commit({data_root() / _folder_of(path) for path in paths.iterator()})


def garbage(readers_since: datetime, expiring: Collection[UUID], *, dry_run: bool) -> list[Path]:
    """Forgets the files that nothing reads, and lists all that may be removed. No reader began before `readers_since`.

    A dry run forgets nothing, and passes in the versions that it would have marked as expired.
    """
    # Folders are listed before the database is asked, so that a folder that is made meanwhile is never removed.
    present = sorted(data_root().glob(storage.NAMED_BY_ID))
    with snapshot():
        unread = _unread(Q(), readers_since, expiring)
    if not dry_run:
        unread = [link for pk in {link.dataset for link in unread} for link in _drop_unread(pk, readers_since)]
    going = {link.id for link in unread}
    named = {path for pk, path in DataFile.objects.values_list("pk", "path").iterator() if pk not in going}
    in_use = set(map(_folder_of, named))
    # Any other folder may be staged for a commit that is yet to come.
    committed = {str(pk) for pk in Transaction.objects.exclude(expired_at=None).values_list("pk", flat=True)}
    committed |= {*map(str, expiring), *(_folder_of(link.path) for link in unread)}
    found = []
    for folder in present:
        if folder.name in in_use:
            found += sorted(file for file in folder.glob("*") if f"{folder.name}/{file.name}" not in named)
        elif folder.name in committed or storage.is_abandoned(folder):
            found.append(folder)
    return found


@transaction.atomic
def _drop_unread(dataset_id: UUID, readers_since: datetime | None) -> list[Link]:
    unread = _unread(Q(dataset=dataset_id), readers_since, ())
    for ids in in_chunks(link.id for link in unread):
        Transaction.objects.filter(last_file__in=ids).update(last_file=None)
        DataFile.objects.filter(replaces__in=ids).update(replaces=None)
        DataFile.objects.filter(pk__in=ids).delete()
    return unread


def _unread(scope: Q, readers_since: datetime | None, expiring: Collection[UUID]) -> list[Link]:
    """What a compaction replaced counts as read while a reader from before it may be at work."""
    links, pinned = _links(scope), storage.pinned()
    versions = Transaction.objects.filter(scope).exclude(last_file=None)
    ends, downloading = [], set()
    for pk, dataset, end, expired_at in versions.values_list("pk", "dataset", "last_file", "expired_at"):
        if pk in pinned:
            downloading.add(dataset)
        if pk in pinned or not (expired_at or pk in expiring):
            ends.append(end)
    recent = {
        link.id
        for link in links.values()
        if link.compacted_at and (not readers_since or link.compacted_at > readers_since or link.dataset in downloading)
    }
    read = _reached(links, ends, recent)
    return [link for link in links.values() if link.id not in read]


def _links(scope: Q) -> dict[UUID, Link]:
    rows: Iterator[Any] = DataFile.objects.filter(scope).values_list(*Link._fields).iterator()
    return {row[0]: Link(*row) for row in rows}


def _reached(links: dict[UUID, Link], ends: Iterable[UUID | None], with_replaced: Collection[UUID] = ()) -> set[UUID]:
    reached, pending = set(), list(ends)
    while pending:
        if (pk := pending.pop()) and pk not in reached:
            reached.add(pk)
            pending += [links[pk].previous, links[pk].replaces if pk in with_replaced else None]
    return reached


def _folder_of(path: str) -> str:
    return path.partition("/")[0]
