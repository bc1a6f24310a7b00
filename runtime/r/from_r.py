"""The files that tables.R writes are converted to Arrow exactly, or refused."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.processes.wire import Message
from runtime.r.input_columns import InputColumns
from runtime.r.to_r import DOUBLE_DIGITS, MICROSECONDS, as_doubles, is_whole
from runtime.tables.types import CONVERSION_ERRORS, EXACT, for_spark, magnitude, unusable_column

STORED_AS = {"logical": np.int32, "integer": np.int32, "integer64": np.int64}
# Within this many seconds of 1970, a double tells all microseconds apart.
EXACT_SECONDS = 2**33
ROUNDED = (
    "its whole numbers went past 2^53 as doubles, and have lost digits. Compute them in SQL. "
    "If you want doubles, give the column a new name and call as.numeric() on its inputs"
)


def read_table(description: Message, folder: Path, inputs: InputColumns) -> pa.Table:
    arrays = []
    for column in description["columns"]:
        try:
            arrays.append(_column(column, folder, inputs))
        except CONVERSION_ERRORS as error:
            raise unusable_column(column["name"], error) from None
    return for_spark(pa.table(arrays, names=[column["name"] for column in description["columns"]]))


def _column(column: Message, folder: Path, inputs: InputColumns) -> pa.Array:
    as_r_has_it = cache(partial(_read, column, folder, []))
    return _read(column, folder, inputs.behind(column["name"], column["origin"], as_r_has_it))


def _read(column: Message, folder: Path, before: Sequence[pa.ChunkedArray]) -> pa.Array:
    """Reads one column. `before` lists the input columns that it comes from, which all have one type."""
    file, kind = folder / column["file"], column["kind"]
    missing = np.fromfile(f"{file}.missing", np.bool_)
    # A bare NA is logical and a NULL needs a list, whatever they stand for.
    if kind in ("logical", "list") and before and missing.all():
        return pa.nulls(len(missing), before[0].type)
    if kind in ("list", "raw"):
        offsets = np.concatenate([[0], np.fromfile(file, np.int32).cumsum()])
        if kind == "raw":
            return _bytes(np.fromfile(f"{file}-bytes", np.uint8), offsets, missing)
        items_before = [pc.list_flatten(each) if pa.types.is_list(each.type) else each for each in before]
        items = _read(column["items"], folder, items_before)
        return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), items, mask=pa.array(missing))
    if kind == "digits":
        return _whole_numbers(_texts(np.fromfile(file, np.uint8), missing), before[0].type if before else None)
    if kind == "character":
        return _as_before(_texts(np.fromfile(file, np.uint8), missing), before)
    values = np.fromfile(file, STORED_AS.get(kind, np.float64))
    values[missing] = 0
    if kind == "logical":
        return pa.array(values != 0, mask=missing)
    if kind in ("date", "timestamp", "duration"):
        return _times(kind, values, missing, before)
    return _as_before(pa.array(values, mask=missing), before)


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


def _times(kind: str, values: Any, missing: Any, before: Sequence[pa.ChunkedArray]) -> pa.Array:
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
    if not before or before[0].type.id != times.type.id:
        return times
    times = times.cast(before[0].type)
    if (np.abs(values) < EXACT_SECONDS).all():
        return times
    return pc.coalesce(_originals(pa.array(values, mask=missing), before), times)


def _originals(doubles: pa.Array, before: Sequence[pa.ChunkedArray]) -> pa.Array:
    """Returns the values that became these doubles on the way in, with null for those that R made."""
    distinct = [pa.chunked_array([column.drop_null().unique()]) for column in before]
    images = pa.chunked_array([chunk for column in distinct for chunk in as_doubles(column).chunks], pa.float64())
    values = pa.chunked_array([column.chunk(0) for column in distinct])
    pairs = pa.table([images, values], ["image", "value"]).filter(pc.is_in(images, doubles))
    if pairs.group_by(pairs.column_names).aggregate([]).num_rows > len(pairs["image"].unique()):
        raise ValueError("it held values that R can't tell apart. Round them in a parent node")
    return values.take(pc.index_in(doubles, images.combine_chunks())).combine_chunks()


def _whole_numbers(digits: pa.Array, kind: pa.DataType | None) -> pa.Array:
    """Casts digits to a whole-number type that loses none of them, whatever type the code suggested."""
    for each in (kind, pa.int64()):
        if each and is_whole(each):
            with suppress(pa.ArrowInvalid):
                return digits.cast(each)
    return digits.cast(pa.decimal128(38, 0))


def _as_before(array: pa.Array, before: Sequence[pa.ChunkedArray]) -> pa.Array:
    """Gives the array the type of the columns that it comes from, if that holds it exactly."""
    if not before:
        return array
    kind, types = before[0].type, pa.types
    is_double = types.is_floating(array.type)
    if is_whole(kind) and is_double and EXACT < magnitude(array) < math.inf:
        raise ValueError(ROUNDED)
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if types.is_large_string(array.type):
            return _times_of_day(array, before) if types.is_time(kind) else array
        if types.is_decimal(kind):
            if is_double and kind.precision > DOUBLE_DIGITS and kind.scale:
                originals = _originals(array, before)
                return pc.coalesce(originals, pc.if_else(originals.is_null(), array, None).cast(pa.string()).cast(kind))
            return array.cast(pa.string()).cast(kind)
        if types.is_integer(kind):
            return array.cast(kind)
        if types.is_float32(kind) and is_double:
            narrow = array.cast(kind)
            if np.array_equal(np.asarray(narrow), np.asarray(array), equal_nan=True):
                return narrow
    return array


def _times_of_day(texts: pa.Array, before: Sequence[pa.ChunkedArray]) -> pa.Array:
    """Turns texts back into times of day, but only if all crossed as such and the code made no others."""
    times = pa.concat_arrays([column.combine_chunks() for column in before])
    originals = times.take(pc.index_in(texts, times.cast(texts.type)))
    return originals if originals.null_count == texts.null_count else texts
