"""A value goes into a database's column exactly or not at all. These rules hold for every database."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.values.text import cut, to_text
from runtime.values.types import is_exact, is_moment, is_number

# A "number" is a 64-bit integer or a double, whichever keeps the value. The database reads a "parsed" type from text.
Family = Literal[
    "boolean", "exact", "float", "number", "text", "parsed", "binary", "date", "timestamp", "time", "interval", "json",
    "array", "unknown",
]  # fmt: skip

CHARACTERS_NAMED = 60
# Any number with this many digits survives a float of that many bits.
SAFE_DIGITS = {32: 6, 64: 15}
_JSON_WORDS = re.compile(r'"(?:[^"\\]|\\.)*"|(-?Infinity|NaN)')


@dataclass(frozen=True)
class Capacity:
    """A capacity says which values a column keeps as they are. The database itself refuses a number out of range."""

    family: Family
    # This counts a text's characters, a binary's bytes, or the bits of a float, also of one within JSON.
    size: int | None = None
    # A number or a second keeps this many digits after the point.
    digits: int | None = None
    # The database fills a value up to `size`.
    is_padded: bool = False
    # A value's text must match the first of these patterns, and must not match the second.
    only: str = ""
    never: str = ""
    element: "Capacity | None" = None


class NoPlace(Exception):
    """Its text shows the value."""


def takes(capacity: Capacity, kind: pa.DataType) -> bool:
    """Text is never taken for a number or a time, which would drop its spelling."""
    types = pa.types
    if types.is_null(kind):
        return True
    match capacity.family:
        case "boolean":
            return bool(types.is_boolean(kind))
        case "exact" | "number":
            return is_number(kind) or types.is_boolean(kind) or types.is_duration(kind)
        case "float":
            return is_number(kind)
        case "text":
            return not types.is_binary(kind)
        case "parsed":
            return bool(types.is_string(kind))
        case "binary":
            return bool(types.is_binary(kind))
        case "date" | "timestamp":
            return is_moment(kind)
        case "time":
            return bool(types.is_time(kind))
        case "interval":
            return bool(types.is_time(kind) or types.is_duration(kind))
        case "json":
            return types.is_string(kind) or (types.is_nested(kind) and not (capacity.size and has_long_decimal(kind)))
        case "array":
            return capacity.element is not None and types.is_list(kind) and takes(capacity.element, kind.value_type)
    return False


def has_long_decimal(kind: pa.DataType) -> bool:
    if pa.types.is_decimal(kind):
        return bool(kind.precision > SAFE_DIGITS[64])
    return any(has_long_decimal(kind.field(at).type) for at in range(kind.num_fields))


def fitted(array: pa.Array, capacity: Capacity) -> pa.Array:
    """Returns booleans, integers, doubles, bytes, texts or lists of those, which the column takes unchanged."""
    kind, family = array.type, capacity.family
    if pa.types.is_null(kind) or family == "boolean":
        return array
    if capacity.element:
        offsets = array.offsets
        elements = fitted(array.values[offsets[0].as_py() : offsets[-1].as_py()], capacity.element)
        return pa.ListArray.from_arrays(pc.subtract(offsets, offsets[0]), elements, mask=array.is_null())
    if family == "binary":
        if capacity.size is not None:
            _refuse(array, (pc.not_equal if capacity.is_padded else pc.greater)(pc.binary_length(array), capacity.size))
        return array
    if family in ("exact", "float", "number"):
        return _numbers(array, capacity)
    texts = _json(array) if pa.types.is_nested(kind) else to_text(array)
    _check_text(texts, capacity)
    if family == "date":
        _refuse(texts, pc.match_substring_regex(texts, " .*[1-9]"))
        return pc.replace_substring(texts, " 00:00:00", "")
    if family == "text" and capacity.size is not None:
        _refuse(texts, pc.greater(pc.utf8_length(texts), capacity.size))
    if capacity.is_padded:
        _refuse(texts, pc.ends_with(texts, " "))
    return texts


def shown(value: pa.Array) -> str:
    """Spells an array's one value for an error."""
    text = cut(to_text(value), CHARACTERS_NAMED)[0].as_py()
    return repr(text) if pa.types.is_string(value.type) else str(text)


