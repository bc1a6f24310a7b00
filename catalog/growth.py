"""These functions say whether a version only grew from some content, and what it gained."""

from dataclasses import replace
from pathlib import Path
from uuid import UUID

from django.db import connection

from catalog import raw_hash
from catalog.data_folder import part_name
from catalog.models import Growth, Transaction
from catalog.staging import Staged
from runtime.values.collations import collations_of
from table_queries import hashing
from table_queries.rewriting import rewrite
from table_queries.source import ParquetSource

# The walk goes back no further than the wanted content's size, so it costs what was appended since.
_GREW_FROM = """
WITH RECURSIVE earlier(hash) AS (
    SELECT base_hash FROM "catalog_growth" WHERE content_hash = %(later)s AND dataset_id = %(dataset)s
    UNION
    SELECT g.base_hash FROM earlier JOIN "catalog_growth" g ON g.content_hash = earlier.hash
    WHERE g.dataset_id = %(dataset)s AND g.base_count >= %(count)s
)
SELECT 1 FROM earlier WHERE hash = %(wanted)s LIMIT 1
"""


def position(version: Transaction, content_hash: str) -> int | None:
    """If the version is that content and then only appends, returns how many rows or raw files the content had."""
    if version.content_hash == content_hash:
        return _count(version)
    from_it = Growth.objects.filter(base_hash=content_hash, dataset=version.dataset_id)
    if not (counts := list(from_it.values_list("base_count", flat=True)[:1])):
        return None
    [count] = counts
    if version.columns is None:
        # The hash of raw files ignores their order, so a snapshot with a known hash may list them otherwise.
        return count if raw_hash.of(version.stored_files()[:count])[0] == content_hash else None
    wanted: dict[str, str | int] = {"later": version.content_hash, "wanted": content_hash, "count": count}
    with connection.cursor() as cursor:
        cursor.execute(_GREW_FROM, wanted | {"dataset": UUID(str(version.dataset_id)).hex})
        return count if cursor.fetchone() else None


def files_after(version: Transaction, position: int, scratch: Path) -> list[tuple[str, Path]]:
    """Returns the name and path of each file of what follows the position. A table gets at least one, for its schema.

    A file that the version doesn't have as it is needed is written into `scratch`.
    """
    files = version.stored_files()
    if version.columns is None:
        return [(file.name, file.location) for file in files[position:]]
    following, start, end = [], 0, 0
    for file in files:
        rows = ParquetSource([file.location]).row_count if file.row_count is None else file.row_count
        if rows and end + rows > position:
            start += max(0, position - end)
            following.append(file.location)
        end += rows
    first = files[0].location
    # Readers take the collations from the first file, and an uploaded append may have none of its own.
    if start or not following or _collations(following[0]) != _collations(first):
        scratch.mkdir(parents=True, exist_ok=True)
        following[:1] = [rewrite(following[:1], first, scratch / part_name(0), start=start)]
    return [(part_name(at), path) for at, path in enumerate(following)]


def recognised(snapshot: Staged, earlier: Transaction) -> Staged:
    """Notes on a staged snapshot if it has the earlier version's rows first, and then more."""
    rows = earlier.row_count
    if rows is None or snapshot.columns != earlier.columns or rows >= (snapshot.row_count or 0):
        return snapshot
    is_prefix = hashing.content_hash(ParquetSource(snapshot.paths()), rows) == earlier.content_hash
    return replace(snapshot, begins_with=earlier) if is_prefix else snapshot


def note_append(base: Transaction, version: Transaction) -> None:
    if base.content_hash != version.content_hash:
        hashes = {"content_hash": version.content_hash, "base_hash": base.content_hash}
        grew = Growth(dataset_id=version.dataset_id, base_count=_count(base), **hashes)
        Growth.objects.bulk_create([grew], ignore_conflicts=True)


def _count(version: Transaction) -> int:
    return version.file_count if version.row_count is None else version.row_count


def _collations(path: Path) -> list[dict[str, str]]:
    return [collations_of(field) for field in ParquetSource([path]).schema]
