"""Rows are written to a folder as Parquet files, in memory that does not grow with them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from runtime.values.types import with_spark_note

GROUP_BYTES = 16 * 2**20
GROUPS_IN_FILE = 16
SAMPLE_ROWS = 10_000


def write_parts(schema: pa.Schema, batches: Iterable[pa.RecordBatch], folder: Path) -> list[Path]:
    """Writes at least one file, for the schema. The files follow those that the folder has."""
    # A source stands still while nothing takes its rows, so one group is written while the next arrives.
    with closing(_Parts(schema, folder)) as parts, ThreadPoolExecutor(1) as aside:
        writing = None
        for group in _groups(schema, batches):
            if writing:
                writing.result()
            writing = aside.submit(parts.write, group)
        if writing:
            writing.result()
        else:
            parts.start_file([])
    return parts.paths


class _Parts:
    def __init__(self, schema: pa.Schema, folder: Path) -> None:
        self._schema, self._folder, self._earlier = _noted(schema), folder, len(list(folder.iterdir()))
        self._writer: pq.ParquetWriter | None = None
        self._groups, self.paths = 0, list[Path]()

    def start_file(self, repetitive: list[str]) -> pq.ParquetWriter:
        self.close()
        self.paths.append(path := self._folder / f"{self._earlier + len(self.paths):06}.parquet")
        self._writer = pq.ParquetWriter(path, self._schema, use_dictionary=repetitive, store_decimal_as_integer=True)
        return self._writer

    def write(self, group: pa.Table) -> None:
        writer = self._writer if self._groups % GROUPS_IN_FILE else None
        (writer or self.start_file(_repetitive(group))).write_table(group)
        self._groups += 1

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def _groups(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    group, size = list[pa.RecordBatch](), 0
    for batch in filter(len, batches):
        group.append(batch)
        if (size := size + batch.nbytes) >= GROUP_BYTES:
            yield pa.Table.from_batches(group, schema)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group, schema)


def _repetitive(group: pa.Table) -> list[str]:
    """Returns the columns that a dictionary makes smaller. For any other, it only costs time."""
    sample = group.slice(0, SAMPLE_ROWS)
    flat = [
        (field.name, sample.column(at).drop_null())
        for at, field in enumerate(sample.schema)
        if not field.type.num_fields
    ]
    return [name for name, values in flat if 2 * len(values.unique()) <= len(values)]


def _noted(schema: pa.Schema) -> pa.Schema:
    """Parquet has no type for an interval, so Spark would see a bare number without its note."""
    intervals = [field for field in schema if pa.types.is_duration(field.type)]
    if not intervals:
        return schema
    # PySpark is slow to load, and few tables need it.
    from pyspark.sql.pandas.types import from_arrow_schema

    return with_spark_note(schema, {each.name: each.jsonValue() for each in from_arrow_schema(pa.schema(intervals))})
