"""Rows are written to a folder as Parquet files, in memory that does not grow with them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

GROUP_BYTES = 16 * 2**20
GROUPS_IN_FILE = 16


def write_parts(schema: pa.Schema, batches: Iterable[pa.RecordBatch], folder: Path) -> list[Path]:
    """Writes at least one file, for the schema. The files follow those that the folder has."""
    groups, written, earlier = _groups(schema, batches), list[Path](), len(list(folder.iterdir()))
    group = next(groups, None)
    while group is not None or not written:
        written.append(folder / f"{earlier + len(written):06}.parquet")
        with pq.ParquetWriter(written[-1], schema) as writer:
            for _ in range(GROUPS_IN_FILE):
                if group is None:
                    break
                writer.write_table(group)
                group = next(groups, None)
    return written


def _groups(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    group, size = list[pa.RecordBatch](), 0
    for batch in filter(len, batches):
        group.append(batch)
        if (size := size + batch.nbytes) >= GROUP_BYTES:
            yield pa.Table.from_batches(group, schema)
            group, size = [], 0
    if group:
        yield pa.Table.from_batches(group, schema)
