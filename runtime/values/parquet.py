"""A stored Parquet file is read as Spark reads it, in batches of a bounded size."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from runtime.values.types import Column, describe

BATCH_ROWS = 65_536
BATCH_CELLS = 2_000_000
BATCH_BYTES = 16 * 2**20
# Dictionary encoding hides how large rows are, so the first few are read to find out.
PROBE_ROWS = 128


def open_file(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(
        path, coerce_int96_timestamp_unit="us", buffer_size=2**16, pre_buffer=False, page_checksum_verification=True
    )


def describe_file(file: pq.ParquetFile) -> tuple[pa.Schema, list[Column]]:
    schema = file.schema_arrow.with_metadata(file.metadata.metadata or {})
    return describe(schema, map(file.schema.column, range(len(file.schema))))


def batch_rows(file: pq.ParquetFile, group: int, leaves: list[int]) -> int:
    probe = next(file.reader.iter_batches(PROBE_ROWS, [group], leaves, use_threads=False))
    stored = file.metadata.row_group(group)
    stored_bytes = sum(stored.column(leaf).total_uncompressed_size for leaf in leaves)
    row_bytes = max(probe.nbytes / len(probe), stored_bytes / stored.num_rows, 1)
    return max(1, min(BATCH_ROWS, BATCH_CELLS // len(leaves), int(BATCH_BYTES / row_bytes)))


def leaf_count(kind: pa.DataType) -> int:
    return sum(leaf_count(kind.field(at).type) for at in range(kind.num_fields)) or 1


def conform(array: pa.Array, kind: pa.DataType) -> pa.Array:
    return array if array.type == kind else array.cast(kind)


def whole_rows(path: Path, schema: pa.Schema) -> Iterator[list[pa.Array]]:
    """Yields every column of the file, in the types of a canonical schema."""
    with open_file(path) as file:
        leaves = list(range(len(file.schema)))
        for group in range(file.num_row_groups):
            if file.metadata.row_group(group).num_rows:
                size = batch_rows(file, group, leaves)
                for batch in file.reader.iter_batches(size, [group], leaves, use_threads=False):
                    yield [conform(array, kind) for array, kind in zip(batch.columns, schema.types, strict=True)]
