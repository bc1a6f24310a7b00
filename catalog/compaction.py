"""Compaction joins a table's small files in the background. Versions keep their rows, order and hashes."""

import logging
import time
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from uuid import UUID, uuid4

import pyarrow as pa
from django.db import transaction
from django.db.models import F
from django.db.models.expressions import RawSQL
from django.utils import timezone

from catalog import data_folder
from catalog.models import DataFile, DatasetBranch, Transaction
from common.errors import Expired, Refused, is_disk_full
from table_queries.hashing import content_hash
from table_queries.query import scratch
from table_queries.rewriting import rewrite
from table_queries.source import ParquetSource

FILES_JOINED = 10
SMALL_BYTES = 4 * 2**20
# Files are of one tier if the largest has fewer than this many times the rows of another.
TIER_SPAN = 5
SECONDS_PER_TURN = 2

_FROM_HERE_ON = """
WITH RECURSIVE later(id) AS (
    SELECT id FROM "catalog_datafile" WHERE id = %s
    UNION ALL
    SELECT f.id FROM later JOIN "catalog_datafile" f ON f.previous_id = later.id
)
SELECT id FROM later
"""

logger = logging.getLogger(__name__)


class Compactor:
    """This background task looks once at each head that an append or a merge wrote."""

    def __init__(self) -> None:
        self._done: set[UUID] = set()

    def __call__(self) -> datetime | None:
        grown = DatasetBranch.objects.filter(
            head__kind__in=[Transaction.APPEND, Transaction.MERGE],
            head__file_count__gte=FILES_JOINED,
            head__row_count__isnull=False,
        )
        heads = set(grown.values_list("head", flat=True))
        self._done &= heads
        deadline = time.monotonic() + SECONDS_PER_TURN
        for pk in heads - self._done:
            if (head := Transaction.objects.filter(pk=pk).first()) and not _compact(head, deadline):
                return timezone.now()
            self._done.add(pk)
        return None


def _compact(version: Transaction, deadline: float) -> bool:
    """Joins a table's files until none are due, or until the monotonic deadline. Returns whether it finished."""
    try:
        files = version.stored_files()
    except Expired:
        return True
    while (start := _next_run(files)) is not None:
        if time.monotonic() > deadline:
            return False
        run = files[start : start + FILES_JOINED]
        try:
            joined = _join(run, files[0].location, version.dataset_id)
        except (pa.ArrowException, OSError, Refused) as error:
            if is_disk_full(error):
                raise
            logger.warning("The files from %s on are not compacted: %s", run[0].path, error)
            DataFile.objects.filter(pk__in=[file.pk for file in run]).update(stays=True)
            joined = None
        if joined is None:
            return False
        files[start : start + FILES_JOINED] = [joined]
    return True


def _next_run(files: Sequence[DataFile]) -> int | None:
    """Returns where the next run starts. Only files of one tier are joined, so a row is copied once for each tier.

    A tier reaches to the last file that is nearly as large as the largest, and takes in the smaller ones on the way.
    """
    start = 0
    for are_small, neighbours in groupby(files, _is_small):
        rows = [file.row_count or 1 for file in neighbours]
        while are_small and len(rows) >= FILES_JOINED:
            floor = max(rows) / TIER_SPAN
            length = 1 + max(at for at, count in enumerate(rows) if count > floor)
            if length >= FILES_JOINED:
                return start
            start, rows = start + length, rows[length:]
        start += len(rows)
    return None


def _is_small(file: DataFile) -> bool:
    return file.size < SMALL_BYTES and not file.stays


def _join(run: list[DataFile], first_of_all: Path, dataset_id: UUID) -> DataFile | None:
    # A copy would give a damaged file's rows a sound checksum.
    if damaged := [file.path for file in run if data_folder.checksum(file.location) != file.sha256]:
        raise Refused(f"{damaged[0]} does not match its hash.")
    paths, folder_id = [file.location for file in run], uuid4()
    with scratch() as folder:
        copy = rewrite(paths, first_of_all, Path(folder) / "joined.parquet")
        originals = ParquetSource(paths)
        # A table has the collations of its first file, whatever the later ones say.
        originals.schema = ParquetSource([first_of_all]).schema
        if content_hash(ParquetSource([copy])) != content_hash(originals):
            raise Refused("A copy of them would differ.")
        joined = data_folder.describe(copy)
        data_folder.store(folder_id, [(copy, joined)])
    try:
        return joined if _swap(run, joined, dataset_id) else None
    finally:
        data_folder.discard(folder_id, DataFile.objects.filter(pk=joined.pk))


@transaction.atomic
def _swap(run: list[DataFile], joined: DataFile, dataset_id: UUID) -> bool:
    """Puts the joined file into each version that has the whole run. One that ends inside the run keeps its files."""
    ids = [file.pk for file in run]
    previous = dict(DataFile.objects.filter(pk__in=ids).values_list("pk", "previous"))
    if len(previous) < len(ids) or [previous[pk] for pk in ids[1:]] != ids[:-1]:
        return False
    last = DataFile.objects.get(pk=ids[-1])
    joined.dataset_id, joined.previous_id, joined.hash_state = dataset_id, previous[ids[0]], last.hash_state
    joined.replaces, joined.compacted_at = last, timezone.now()
    joined.save(force_insert=True)
    Transaction.objects.filter(last_file__in=RawSQL(_FROM_HERE_ON, [last.pk.hex])).update(
        file_count=F("file_count") - (len(run) - 1), size=F("size") - (sum(file.size for file in run) - joined.size)
    )
    Transaction.objects.filter(last_file=last).update(last_file=joined)
    DataFile.objects.filter(previous=last).update(previous=joined)
    return True
