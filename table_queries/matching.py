"""Matching finds which rows of two tables are the same, changed, added or removed. Rows go by their stored place."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from runtime.values.parquet import BATCH_BYTES, BATCH_ROWS
from table_queries.query import Connection, feeding
from table_queries.row_text import SharedColumn, differing_cells, joined
from table_queries.source import Source

MEMORY_MB = 512
SAMPLE_ROWS = 50
SAMPLE_KEYS = 5
# These slots are apart from the previews' slots, so that a long comparison holds up no grid.
_slots = threading.BoundedSemaphore(2)

_FEED = pa.schema([("later", pa.bool_()), ("place", pa.int64()), ("key", pa.string()), ("cells", pa.string())])

# This query lists each distinct row, with how often each side has it, and where first.
_VERSIONS = """
CREATE TEMP TABLE versions AS
SELECT key, cells, count(*) FILTER (NOT later) AS olds, count(*) FILTER (later) AS news,
       min(place) FILTER (NOT later) AS old_place, min(place) FILTER (later) AS new_place
FROM feed GROUP BY key, cells
"""
_REPEATED = """
CREATE TEMP TABLE repeated AS
SELECT key, sum(olds)::BIGINT AS olds, sum(news)::BIGINT AS news,
       min(old_place) AS old_place, min(new_place) AS new_place
FROM versions GROUP BY key HAVING sum(olds) > 1 OR sum(news) > 1
"""
_PAIRS = """
CREATE TEMP TABLE pairs AS
SELECT key, old.old_place, new.new_place, old.cells AS old_cells, new.cells AS new_cells
FROM (FROM versions ANTI JOIN repeated USING (key) WHERE news = 0) AS old
JOIN (FROM versions ANTI JOIN repeated USING (key) WHERE olds = 0) AS new USING (key)
"""


@dataclass
class Unpaired:
    """Only one side has these rows. A sample is (place, how many copies)."""

    count: int = 0
    samples: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True, order=True)
class Pair:
    new_place: int
    old_place: int
    # Each column outside the key has a byte here, which says whether it differs.
    differs: bytes


@dataclass
class Matching:
    removed: Unpaired = field(default_factory=Unpaired)
    added: Unpaired = field(default_factory=Unpaired)
    changed: int = 0
    changes: dict[SharedColumn, int] = field(default_factory=dict)
    # These are the first changed rows, and the first in which each column changed.
    first_pairs: list[Pair] = field(default_factory=list)
    first_change: dict[SharedColumn, Pair] = field(default_factory=dict)
    null_key_rows: list[int] = field(default_factory=lambda: [0, 0])
    repeated_keys: int = 0
    # Each sample is (old place, new place, old count, new count).
    repeated_samples: list[tuple[int | None, int | None, int, int]] = field(default_factory=list)


def match_rows(sides: tuple[Source, Source], key: list[SharedColumn], others: list[SharedColumn]) -> Matching:
    """Equal rows cancel out. Of the rest, two make a changed row if their key is the same and repeats on no side."""
    found = Matching()
    with _slots, feeding(_FEED, _rows(sides, key, others, found), MEMORY_MB) as connection:
        connection.execute(_VERSIONS)
        unpaired = "versions"
        if key:
            connection.execute(_REPEATED)
            _note_repeats(connection, found)
            connection.execute(_PAIRS)
            _note_changes(connection, others, found)
            unpaired = "versions ANTI JOIN pairs USING (key)"
        found.removed = _unpaired(connection, f"SELECT old_place AS place, olds - news AS copies FROM {unpaired}")
        found.added = _unpaired(connection, f"SELECT new_place AS place, news - olds AS copies FROM {unpaired}")
    return found


def _rows(
    sides: tuple[Source, Source], key: list[SharedColumn], others: list[SharedColumn], found: Matching
) -> Iterator[pa.RecordBatch]:
    columns = key + others
    for side, source in enumerate(sides):
        for start, arrays in source.scan([column.at[side] for column in columns]):
            count = len(arrays[0])
            texts = [column.texts(array) for column, array in zip(columns, arrays, strict=True)]
            nulls = [part.is_null().to_numpy(zero_copy_only=False) for part in texts[: len(key)] if part.null_count]
            found.null_key_rows[side] += int(np.any(nulls, axis=0).sum())
            rows = [joined(texts[: len(key)], count), joined(texts[len(key) :], count)]
            yield pa.record_batch([pa.repeat(bool(side), count), np.arange(start, start + count), *rows], _FEED)


def _unpaired(connection: Connection, rows: str) -> Unpaired:
    [(count,)] = connection.sql(f"SELECT coalesce(sum(copies), 0) FROM ({rows}) WHERE copies > 0").fetchall()
    first = f"FROM ({rows}) WHERE copies > 0 ORDER BY place LIMIT {SAMPLE_ROWS}"
    return Unpaired(count, connection.sql(first).fetchall() if count else [])


def _note_repeats(connection: Connection, found: Matching) -> None:
    [(found.repeated_keys,)] = connection.sql("SELECT count(*) FROM repeated").fetchall()
    found.repeated_samples = connection.sql(
        "SELECT old_place, new_place, olds, news FROM repeated "
        f"ORDER BY greatest(olds, news) DESC, new_place, old_place LIMIT {SAMPLE_KEYS}"
    ).fetchall()


def _note_changes(connection: Connection, columns: list[SharedColumn], found: Matching) -> None:
    [(longest,)] = connection.sql("SELECT max(strlen(old_cells) + strlen(new_cells)) FROM pairs").fetchall()
    size = max(1, min(BATCH_ROWS, BATCH_BYTES // (longest or 1)))
    counts = np.zeros(len(columns), np.int64)
    for batch in connection.sql("SELECT * EXCLUDE (key) FROM pairs").to_arrow_reader(size):
        batch = batch.sort_by("new_place")
        differs = differing_cells(batch["old_cells"], batch["new_cells"])
        found.changed += len(batch)
        counts += differs.sum(axis=0)
        earliest = [_pair(batch, differs, row) for row in range(min(SAMPLE_ROWS, len(batch)))]
        found.first_pairs = sorted(found.first_pairs + earliest)[:SAMPLE_ROWS]
        for at in np.flatnonzero(differs.any(axis=0)):
            first = _pair(batch, differs, int(differs[:, at].argmax()))
            found.first_change[columns[at]] = min(first, found.first_change.get(columns[at], first))
    found.changes = dict(zip(columns, counts.tolist(), strict=True))


def _pair(batch: pa.RecordBatch, differs: np.ndarray, row: int) -> Pair:
    return Pair(batch["new_place"][row].as_py(), batch["old_place"][row].as_py(), differs[row].tobytes())
