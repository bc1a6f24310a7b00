"""A hash of a table's schema and values in stored order, however they are split into files or encoded."""

import hashlib
import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.tables.source import Source


def content_hash(source: Source) -> str:
    columns = [_Digest(kind) for kind in source.schema.types]
    for arrays in source.batches():
        for column, array in zip(columns, arrays, strict=True):
            array.validate(full=True)
            column.update(array)
    summary = [source.columns, source.row_count, [column.summary() for column in columns]]
    return hashlib.sha256(json.dumps(summary).encode()).hexdigest()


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
