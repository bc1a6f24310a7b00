"""Cells hold a file's table before its types are inferred. They are stored by column, so a column is cheap to scan."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

# A `Converter` turns a column's cells into values, or raises ValueError if any one of them does not fit.
Converter = Callable[[pa.Array], pa.Array]
Row = tuple[int, Sequence[str | None]]
Item = TypeVar("Item")

LINE = "line"
# A Python string costs far more than its text does, so few are alive at once.
CELL_BYTES, PIECE_BYTES = 100, 2**21
GROUP_BYTES = 32 * 2**20
ROW = pa.struct({LINE: pa.int64(), "cells": pa.list_(pa.string())})


@dataclass
class Column:
    name: str
    position: int
    # If this is true, the format gives the type: that of the stored cells, or of what `decode` makes of them.
    is_typed: bool = False
    decode: Converter | None = None
    # The format says that the column is text, or of mixed kinds, so it can only turn out to be dates.
    is_text: bool = False
    # The format says that the cells are numbers, and so they have a decimal point.
    is_number: bool = False
    # This is Spark's JSON for a column whose type Parquet has no word for.
    spark_field: Any = None
    nulls: Sequence[str] = ()

    def with_nulls(self, cells: pa.Array) -> pa.Array:
        is_null = self.nulls and pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(self.nulls))
        return pc.if_else(is_null, None, cells) if self.nulls else cells

    def own_values(self, cells: pa.Array) -> pa.Array:
        is_interval = self.spark_field and cells.type == pa.int64()
        return self.decode(cells) if self.decode else cells.view(pa.duration("us")) if is_interval else cells


@dataclass
class Cells:
    path: Path
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    # Messages use this word for a place in the file.
    unit: str = "line"
    # Only delimited text has a delimiter, which hints at the decimal mark.
    delimiter: str | None = None
    # Real numbers were spelled with a point, beside text that may spell them otherwise.
    mixes_numbers_and_text: bool = False

    @cached_property
    def _file(self) -> pq.ParquetFile:
        return pq.ParquetFile(self.path)

    @cached_property
    def _schema(self) -> pa.Schema:
        return self._file.schema_arrow

    def chunks(self, column: Column) -> Iterator[pa.Array]:
        return (column.with_nulls(self._read(at, str(column.position))) for at in range(self._file.num_row_groups))

    def stored_type(self, column: Column) -> pa.DataType:
        return self._schema.field(str(column.position)).type

    def groups(self) -> Iterator[pa.Table]:
        return (self._file.read_row_group(at, use_threads=False) for at in range(self._file.num_row_groups))

    def locate(self, column: Column, value: str) -> str:
        """Says where the column first has this value."""
        for group, chunk in enumerate(self.chunks(column)):
            if (index := pc.index(pc.utf8_trim_whitespace(chunk.cast(pa.string())), value.strip()).as_py()) >= 0:
                return f"{self.unit} {self._read(group, LINE)[index]}"
        raise LookupError(value)

    def _read(self, group: int, name: str) -> pa.Array:
        return self._file.read_row_group(group, [name], use_threads=False).column(0).combine_chunks()


def write_groups(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    with pq.ParquetWriter(path, schema, write_statistics=False, use_dictionary=False) as writer:
        for table in tables:
            writer.write_table(table, row_group_size=max(len(table), 1))


def write_rows(path: Path, width: int, rows: Iterable[Row], *, empty_is_null: bool) -> set[int]:
    """Stores rows of exactly `width` cells. Returns the positions of the columns that hold anything."""
    schema = pa.schema([(LINE, pa.int64()), *((str(position), pa.string()) for position in range(width))])
    filled: set[int] = set()

    def tables() -> Iterator[pa.Table]:
        pieces = batched(rows, lambda row: len("".join(filter(None, row[1]))) + CELL_BYTES * width, PIECE_BYTES)
        packed = (pa.array(piece, ROW) for piece in pieces)
        for group in batched(packed, lambda piece: piece.nbytes, GROUP_BYTES):
            lines, lists = pa.concat_arrays(group).flatten()
            columns = [pc.list_element(lists, position) for position in range(width)]
            if empty_is_null:
                nothing, empty = pa.scalar(None, pa.string()), pa.scalar("")
                columns = [pc.if_else(pc.equal(column, empty), nothing, column) for column in columns]
            filled.update(position for position, column in enumerate(columns) if column.null_count < len(column))
            yield pa.table([lines, *columns], schema=schema)

    write_groups(path, schema, tables())
    return filled


def batched(items: Iterable[Item], size_of: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    batch, size = list[Item](), 0
    for item in items:
        batch.append(item)
        if (size := size + size_of(item)) >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
