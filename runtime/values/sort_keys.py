"""Sort keys stand in for values, so that Arrow and DuckDB sort and group them as Spark would."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.values.collations import Collations, collation_keys, collations_of
from runtime.values.types import INSTANT, is_moment, is_number

# In this order, a shorter array comes before a longer one, and a null before any value.
_END, _NULL, _PRESENT = b"\0", b"\1", b"\2"


def sort_keys(array: pa.Array, field: pa.Field) -> pa.Array:
    """Null stays null. There is one zero and one NaN."""
    return _keys(array, collations_of(field), "")


def is_its_own_key(field: pa.Field) -> bool:
    """Says whether a key has the same text as its value."""
    plain = field.type in (pa.string(), pa.binary(), pa.bool_()) and not collations_of(field)
    return plain or is_number(field.type) or is_moment(field.type)


def _keys(array: pa.Array, collations: Collations, path: str) -> pa.Array:
    kind = array.type
    if pa.types.is_nested(kind):
        return pc.if_else(array.is_valid(), _nested(array, collations, path), None)
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(array), pa.scalar(np.nan, kind), pc.add(array, pa.scalar(0, kind)))
    if kind == INSTANT:
        return array.view(pa.timestamp("us"))
    if pa.types.is_duration(kind) or pa.types.is_time(kind):
        return array.view(pa.int64())
    if kind == pa.string() and path in collations:
        return collation_keys(array, collations[path])
    return array.cast(pa.string()) if pa.types.is_null(kind) else array


def _nested(array: pa.Array, collations: Collations, path: str) -> pa.Array:
    """Returns bytes that compare member by member."""
    if pa.types.is_struct(array.type):
        members = [_member(values, collations, f"{path}/{at}") for at, values in enumerate(array.flatten())]
        return _join(pa.repeat(b"", len(array)), *members)
    offsets = array.offsets.to_numpy()
    members = _member(array.values[offsets[0] : offsets[-1]], collations, f"{path}/0")
    if pa.types.is_map(array.type):
        # The order of a map's entries does not count.
        entries = pa.table({"row": np.repeat(np.arange(len(array)), np.diff(offsets)), "entry": members})
        members = members.take(pc.sort_indices(entries, [("row", "ascending"), ("entry", "ascending")]))
    return _join(pc.binary_join(pa.ListArray.from_arrays(offsets - offsets[0], members), b""), _END)


def _member(array: pa.Array, collations: Collations, path: str) -> pa.Array:
    keys = _keys(array, collations, path)
    if keys.type in (pa.string(), pa.binary()) and not pa.types.is_nested(array.type):
        keys = _join(pc.replace_substring(keys.cast(pa.binary()), b"\0", b"\0\1"), b"\0\0")
    elif not pa.types.is_nested(array.type):
        keys = _fixed(keys.cast(pa.int8()) if keys.type == pa.bool_() else keys)
    return pc.if_else(array.is_valid(), _join(_PRESENT, keys), _NULL)


def _fixed(keys: pa.Array) -> pa.Array:
    """Returns bytes with the highest first and the sign turned, so that negative numbers come first."""
    width = keys.type.byte_width
    stored = np.frombuffer(keys.buffers()[1] or b"", np.uint8, len(keys) * width, keys.offset * width)
    rows = stored.reshape(-1, width)[:, ::-1].copy()
    if pa.types.is_floating(keys.type):
        negative = rows[:, 0] >= 0x80
        rows[negative] = ~rows[negative]
        rows[negative, 0] ^= 0x80
    rows[:, 0] ^= 0x80
    return pa.Array.from_buffers(pa.binary(width), len(keys), [None, pa.py_buffer(rows)]).cast(pa.binary())


def _join(*parts: pa.Array | bytes) -> pa.Array:
    return pc.binary_join_element_wise(*parts, b"")
