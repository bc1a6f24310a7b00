"""SQLite lets any column hold any value. These functions say what each means in a type, or raise `Misfit`."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Context, Decimal
from functools import partial
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from runtime.values.types import INSTANT, is_moment

Stored = int | float | str | bytes

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# This context has room for every decimal, where the default would round to 28 digits.
EXACT = Context(prec=400)
# SQLite keeps 15 digits of a number. What lies beyond is the noise of binary fractions, as in 0.1 + 0.2.
_KEPT_DIGITS = 15
_TRUTHS = {0: False, 1: True, "0": False, "1": True, "f": False, "t": True, "false": False, "true": True}
_MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)(?:(?<=\.\d{6})0+)?"
    r" ?(?:(Z|[+-]\d\d(?::?\d\d)?)(?: [A-Z]{3,5})?|UTC)?)?",
    re.ASCII,
)
_JULIAN_EPOCH = 2440587.5
_STORED_AS = {pa.int64(): int, pa.float64(): float, pa.string(): str, pa.binary(): bytes}


class Misfit(Exception):
    def __init__(self, value: Stored) -> None:
        self.value = value


def reader(kind: pa.DataType) -> Callable[[Stored], Any]:
    if pa.types.is_decimal(kind):
        return partial(_decimal, Decimal(1).scaleb(-kind.scale), 10 ** (kind.precision - kind.scale), noisy_below(kind))
    return _READERS[kind]


def noisy_below(kind: pa.Decimal128Type) -> float:
    """A smaller number has a digit to spare beyond the type's scale, so its noise can be told from its value."""
    return float(10.0 ** (_KEPT_DIGITS - 1 - kind.scale))


def converted(values: Sequence[Stored | None], kind: pa.DataType) -> pa.Array:
    """Arrow takes a column at once if it is in the usual form. Any other goes value by value."""
    classes = set(map(type, values)) - {NoneType}
    with suppress(pa.ArrowInvalid, UnicodeError):
        if classes <= {_STORED_AS.get(kind)}:
            return pa.array(values, kind)
        if is_moment(kind) and classes == {str}:
            return _moments(pa.array(values, pa.string()), kind)
        if pa.types.is_decimal(kind) and classes <= {int, float}:
            return _decimals(pa.array(values, pa.float64()), kind)
    read = reader(kind)
    return pa.array([None if value is None else read(value) for value in values], kind)


def _moments(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    # Arrow also takes the year 0 and an hour with no minutes, and its offsets can lead out of the calendar.
    usual = r"^[1-8]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?$"
    if not pc.all(pc.match_substring_regex(texts, usual)).as_py():
        raise pa.ArrowInvalid
    if kind == INSTANT and not re.search(r"Z|[+-]\d\d:\d\d$", texts.drop_null()[0].as_py()):
        texts = texts.cast(pa.timestamp("us"))
    return texts.cast(kind)


def _decimals(numbers: pa.Array, kind: pa.Decimal128Type) -> pa.Array:
    # Arrow prints a double's shortest digits, and parses them exactly.
    if pc.max(pc.abs(numbers)).as_py() >= min(2**53, 10 ** (kind.precision - kind.scale)):
        raise pa.ArrowInvalid
    texts = numbers.cast(pa.string())
    if pc.any(pc.match_substring(texts, "e-")).as_py():
        raise pa.ArrowInvalid
    return texts.cast(kind)


def _integer(value: Stored) -> int:
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer() and abs(value) < 2**63):
        return int(value)
    raise Misfit(value)


def _double(value: Stored) -> float:
    if isinstance(value, int | float) and float(value) == value:
        return float(value)
    raise Misfit(value)


def _text(value: Stored) -> str:
    if isinstance(value, str):
        with suppress(UnicodeError):
            return value.encode().decode()
    raise Misfit(value)


def _binary(value: Stored) -> bytes:
    if isinstance(value, int | float):
        raise Misfit(value)
    return value.encode(errors="surrogateescape") if isinstance(value, str) else value


def _boolean(value: Stored) -> bool:
    if (truth := _TRUTHS.get(value.lower() if isinstance(value, str) else value)) is None:
        raise Misfit(value)
    return truth


def _decimal(unit: Decimal, limit: int, noisy: float, value: Stored) -> Decimal:
    if isinstance(value, int | float) and math.isfinite(value):
        number = Decimal(f"{value:.{_KEPT_DIGITS}g}" if abs(value) < noisy else repr(value))
        if -limit < number < limit and (fitted := number.quantize(unit, context=EXACT)) == number:
            return fitted
    raise Misfit(value)


def _instant(value: Stored) -> datetime:
    """As in SQLite's own functions, a time with no zone is in UTC."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, str) and (parts := _MOMENT.fullmatch(value)):
            return datetime.fromisoformat(f"{parts[1]}T{parts[2] or '00:00'}{parts[3] or 'Z'}").astimezone(UTC)
        # A number counts only in a range where it can't be meant otherwise, as 2024 or 20240131 would be.
        if isinstance(value, int | float):
            if 2e6 <= value < 3e6:
                return EPOCH + timedelta(milliseconds=round((value - _JULIAN_EPOCH) * 86_400_000))
            if 1e8 <= value < 1e10:
                return EPOCH + timedelta(seconds=value)
            if 3e11 <= value < 1e13:
                return EPOCH + timedelta(milliseconds=value)
    raise Misfit(value)


def _date(value: Stored) -> date:
    if (instant := _instant(value)).time() != time():
        raise Misfit(value)
    return instant.date()


_READERS: dict[pa.DataType, Callable[[Stored], Any]] = {
    pa.int64(): _integer,
    pa.float64(): _double,
    pa.string(): _text,
    pa.binary(): _binary,
    pa.bool_(): _boolean,
    pa.date32(): _date,
    INSTANT: _instant,
}
