"""A sync reads some rows more than once. These functions find those that the dataset does not have yet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from catalog import staging
from catalog.merging_by_key import files_that_may_hold
from catalog.models import Transaction
from common.errors import Refused
from runtime.connectors.parts import write_parts
from table_queries import Source
from table_queries.query import MEMORY_MB, Connection, attach, feeding, rows_of
from table_queries.row_text import joined, shared_columns
from table_queries.source import ParquetSource

_FEED = pa.schema({"is_read": pa.bool_(), "place": pa.int64(), "cursor": pa.string(), "cells": pa.string()})
# Equal rows cancel out one by one. The rest were either only read, or only stored.
_UNPAIRED = """
CREATE TEMP TABLE unpaired AS
WITH numbered AS (SELECT *, row_number() OVER (PARTITION BY cells, is_read ORDER BY place) AS copy FROM fed)
SELECT bool_or(is_read) AS is_read, min(place) AS place, min(cursor) AS cursor
FROM numbered GROUP BY cells, copy HAVING count(*) = 1
"""
# At these values of the cursor, a stored row has gone from the source and another has come.
_REPLACED = """
CREATE TEMP TABLE replaced AS
SELECT cursor, count(*) AS rows FROM fed
WHERE cursor IN (SELECT cursor FROM unpaired GROUP BY cursor HAVING count(DISTINCT is_read) = 2) GROUP BY cursor
"""


def stored_like(rows: ParquetSource, version: Transaction, columns: list[str], folder: Path) -> ParquetSource:
    """Returns the version's rows that agree with any of these rows in the columns. Null agrees with null."""
    shape = staging.shape_of(version)
    files = files_that_may_hold(version.stored_files(with_ranges=True), shape, rows, columns) if rows.row_count else []
    stored, places = ParquetSource([file.location for file in files]), np.array([], np.int64)
    if stored.row_count:
        sides = [{f"c{at}": side.index_of(name) for at, name in enumerate(columns)} for side in (rows, stored)]
        with feeding(*rows_of(rows, sides[0]), MEMORY_MB) as connection:
            connection.execute("CREATE TEMP TABLE wanted AS FROM feed")
            attach(connection, "stored", *rows_of(stored, sides[1]))
            agree = " AND ".join(f"stored.{name} IS NOT DISTINCT FROM wanted.{name}" for name in sides[0])
            places = _places(connection, f"stored SEMI JOIN wanted ON {agree}")
    return copy_of(stored, places, folder, shape.schema)


def not_among(rows: Source, stored: Source, compared: Sequence[str], cursor: str | None = None) -> np.ndarray:
    """Returns the places of the rows that no stored row equals in the compared columns.

    A cursor is given if nothing identifies a row. A row that is alone with its value there has then only been changed.
    """
    if not stored.row_count:
        return np.arange(rows.row_count)
    with feeding(_FEED, _texts(stored, rows, compared, cursor or compared[0]), MEMORY_MB) as connection:
        connection.execute(f"CREATE TEMP TABLE fed AS FROM feed; {_UNPAIRED}")
        if cursor is None:
            return _places(connection, "unpaired WHERE is_read")
        connection.execute(_REPLACED)
        # A day is never one row's alone.
        alone = 0 if pa.types.is_date(rows.schema.field(cursor).type) else 2
        for (value,) in connection.sql(f"SELECT cursor FROM replaced WHERE rows > {alone} LIMIT 1").fetchall():
            raise Refused(
                f"Rows whose {cursor} is {value} were changed or deleted in the source, and nothing tells them from "
                "new ones. Give the sync a key, or read the whole table."
            )
        return _places(connection, "unpaired ANTI JOIN replaced USING (cursor) WHERE is_read")


def copy_of(rows: Source, places: np.ndarray, folder: Path, schema: pa.Schema | None = None) -> ParquetSource:
    schema = schema or rows.schema
    folder.mkdir()
    taken = rows.take(places, range(len(schema))) if len(places) else iter(())
    return ParquetSource(write_parts(schema, (pa.record_batch(arrays, schema) for _, arrays in taken), folder))


def _places(connection: Connection, rows: str) -> np.ndarray:
    return np.sort(connection.sql(f"SELECT place FROM {rows}").fetchnumpy()["place"])


def _texts(stored: Source, rows: Source, compared: Sequence[str], cursor: str) -> Iterator[pa.RecordBatch]:
    shared = {column.name: column for column in shared_columns(stored, rows)}
    columns = [shared[name] for name in (cursor, *compared)]
    for side, source in enumerate((stored, rows)):
        for start, arrays in source.scan([column.at[side] for column in columns]):
            first, *cells = (column.texts(array) for column, array in zip(columns, arrays, strict=True))
            count = len(first)
            places = np.arange(start, start + count)
            yield pa.record_batch(
                [pa.repeat(bool(side), count), places, first.fill_null("null"), joined(cells, count)], _FEED
            )
