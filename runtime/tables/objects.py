"""Python objects become an Arrow array by the rules here.

PyArrow's own inference goes by the first values, and then quietly makes dates of datetimes and bytes of text.
"""

import datetime as dt
import math
from contextlib import suppress
from decimal import Decimal
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from runtime.tables.types import TOO_FINE

# The first match counts: a bool is an int, and a datetime is a date.
KINDS: list[tuple[str, Any]] = [
    ("text", str),
    ("booleans", bool | np.bool_),
    ("durations", dt.timedelta | np.timedelta64),
    ("integers", int | np.integer),
    ("floats", float | np.floating),
    ("decimals", Decimal),
    ("bytes", bytes | bytearray),
    ("timestamps", dt.datetime | np.datetime64),
    ("dates", dt.date),
    ("times", dt.time),
    ("lists", list | tuple | np.ndarray),
    ("dicts", dict),
]
STRUCT_FIELDS = 200
PLAIN_TYPES = {"text": pa.string(), "booleans": pa.bool_(), "bytes": pa.binary(), "dates": pa.date32()}


def to_array(values: list[Any], known: pa.DataType | None) -> pa.Array:
    """Converts the values to an array, which has the `known` type if that holds them exactly."""
    classes = set(map(type, values))
    if classes & {type(pd.NA), type(pd.NaT)}:
        return to_array([None if value is pd.NA or value is pd.NaT else value for value in values], known)
    kinds = {_kind(each) for each in classes - {type(None)}}
    if not kinds:
        return pa.nulls(len(values), known or pa.null())
    if kinds == {"integers", "floats"}:
        return _floats(values, known)
    if kinds == {"integers", "decimals"}:
        return _decimals(values, known)
    if len(kinds) > 1:
        # Among values that are not numbers, NaN is how pandas says “missing”.
        present = [None if isinstance(value, float) and math.isnan(value) else value for value in values]
        if set(map(type, present)) != classes and "floats" in kinds:
            return to_array(present, known)
        raise ValueError(f"it mixes {' and '.join(sorted(kinds))}. Give it one type, for example with .astype(str)")
    (kind,) = kinds
    if kind in PLAIN_TYPES:
        return pa.array(values, PLAIN_TYPES[kind])
    return CONVERTERS[kind](values, known)


def _kind(cls: type) -> str:
    for kind, classes in KINDS:
        if issubclass(cls, classes):
            return kind
    raise ValueError(f"it holds {cls.__name__} objects. Convert them, for example with .astype(str)")


def _integers(values: list[Any], known: pa.DataType | None) -> pa.Array:
    numbers = [None if value is None else int(value) for value in values]
    for kind in (known, pa.int64()):
        if kind and pa.types.is_signed_integer(kind):
            with suppress(pa.ArrowInvalid, OverflowError):
                return pa.array(numbers, kind)
    return _decimals(numbers, known)


def _floats(values: list[Any], known: pa.DataType | None) -> pa.Array:
    if any(isinstance(value, int | np.integer) and float(value) != int(value) for value in values):
        raise ValueError("it mixes floats with integers that a float can't hold exactly")
    array = pa.array([None if value is None else float(value) for value in values], pa.float64())
    if known == pa.float32():
        narrow = array.cast(known)
        if np.array_equal(np.asarray(narrow), np.asarray(array), equal_nan=True):
            return narrow
    return array


def _decimals(values: list[Any], known: pa.DataType | None) -> pa.Array:
    numbers = [value if value is None or isinstance(value, Decimal) else Decimal(int(value)) for value in values]
    if known and pa.types.is_decimal(known):
        with suppress(pa.ArrowInvalid):
            return pa.array(numbers, known)
    return pa.array(numbers)


def _timestamps(values: list[Any], known: pa.DataType | None) -> pa.Array:
    moments = [pd.Timestamp(value) if isinstance(value, np.datetime64) else value for value in values]
    moments = [None if moment is pd.NaT else moment for moment in moments]
    if any(getattr(moment, "nanosecond", 0) for moment in moments):
        raise ValueError(TOO_FINE)
    zoned = {moment.tzinfo is not None for moment in moments if moment is not None}
    if len(zoned) > 1:
        raise ValueError("it mixes timestamps with and without a time zone")
    return pa.array(moments, pa.timestamp("us", "UTC" if True in zoned else None))


def _durations(values: list[Any], known: pa.DataType | None) -> pa.Array:
    spans = [pd.Timedelta(value) if isinstance(value, np.timedelta64) else value for value in values]
    if any(getattr(span, "nanoseconds", 0) for span in spans):
        raise ValueError(TOO_FINE)
    return pa.array(spans, pa.duration("us"), from_pandas=True)


def _times(values: list[Any], known: pa.DataType | None) -> pa.Array:
    if any(value is not None and value.tzinfo for value in values):
        raise ValueError("it holds times of day with a time zone")
    return pa.array(values, pa.time64("us"))


def _lists(values: list[Any], known: pa.DataType | None) -> pa.Array:
    items = [item for value in values if value is not None for item in value]
    if known and pa.types.is_map(known) and all(isinstance(item, tuple) and len(item) == 2 for item in items):
        return _maps(values, items, known)
    elements = to_array(items, known.value_type if known and pa.types.is_list(known) else None)
    return pa.ListArray.from_arrays(_offsets(values), elements, mask=_nulls(values))


def _dicts(values: list[Any], known: pa.DataType | None) -> pa.Array:
    present = [value for value in values if value is not None]
    keys = list(dict.fromkeys(key for value in present for key in value))
    is_map = known is not None and pa.types.is_map(known)
    # Keys that are data and not field names would make a struct of mostly nulls, quadratic in size.
    if is_map or not 0 < len(keys) <= STRUCT_FIELDS or not all(isinstance(key, str) for key in keys):
        return _maps(values, [pair for value in present for pair in value.items()], known if is_map else None)
    types = {field.name: field.type for field in known} if known and pa.types.is_struct(known) else {}
    fields = [to_array([None if value is None else value.get(key) for value in values], types.get(key)) for key in keys]
    return pa.StructArray.from_arrays(fields, keys, mask=_nulls(values))


def _maps(values: list[Any], pairs: list[tuple[Any, Any]], known: pa.MapType | None) -> pa.Array:
    keys = to_array([key for key, _ in pairs], known.key_type if known else pa.string())
    if keys.null_count:
        raise ValueError("it holds a dict with the key None")
    items = to_array([item for _, item in pairs], known.item_type if known else None)
    return pa.MapArray.from_arrays(_offsets(values), keys, items, mask=_nulls(values))


def _offsets(values: list[Any]) -> pa.Array:
    return pa.array(accumulate((0 if value is None else len(value) for value in values), initial=0), pa.int32())


def _nulls(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())


CONVERTERS = {
    "integers": _integers,
    "floats": _floats,
    "decimals": _decimals,
    "timestamps": _timestamps,
    "durations": _durations,
    "times": _times,
    "lists": _lists,
    "dicts": _dicts,
}
