"""The first rows of a converted file, as text to show."""

import json
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from catalog.readers.convert import Converted
from catalog.tables.types import Column, describe

ROWS = 50
CELLS = 50_000
CHARACTERS = 200


@dataclass(frozen=True)
class Sample:
    columns: list[Column]
    rows: list[list[str | None]]
    row_count: int
    notes: list[str]


def sample_of(table: Converted) -> Sample:
    with pq.ParquetFile(table.path, pre_buffer=False) as file:
        _, columns = describe(file.schema_arrow)
        batch = next(file.iter_batches(min(ROWS, CELLS // len(columns))), None)
        rows = [] if batch is None else [list(row) for row in zip(*map(_shown, batch.columns), strict=True)]
        return Sample(columns, rows, file.metadata.num_rows, table.notes)


def _shown(values: pa.Array) -> list[str | None]:
    if pa.types.is_timestamp(values.type):
        texts = pc.replace_substring_regex(values.cast(pa.string()), r"(\.0+)?Z?$", "").to_pylist()
    elif pa.types.is_nested(values.type):
        texts = [None if v is None else json.dumps(v, default=str, ensure_ascii=False) for v in values.to_pylist()]
    elif pa.types.is_binary(values.type):
        texts = [None if value is None else value[:CHARACTERS].hex() for value in values.to_pylist()]
    else:
        texts = values.cast(pa.string()).to_pylist()
    return [text[:CHARACTERS] + "…" if text and len(text) > CHARACTERS else text for text in texts]
