"""Stored rows are copied into a new Parquet file, which Spark reads with the same types and collations."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from runtime.values.parquet import open_file
from runtime.values.types import SPARK_SCHEMA_KEY
from table_queries.source import ParquetSource

ROW_GROUP_ROWS = 250_000
ROW_GROUP_BYTES = 32 * 2**20
# Spark needs these as they were stored: a void has no values, and a variant's parts can't be null.
_AS_STORED = re.compile(r"\b(void|variant)\b(?!:)")


def rewrite(paths: Sequence[Path], like: Path, target: Path, *, start: int = 0, drop: np.ndarray | None = None) -> Path:
    """Copies the rows from `start` on, but for those in `drop` (sorted), with the columns of the file `like`.

    Columns are matched by name, and one that a file lacks is null.
    """
    schema = _schema(like, paths)
    with pq.ParquetWriter(target, schema, write_page_checksum=True) as writer:
        group: list[pa.RecordBatch] = []
        rows = size = end = 0
        for batch in (batch for path in paths for batch in _batches(path, schema)):
            first, end = end, end + len(batch)
            if drop is not None and len(own := drop[slice(*np.searchsorted(drop, [first, end]))]):
                batch = batch.filter(pa.array(np.isin(np.arange(first, end), own, invert=True)))
            if len(batch := batch.slice(min(len(batch), max(0, start - first)))):
                group.append(batch)
                rows, size = rows + len(batch), size + batch.nbytes
            if rows >= ROW_GROUP_ROWS or size >= ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, rows, size = [], 0, 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
    return target


def _schema(like: Path, paths: Sequence[Path]) -> pa.Schema:
    model = ParquetSource([like])
    kinds = dict(zip(model.schema.names, model.schema.types, strict=True))
    for name in (column["name"] for column in model.columns if _AS_STORED.search(column["type"])):
        stored = [own.field(name).type for own in map(pq.read_schema, paths) if name in own.names]
        if len(set(stored := stored or [pq.read_schema(like).field(name).type])) == 1:
            kinds[name] = stored[0]
    with open_file(like) as file:
        notes = {key: note for key, note in (file.metadata.metadata or {}).items() if key == SPARK_SCHEMA_KEY}
    return pa.schema([field.with_type(kinds[field.name]) for field in model.schema], notes)


def _batches(path: Path, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    source = ParquetSource([path])
    source.schema = pa.schema(map(schema.field, source.schema.names))
    for arrays in source.batches():
        found = dict(zip(source.schema.names, arrays, strict=True))
        yield pa.record_batch(
            [found[field.name] if field.name in found else _nulls(len(arrays[0]), field.type) for field in schema],
            schema,
        )


def _nulls(count: int, kind: pa.DataType) -> pa.Array:
    # Unlike `pa.nulls`, this puts no null into a member that can't hold one, which the writer would refuse.
    return pa.array([None] * count, kind) if kind.num_fields else pa.nulls(count, kind)
