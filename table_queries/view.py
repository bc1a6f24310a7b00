"""A view holds all of a table's rows that pass some filters, in a sorted order, to be read from start to end."""

import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa

from common.storage import temporary_folder
from runtime.values.parquet import BATCH_BYTES, BATCH_ROWS
from table_queries.filters import matching
from table_queries.paging import TableView, sorting
from table_queries.source import Arrays, Source

# Rows are put in order in memory, this many batches at a time.
BUCKET_BATCHES = 4


def viewed(source: Source, view: TableView) -> Source:
    """Returns the view's rows as a source. Any refusal comes now, before they are read."""
    return _Sorted(source, view) if view.sort else _Filtered(source, view) if view.filters else source


class _Filtered(Source):
    def __init__(self, source: Source, view: TableView) -> None:
        self._source, self._filters = source, view.filters
        self.schema, self.columns = source.schema, source.columns
        self.row_count = sum(len(places) for places, _ in matching(source, [], view.filters))

    def scan(self, columns: Sequence[int], wanted: np.ndarray | None = None) -> Iterator[tuple[int, Arrays]]:
        start = 0
        for places, arrays in matching(self._source, columns, self._filters):
            if len(places):
                yield start, arrays
            start += len(places)


class _Sorted(Source):
    """One pass deals the rows into buckets of neighbouring ranks, in a file that lasts as long as this object."""

    def __init__(self, source: Source, view: TableView) -> None:
        self.schema, self.columns = source.schema, source.columns
        self._file = _temporary_file()
        weakref.finalize(self, self._file.close)
        # This maps each bucket to the numbers of its batches in the file.
        self._pieces: dict[int, list[int]] = defaultdict(list)
        with _temporary_file() as file:
            # Ranks count from 1, so that 0 marks a row that the filters leave out.
            ranks = np.memmap(file, np.int64, "w+", shape=max(source.row_count, 1))
            self.row_count = 0
            with sorting(source, view.sort, view.filters) as (connection, sql):
                for batch in connection.sql(sql).to_arrow_reader(BATCH_ROWS):
                    ranks[batch["place"].to_numpy()] = np.arange(len(batch)) + self.row_count + 1
                    self.row_count += len(batch)
            self._deal(source, ranks)

    def scan(self, columns: Sequence[int], wanted: np.ndarray | None = None) -> Iterator[tuple[int, Arrays]]:
        reader, start = pa.ipc.open_file(self._file), 0
        for _, pieces in sorted(self._pieces.items()):
            bucket = pa.Table.from_batches(map(reader.get_batch, pieces))
            ordered = bucket.select(list(columns)).take(np.argsort(bucket.column(bucket.num_columns - 1).to_numpy()))
            for batch in ordered.to_batches(len(ordered) // BUCKET_BATCHES + 1):
                yield start, batch.columns
                start += len(batch)

    def _deal(self, source: Source, ranks: np.ndarray) -> None:
        schema, size, written = self.schema.append(pa.field("", pa.int64())), 0, 0
        with pa.ipc.new_file(pa.PythonFile(self._file, "w"), schema) as writer:
            for start, arrays in source.scan(range(len(self.columns))):
                own = np.array(ranks[start : start + len(arrays[0])])
                kept = np.argsort(own)[np.count_nonzero(own == 0) :]
                batch = pa.record_batch([*arrays, own], schema)
                size = size or BUCKET_BATCHES * max(1, min(BATCH_ROWS, BATCH_BYTES * len(batch) // batch.nbytes))
                buckets, firsts = np.unique(own[kept] // size, return_index=True)
                for bucket, rows in zip(buckets.tolist(), np.split(kept, firsts[1:]), strict=False):
                    writer.write_batch(batch.take(rows))
                    self._pieces[bucket].append(written)
                    written += 1


def _temporary_file() -> IO[bytes]:
    return tempfile.TemporaryFile(dir=temporary_folder())
