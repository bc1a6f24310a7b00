"""A source is a table on disk or in memory. Columns go by position, since their names are data and may repeat."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from common.errors import Refused
from runtime.values.parquet import batch_rows, conform, describe_file, leaf_count, open_file
from runtime.values.types import Column, describe

Arrays = list[pa.Array]


class Source(ABC):
    schema: pa.Schema
    columns: list[Column]
    row_count: int

    @abstractmethod
    def scan(self, columns: Sequence[int], wanted: np.ndarray | None = None) -> Iterator[tuple[int, Arrays]]:
        """Yields canonical batches with their first row numbers. It may skip those with no `wanted` row (sorted)."""

    def batches(self) -> Iterator[Arrays]:
        if self.columns:
            yield from (arrays for _, arrays in self.scan(range(len(self.columns))))

    def take(self, rows: np.ndarray, columns: Sequence[int]) -> Iterator[tuple[np.ndarray, Arrays]]:
        """Yields these rows in pieces, each with its positions in `rows`."""
        order = np.argsort(rows)
        wanted = rows[order]
        for start, arrays in self.scan(columns, wanted):
            first, last = np.searchsorted(wanted, [start, start + len(arrays[0])])
            if last > first:
                yield order[first:last], [array.take(wanted[first:last] - start) for array in arrays]

    def field_of(self, column: int) -> pa.Field:
        if not 0 <= column < len(self.columns):
            raise Refused(f"There is no column {column}: the table has {len(self.columns)}.")
        return self.schema.field(column)

    def type_of(self, column: int) -> pa.DataType:
        return self.field_of(column).type

    def index_of(self, name: str) -> int:
        found = self.schema.get_all_field_indices(name)
        if len(found) != 1:
            raise Refused(f"The table has {'several columns' if found else 'no column'} named {name}.")
        return found[0]


class MemorySource(Source):
    def __init__(self, table: pa.Table) -> None:
        self.schema, self.columns = describe(table.schema)
        self.row_count = table.num_rows
        self._table = table

    def scan(self, columns: Sequence[int], wanted: np.ndarray | None = None) -> Iterator[tuple[int, Arrays]]:
        if self.row_count:
            yield 0, [conform(self._table.column(at).combine_chunks(), self.type_of(at)) for at in columns]


class ParquetSource(Source):
    """This source reads files of one schema, in row order."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = list(paths)
        self.schema, self.columns = pa.schema([]), []
        self.row_counts: list[int] = []
        for path in self.paths:
            with open_file(path) as file:
                if not self.row_counts:
                    self.schema, self.columns = describe_file(file)
                self.row_counts.append(file.metadata.num_rows)
        self.row_count = sum(self.row_counts)

    def scan(self, columns: Sequence[int], wanted: np.ndarray | None = None) -> Iterator[tuple[int, Arrays]]:
        distinct = sorted(set(columns))
        place = {column: at for at, column in enumerate(distinct)}
        kinds = [self.type_of(column) for column in columns]
        end = 0
        for path, count in zip(self.paths, self.row_counts, strict=True):
            start, end = end, end + count
            if _holds_any(start, end, wanted):
                for first, batch in self._scan_file(path, distinct, start, wanted):
                    yield first, [conform(batch[place[at]], kind) for at, kind in zip(columns, kinds, strict=True)]

    def _scan_file(
        self, path: Path, columns: list[int], end: int, wanted: np.ndarray | None
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        # PyArrow takes a name with a dot for a nested field, so ask for the stored columns by number.
        bounds = np.cumsum([0, *map(leaf_count, self.schema.types)])
        leaves = [leaf for column in columns for leaf in range(bounds[column], bounds[column + 1])]
        with open_file(path) as file:
            size = 0
            for group in range(file.num_row_groups):
                start, end = end, end + file.metadata.row_group(group).num_rows
                if not _holds_any(start, end, wanted):
                    continue
                size = size or batch_rows(file, group, leaves)
                for batch in file.reader.iter_batches(size, [group], leaves, use_threads=False):
                    if _holds_any(start, start + len(batch), wanted):
                        yield start, batch
                    start += len(batch)
                    if not _holds_any(start, end, wanted):
                        break


def as_source(table: Source | pa.Table | Sequence[Path]) -> Source:
    if isinstance(table, Source):
        return table
    return MemorySource(table) if isinstance(table, pa.Table) else _committed(tuple(table))


def columns_of(path: Path) -> list[Column]:
    with open_file(path) as file:
        return describe_file(file)[1]


@lru_cache(maxsize=64)
def _committed(paths: tuple[Path, ...]) -> ParquetSource:
    return ParquetSource(paths)


def _holds_any(start: int, end: int, wanted: np.ndarray | None) -> bool:
    if wanted is None:
        return end > start
    first, last = np.searchsorted(wanted, [start, end])
    return bool(last > first)
