"""DuckDB sorts and groups. It is fed batches under names of ours, and sees no file, user text or user SQL."""

import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from common.errors import Refused
from common.storage import temporary_folder
from runtime.values.rules import widened
from runtime.values.sort_keys import sort_keys
from table_queries.filters import RowFilter, matching
from table_queries.source import Source

MEMORY_MB = 256
_slots = threading.BoundedSemaphore(2)

Connection = duckdb.DuckDBPyConnection


@contextmanager
def querying(
    source: Source, columns: Mapping[str, int], filters: Sequence[RowFilter] = (), read_as: pa.Field | None = None
) -> Iterator[Connection]:
    """Opens a connection on which `feed`, the `rows_of` the source, can be read once."""
    with _slots, feeding(*rows_of(source, columns, filters, read_as), MEMORY_MB) as connection:
        yield connection


def rows_of(
    source: Source, columns: Mapping[str, int], filters: Sequence[RowFilter] = (), read_as: pa.Field | None = None
) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """Returns the matching rows' sort keys, and their numbers as `place`. `read_as` is a type to widen them to."""
    fields = [read_as or source.field_of(at) for at in columns.values()]

    def keys(arrays: Sequence[pa.Array]) -> list[pa.Array]:
        return [sort_keys(widened(array, field.type), field) for array, field in zip(arrays, fields, strict=True)]

    kinds = [array.type for array in keys([pa.array([], field.type) for field in fields])]
    schema = pa.schema([("place", pa.int64()), *zip(columns, kinds, strict=True)])
    found = matching(source, list(columns.values()), filters)
    return schema, (pa.record_batch([places, *keys(arrays)], schema) for places, arrays in found)


def attach(connection: Connection, name: str, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> None:
    """Adds a table that can be read once."""
    connection.register(name, pa.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__())


@contextmanager
def feeding(schema: pa.Schema, batches: Iterator[pa.RecordBatch], memory_mb: int) -> Iterator[Connection]:
    """Opens a connection on which `feed` can be read once. Past its memory, it spills to disk."""
    with scratch() as spill:
        config = {"memory_limit": f"{memory_mb}MB", "threads": "2", "temp_directory": spill}
        with duckdb.connect(config=dict(config)) as connection:
            connection.execute("SET enable_external_access = false; SET preserve_insertion_order = false")
            attach(connection, "feed", schema, batches)
            try:
                yield connection
            except duckdb.OutOfMemoryException:
                raise Refused(
                    f"This needs more than the {memory_mb} MB that the server gives it. Use a node."
                ) from None


def scratch() -> tempfile.TemporaryDirectory[str]:
    """Makes a temporary folder in the home, where no module can read it."""
    return tempfile.TemporaryDirectory(dir=temporary_folder())


def fetch(connection: Connection, sql: str) -> pa.RecordBatch:
    table = connection.sql(sql).to_arrow_table()
    return pa.record_batch([column.combine_chunks() for column in table.columns], names=table.column_names)
