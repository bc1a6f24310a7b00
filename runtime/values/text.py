"""Values travel as exact text. JSON numbers would lose longs, decimals and NaN on the way to the browser."""

import json
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.values.types import is_moment, is_number

CUT_MARK = "…"
# These lengths of time are in microseconds.
SECOND = 10**6
DAY = 86_400 * SECOND
# NumPy takes the earliest timestamp for a missing one.
_EARLIEST = "-290308-12-21 19:59:05.224192"


def to_text(array: pa.Array) -> pa.Array:
    """Returns a canonical array as strings. Nulls stay null."""
    kind = array.type
    if pa.types.is_nested(kind):
        return _nested(array)
    if pa.types.is_floating(kind):
        return _floats(array)
    if pa.types.is_decimal(kind):
        return _decimals(array)
    if pa.types.is_binary(kind):
        return _each(array, lambda value: "0x" + value.hex())
    if pa.types.is_duration(kind):
        return _each(array.cast(pa.int64()), _interval)
    if is_moment(kind) or pa.types.is_time(kind):
        return pc.replace_substring(_moments(array), ".000000", "")
    return array.cast(pa.string())


def cut(texts: pa.Array, length: int) -> pa.Array:
    """Texts longer than `length` end in the mark, which makes them one character longer than any whole text."""
    too_long = pc.greater(pc.utf8_length(texts), length)
    return pc.if_else(too_long, join(pc.utf8_slice_codeunits(texts, 0, length), CUT_MARK), texts)


def join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _each(array: pa.Array, render: Callable[[Any], str]) -> pa.Array:
    return pa.array([None if value is None else render(value) for value in array.to_pylist()], pa.string())


def _floats(array: pa.Array) -> pa.Array:
    texts = array.cast(pa.string())
    texts = pc.if_else(pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-")), join(texts, ".0"), texts)
    if pc.all(pc.is_finite(array), min_count=0).as_py():
        return texts
    return pc.if_else(pc.is_nan(array), "NaN", pc.replace_substring(texts, "inf", "Infinity"))


def _decimals(array: pa.Array) -> pa.Array:
    # Arrow's own cast writes small values with an exponent.
    scale = array.type.scale
    unscaled = array.view(pa.decimal128(array.type.precision, 0)).cast(pa.string())
    if not scale:
        return unscaled
    digits = pc.ascii_lpad(pc.ascii_ltrim(unscaled, "-"), scale + 1, "0")
    sign = pc.if_else(pc.starts_with(unscaled, "-"), "-", "")
    return join(sign, pc.binary_replace_slice(digits, -scale, -scale, "."))


def _moments(array: pa.Array) -> pa.Array:
    in_utc = array.view(pa.timestamp("us")) if pa.types.is_timestamp(array.type) else array
    texts = in_utc.cast(pa.string())
    # Arrow gives up past the year 32767, and Spark does not.
    far = pc.starts_with(texts, "<").fill_null(False)
    if not far.true_count:
        return texts
    written = np.datetime_as_string(in_utc.filter(far).to_numpy(zero_copy_only=False)).tolist()
    written = [_EARLIEST if text == "NaT" else text.replace("T", " ") for text in written]
    return pc.replace_with_mask(texts, far, pa.array(written))


def _interval(microseconds: int) -> str:
    days, rest = divmod(abs(microseconds), DAY)
    return f"{'-' if microseconds < 0 else ''}{days} {(datetime.min + timedelta(microseconds=rest)).time()}"


def _nested(array: pa.Array) -> pa.Array:
    if pa.types.is_struct(array.type):
        names = [json.dumps(field.name, ensure_ascii=False) + ": " for field in array.type]
        members = [join(name, _member(values)) for name, values in zip(names, array.flatten(), strict=True)]
        texts = join("{", pc.binary_join_element_wise(*members, ", ") if members else "", "}")
    else:
        offsets = array.offsets
        values = array.values[offsets[0].as_py() : offsets[-1].as_py()]
        if pa.types.is_map(array.type):
            keys, items = values.flatten()
            brackets, members = "{}", join(_quoted(to_text(keys)), ": ", _member(items))
        else:
            brackets, members = "[]", _member(values)
        lists = pa.ListArray.from_arrays(pc.subtract(offsets, offsets[0]), members)
        texts = join(brackets[0], pc.binary_join(lists, ", "), brackets[1])
    return pc.if_else(array.is_valid(), texts, None)


def _member(array: pa.Array) -> pa.Array:
    bare = is_number(array.type) or pa.types.is_boolean(array.type) or pa.types.is_nested(array.type)
    return (to_text(array) if bare else _quoted(to_text(array))).fill_null("null")


def _quoted(texts: pa.Array) -> pa.Array:
    return _each(texts, json.JSONEncoder(ensure_ascii=False).encode)
