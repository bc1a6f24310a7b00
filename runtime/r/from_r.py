"""The files that tables.R writes, to Arrow: exactly, or not at all."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.r.to_r import DOUBLE_DIGITS, EXACT, MICROSECONDS, as_doubles, crosses_as_text
from runtime.tables.types import CONVERSION_ERRORS, for_spark, unusable_column
from runtime.wire import Message

STORED_AS = {"logical": np.int32, "integer": np.int32, "integer64": np.int64}
NA_INTEGER64 = -(2**63)
# Within this many seconds of 1970, a double tells all microseconds apart.
EXACT_SECONDS = 2**33


def read_table(description: Message, folder: Path, known: Mapping[str, pa.ChunkedArray]) -> pa.Table:
    """`known` has the columns that went in. One of the same name takes their type, if that holds it exactly."""
    arrays = []
    for column in description["columns"]:
        try:
            arrays.append(_read(column, folder, known.get(column["name"])))
        except CONVERSION_ERRORS as error:
            raise unusable_column(column["name"], error) from None
    return for_spark(pa.table(arrays, names=[column["name"] for column in description["columns"]]))


def _read(column: Message, folder: Path, before: pa.ChunkedArray | None) -> pa.Array:
    file, kind = folder / column["file"], column["kind"]
    missing = np.fromfile(f"{file}.missing", np.bool_)
    # A bare NA is logical and a NULL needs a list, whatever they stand for.
    if kind in ("logical", "list") and before is not None and missing.all():
        return pa.nulls(len(missing), before.type)
    if kind in ("list", "raw"):
        offsets = np.concatenate([[0], np.fromfile(file, np.int32).cumsum()])
        if kind == "raw":
            return _bytes(np.fromfile(f"{file}-bytes", np.uint8), offsets, missing)
        items_before = pc.list_flatten(before) if before is not None and pa.types.is_list(before.type) else None
        items = _read(column["items"], folder, items_before)
        return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), items, mask=pa.array(missing))
    if kind == "character":
        return _as_before(_texts(np.fromfile(file, np.uint8), missing), before)
    values = np.fromfile(file, STORED_AS.get(kind, np.float64))
    values[missing] = 0
    if kind == "logical":
        return pa.array(values != 0, mask=missing)
    if kind in ("date", "timestamp", "duration"):
        return _times(kind, values, missing, before)
    if kind == "double" and before is not None and _are_stripped_ids(values[~missing], before):
        values, missing = values.view(np.int64), missing | (values.view(np.int64) == NA_INTEGER64)
    return _as_before(pa.array(values, mask=missing), before)


def _are_stripped_ids(values: Any, before: pa.ChunkedArray) -> bool:
    """Functions such as ifelse() drop the class integer64, and leave its bits to be misread as doubles."""
    if before.type != pa.int64() or not values.any():
        return False
    ids = before.drop_null().to_numpy()
    return bool((np.abs(ids) > EXACT).any() and np.isin(values.view(np.int64), np.append(ids, NA_INTEGER64)).all())


def _bytes(data: Any, offsets: Any, missing: Any) -> pa.Array:
    present = pa.array(~missing).buffers()[1]
    return pa.Array.from_buffers(pa.large_binary(), len(missing), [present, *map(pa.py_buffer, (offsets, data))])


def _texts(data: Any, missing: Any) -> pa.Array:
    ends = np.flatnonzero(data == 0)
    offsets = np.concatenate([[0], ends - np.arange(len(ends))])
    try:
        return _bytes(data[data != 0], offsets, missing).cast(pa.large_string())
    except pa.ArrowInvalid:
        raise ValueError("its text is not valid UTF-8. Convert it with iconv()") from None


def _times(kind: str, values: Any, missing: Any, before: pa.ChunkedArray | None) -> pa.Array:
    if not np.isfinite(values).all():
        raise ValueError("it holds an infinite date or time, as min() and max() give for no values. Make that NA")
    whole = np.floor(values)
    if kind == "date":
        return pa.array(whole, mask=missing).cast(pa.int32()).cast(pa.date32())
    part = pa.array(np.rint((values - whole) * MICROSECONDS).astype(np.int64))
    microseconds = pc.add_checked(
        pc.multiply_checked(pa.array(whole, mask=missing).cast(pa.int64()), MICROSECONDS), part
    )
    times = microseconds.cast(pa.duration("us") if kind == "duration" else pa.timestamp("us", "UTC"))
    if before is None or before.type.id != times.type.id:
        return times
    times = times.cast(before.type)
    if (np.abs(values) < EXACT_SECONDS).all():
        return times
    return pc.coalesce(_originals(pa.array(values, mask=missing), before), times)


def _originals(doubles: pa.Array, before: pa.ChunkedArray) -> pa.Array:
    """The values that became these doubles on the way in, with null for those that R made."""
    distinct = pa.chunked_array([before.drop_null().unique()])
    images = as_doubles(distinct).combine_chunks()
    if len(images.unique()) < len(images):
        raise ValueError("it held values that R can't tell apart. Round them in a parent node")
    return distinct.take(pc.index_in(doubles, images)).combine_chunks()


def _as_before(array: pa.Array, before: pa.ChunkedArray | None) -> pa.Array:
    if before is None:
        return array
    kind, types = before.type, pa.types
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if types.is_large_string(array.type):
            return _text_as_before(array, before)
        if types.is_decimal(kind):
            if types.is_floating(array.type) and kind.precision > DOUBLE_DIGITS and kind.scale:
                with suppress(ValueError):
                    if (originals := _originals(array, before)).null_count == array.null_count:
                        return originals
            return array.cast(pa.string()).cast(kind)
        if types.is_integer(kind) and (types.is_integer(array.type) or (pc.max(pc.abs(array)).as_py() or 0) <= EXACT):
            return array.cast(kind)
        if types.is_float32(kind) and types.is_floating(array.type):
            narrow = array.cast(kind)
            if np.array_equal(np.asarray(narrow), np.asarray(array), equal_nan=True):
                return narrow
    return array


def _text_as_before(texts: pa.Array, before: pa.ChunkedArray) -> pa.Array:
    """Only what had to cross as text goes back, and not what the code made into text."""
    if not crosses_as_text(before):
        return texts
    originals = before.take(pc.index_in(texts, before.cast(texts.type).combine_chunks())).combine_chunks()
    return originals if originals.null_count == texts.null_count else texts
