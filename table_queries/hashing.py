"""The content hash covers a table's schema and values in stored order, however they are split or encoded."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from table_queries.collations import collations_of
from table_queries.source import BATCH_ROWS, Source

MAX_THREADS = min(4, os.cpu_count() or 1)
SHARES_PER_THREAD = 4


def content_hash(source: Source) -> str:
    """A job's children wait for the hash, so the columns of a long table are shared among threads."""
    columns = [_Digest(kind) for kind in source.schema.types]
    if source.row_count > BATCH_ROWS:
        # Columns differ in cost, so a thread that is done with its share takes another.
        count = min(MAX_THREADS * SHARES_PER_THREAD, len(columns))
        with ThreadPoolExecutor(MAX_THREADS) as pool:
            list(
                pool.map(partial(_read_into, columns, source), (range(at, len(columns), count) for at in range(count)))
            )
    elif columns:
        _read_into(columns, source, range(len(columns)))
    summary = [source.columns, source.row_count, [column.summary() for column in columns]]
    # Collations change what a query makes of the same values. A table without any keeps its earlier hash.
    if any(collations := [collations_of(field) for field in source.schema]):
        summary.append(collations)
    return hashlib.sha256(json.dumps(summary).encode()).hexdigest()


def _read_into(columns: list["_Digest"], source: Source, share: range) -> None:
    for _, arrays in source.scan(share):
        for at, array in zip(share, arrays, strict=True):
            array.validate(full=True)
            columns[at].update(array)


class _Digest:
    """Null positions, lengths and values each go to a stream of their own, so batch boundaries leave no trace."""

    def __init__(self, kind: pa.DataType) -> None:
        self.count = 0
        self.nulls, self.lengths, self.values = hashlib.sha256(), hashlib.sha256(), hashlib.sha256()
        self.children = [_Digest(kind.field(at).type) for at in range(kind.num_fields)]

    def summary(self) -> list[object]:
        streams = [stream.hexdigest() for stream in (self.nulls, self.lengths, self.values)]
        return [self.count, streams, [child.summary() for child in self.children]]

    def update(self, array: pa.Array) -> None:
        start, self.count = self.count, self.count + len(array)
        if array.null_count:
            self.nulls.update((np.flatnonzero(array.is_null().to_numpy(zero_copy_only=False)) + start).data)
            array = array.drop_null()
        if len(array):
            self._update_present(array)

    def _update_present(self, array: pa.Array) -> None:
        kind = array.type
        if pa.types.is_struct(kind):
            for child, field in zip(self.children, array.flatten(), strict=True):
                child.update(field)
        elif self.children:
            self.children[0].update(array.values[self._update_lengths(array)])
        elif kind in (pa.string(), pa.binary()):
            span = self._update_lengths(array)
            self.values.update(memoryview(array.buffers()[2] or b"")[span])
        elif pa.types.is_boolean(kind):
            self.values.update(array.to_numpy(zero_copy_only=False))
        else:
            if pa.types.is_floating(kind):
                # NaN has many bit patterns.
                array = pc.if_else(pc.is_nan(array), pa.scalar(float("nan"), kind), array)
            self.values.update(array.buffers()[1].slice(array.offset * kind.byte_width, len(array) * kind.byte_width))

    def _update_lengths(self, array: pa.Array) -> slice:
        offsets = np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, array.offset * 4)
        self.lengths.update(np.diff(offsets).data)
        return slice(int(offsets[0]), int(offsets[-1]))