def _numbers(array: pa.Array, capacity: Capacity) -> pa.Array:
    if not is_number(array.type):
        array = array.cast(pa.int64())
    is_float = pa.types.is_floating(array.type)
    if capacity.only or capacity.digits is not None or (capacity.never and is_float):
        _check_text(_plain(array), capacity, array)
    if capacity.family == "exact":
        if pa.types.is_integer(array.type):
            return array
        return to_text(array) if capacity.digits is None else _plain(array)
    if is_float:
        if capacity.size == 32:
            _refuse(array, pc.and_(pc.not_equal(array.cast(pa.float32()), array), pc.invert(pc.is_nan(array))))
        return array.cast(pa.float64())
    if capacity.family == "number" and pa.types.is_integer(array.type):
        return array
    texts, bits = _plain(array), capacity.size or 64
    is_long, longs = np.zeros(len(array), np.int8), np.zeros(len(array), np.int64)
    for at in pc.indices_nonzero(pc.greater(pc.binary_length(texts), SAFE_DIGITS[bits])).to_pylist():
        text = texts[at].as_py()
        if capacity.family == "number" and "." not in text and -(2**63) <= int(text) < 2**63:
            is_long[at], longs[at] = 1, int(text)
        elif not _survives(text, bits):
            raise NoPlace(shown(array[at : at + 1]))
    doubles = texts.cast(pa.float64())
    return pa.UnionArray.from_sparse(pa.array(is_long), [doubles, pa.array(longs)]) if is_long.any() else doubles


def _survives(text: str, bits: int) -> bool:
    """A fraction survives if it reads back with the same digits, as 0.1 does."""
    stored = np.float32(text) if bits == 32 else np.float64(text)
    return Decimal(text) in (Decimal(float(stored)), Decimal(str(stored)) if "." in text else None)


def _plain(numbers: pa.Array) -> pa.Array:
    """Spells numbers with no exponent, and no zeros at the end of a fraction."""
    texts = to_text(numbers)
    if not is_exact(numbers.type) and (far := pc.match_substring(texts, "e").fill_null(False)).true_count:
        written = [f"{Decimal(text):f}" for text in texts.filter(far).to_pylist()]
        texts = pc.replace_with_mask(texts, far, pa.array(written))
    return pc.if_else(pc.match_substring(texts, "."), pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), "."), texts)


def _json(array: pa.Array) -> pa.Array:
    """JSON has no NaN or infinity, so these become strings, as in Spark's to_json."""
    texts = to_text(array)
    if not (odd := pc.match_substring_regex(texts, "NaN|Infinity").fill_null(False)).true_count:
        return texts
    written = [
        _JSON_WORDS.sub(lambda word: f'"{word[1]}"' if word[1] else word[0], text)
        for text in texts.filter(odd).to_pylist()
    ]
    return pc.replace_with_mask(texts, odd, pa.array(written))


def _check_text(texts: pa.Array, capacity: Capacity, values: pa.Array | None = None) -> None:
    values = texts if values is None else values
    if capacity.only:
        _refuse(values, pc.invert(pc.match_substring_regex(texts, capacity.only)))
    if capacity.never:
        _refuse(values, pc.match_substring_regex(texts, capacity.never))
    if capacity.digits is not None:
        # PostgreSQL's numeric(5,-2) rounds to hundreds.
        whole = rf"\.|[1-9]\d{{0,{-capacity.digits - 1}}}$"
        beyond = rf"\.\d{{{capacity.digits}}}\d*[1-9]" if capacity.digits >= 0 else whole
        _refuse(values, pc.match_substring_regex(texts, beyond))


def _refuse(values: pa.Array, unfit: pa.Array) -> None:
    if unfit.true_count:
        raise NoPlace(shown(values.filter(unfit)[:1]))
