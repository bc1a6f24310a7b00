"""The content hash covers a table's schema and values in stored order, however they are split or encoded."""

import hashlib
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.values.collations import collations_of
from runtime.values.parquet import BATCH_ROWS
from runtime.values.types import Column
from table_queries.sha256 import Sha256, pack, unpack
from table_queries.source import Source

MAX_THREADS = min(4, os.cpu_count() or 1)
SHARES_PER_THREAD = 4


def content_hash(source: Source, rows: int | None = None) -> str:
    """With `rows`, returns the hash of only that many of the first rows."""
    running = TableHash(source.schema, source.columns)
    running.add(source, rows)
    return running.hexdigest()


class TableHash:
    """This is the content hash of the rows so far. Saved and resumed, it spares an append the earlier rows."""

    def __init__(self, schema: pa.Schema, columns: list[Column]) -> None:
        self.schema, self.columns, self.row_count = schema, columns, 0
        self._digests = [_Digest(kind) for kind in schema.types]

    @classmethod
    def resume(cls, saved: str, columns: list[Column]) -> Self | None:
        if (state := unpack(saved)) is None:
            return None
        resumed = cls(pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(state["schema"]))), columns)
        resumed.row_count = state["rows"]
        for digest, own in zip(resumed._digests, state["columns"], strict=True):
            digest.resume(own)
        return resumed

    def saved(self) -> str:
        columns = [digest.summary(Sha256.saved) for digest in self._digests]
        return pack({"schema": self.schema.serialize().to_pybytes().hex(), "rows": self.row_count, "columns": columns})

    def add(self, source: Source, rows: int | None = None) -> None:
        """A job's children wait for the hash, so the columns of a long table are shared among threads."""
        digests, rows = self._digests, source.row_count if rows is None else rows
        if rows > BATCH_ROWS:
            # Columns differ in cost, so a thread that is done with its share takes another.
            count = min(MAX_THREADS * SHARES_PER_THREAD, len(digests))
            shares = (range(at, len(digests), count) for at in range(count))
            with ThreadPoolExecutor(MAX_THREADS) as pool:
                list(pool.map(partial(_read_into, digests, source, rows), shares))
        elif digests:
            _read_into(digests, source, rows, range(len(digests)))
        self.row_count += rows

    def hexdigest(self) -> str:
        summary = [self.columns, self.row_count, [digest.summary(Sha256.hexdigest) for digest in self._digests]]
        # Collations change what a query makes of the same values. A table without any keeps its earlier hash.
        if any(collations := [collations_of(field) for field in self.schema]):
            summary.append(collations)
        return hashlib.sha256(json.dumps(summary).encode()).hexdigest()


def _read_into(columns: list["_Digest"], source: Source, rows: int, share: range) -> None:
    for start, arrays in source.scan(share):
        if start >= rows:
            return
        for at, array in zip(share, arrays, strict=True):
            array.validate(full=True)
            columns[at].update(array.slice(0, rows - start))


class _Digest:
    """Null positions, lengths and values each go to a stream of their own, so batch boundaries leave no trace."""

    def __init__(self, kind: pa.DataType) -> None:
        self.count = 0
        self.nulls, self.lengths, self.values = Sha256(), Sha256(), Sha256()
        self.children = [_Digest(kind.field(at).type) for at in range(kind.num_fields)]

    def summary(self, show: Callable[[Sha256], str]) -> list[Any]:
        streams = [show(stream) for stream in (self.nulls, self.lengths, self.values)]
        return [self.count, streams, [child.summary(show) for child in self.children]]

    def resume(self, summary: list[Any]) -> None:
        self.count, streams, children = summary
        self.nulls, self.lengths, self.values = map(Sha256, streams)
        for child, own in zip(self.children, children, strict=True):
            child.resume(own)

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
