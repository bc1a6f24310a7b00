"""These rules say how typed text becomes a value of a column's type, and how values compare.

Values compare as in Spark. Null passes no comparison, NaN is the largest number, -0.0 is 0.0, text follows its
collation, and arrays and structs go member by member. Typed text is more than a literal in Spark: a number is read
in the column's type, so that 0.1 finds the float that shows as 0.1, and a date stands for its whole day.
"""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.refusal import Refused
from runtime.values.collations import collations_of
from runtime.values.sort_keys import sort_keys
from runtime.values.text import DAY, SECOND, to_text
from runtime.values.types import INSTANT, MAX_DECIMAL_DIGITS, is_exact, is_moment, is_number, spark_name

Operator = Literal["eq", "ne", "lt", "le", "gt", "ge"]
# A test says whether each value passes. A null may give null or false.
Test = Callable[[pa.Array], pa.Array]

_COMPARISONS = {"eq": pc.equal, "lt": pc.less, "le": pc.less_equal, "gt": pc.greater, "ge": pc.greater_equal}
_MIRRORED: dict[Operator, Operator] = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,4})?|inf|infinity|nan)", re.I | re.A)
_CLOCK = r"(?P<hour>[01]?\d|2[0-3])(:(?P<minute>[0-5]?\d)(:(?P<second>[0-5]?\d(\.\d{0,30})?))?)?"
_ZONE = r"(?P<zone>Z|UTC|(?P<sign>[+-])(?P<hours>[01]\d)(:?(?P<minutes>[0-5]\d))?)"
_MOMENT = re.compile(rf"(?P<year>[+-]?\d{{4,7}})-(?P<month>\d\d?)-(?P<day>\d\d?)([T ]{_CLOCK} ?{_ZONE}?)?", re.A)
_INTERVAL = re.compile(rf"(?P<sign>-?)(?P<days>\d{{1,9}}) {_CLOCK}", re.A)
_TIME = re.compile(_CLOCK, re.A)
_BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)
# Spark gives a whole number this many digits when it meets a decimal.
_DIGITS = {pa.int8(): 3, pa.int16(): 5, pa.int32(): 10, pa.int64(): 20}


@dataclass(frozen=True)
class Operand:
    """An operand is one side of a comparison. A fixed value has no type of its own."""

    texts: Sequence[str]
    field: pa.Field | None = None
    # Someone has just typed the value.
    is_typed: bool = False

    @property
    def rank(self) -> tuple[bool, ...]:
        """The side with the lower rank is read in the type of the other."""
        return () if self.field is None else (self.field.type != pa.string(), not self.is_typed)


def parse(texts: Sequence[str | None], field: pa.Field) -> pa.Array:
    """Reverses `to_text`. What the type can't hold is refused, and only a float or a double is rounded."""
    kind = field.type
    # Texts that came from `to_text` are quick to read all at once.
    with suppress(pa.ArrowException, UnicodeError):
        given = pa.array(texts, pa.string())
        values = given.cast(pa.timestamp("us") if kind == INSTANT else kind).cast(kind)
        if to_text(values).equals(given):
            return values
    read: dict[str | None, Any] = {None: None}
    for text in texts:
        if text is not None and text not in read:
            with _reading(text, field):
                read[text] = _value(text, kind)
    return pa.array([read[text] for text in texts], kind)


def compared(field: pa.Field, op: Operator, text: str) -> Test:
    """Tests whether `value op text` holds. The text need not fit the column: 2.5 lies between two whole numbers."""
    if op == "ne":
        equal = compared(field, "eq", text)
        return lambda array: pc.invert(equal(array))
    if _has_steps(field.type):
        first, last = _span(text, field)
        least, most = _range(field.type)
        ends = {"lt": (least, first - 1), "le": (least, last), "gt": (last + 1, most), "ge": (first, most)}
        return _within(field, *ends.get(op, (first, last)))
    compare = _COMPARISONS[op]
    if not pa.types.is_floating(field.type):
        [key] = sort_keys(parse([text], field), field)
        return lambda array: compare(sort_keys(array, field), key)
    with _reading(text, field):
        number = _nearest(text, pa.float64())
        # Where a float has nothing near it, the double stays.
        with suppress(OverflowError):
            number = _nearest(text, field.type) or number
    is_nan = math.isnan(number)
    return lambda array: pc.if_else(
        pc.or_(pc.is_nan(array), is_nan), compare(pc.is_nan(array), is_nan), compare(array.cast(pa.float64()), number)
    )


def among(field: pa.Field, texts: Sequence[str]) -> Test:
    """Tests whether the value equals one of the texts."""
    days = []
    if _has_steps(field.type):
        least, most = _range(field.type)
        spans = {_span(text, field) for text in texts}
        days = [_within(field, first, last) for first, last in spans if first < last]
        values = _from_steps([first for first, last in spans if least <= first == last <= most], field.type)
    else:
        values = parse(texts, field)
    keys = sort_keys(values, field)
    return lambda array: reduce(pc.or_, (day(array) for day in days), pc.is_in(sort_keys(array, field), keys))


def holds(left: Operand, op: Operator, right: Operand) -> bool:
    """Says whether `op` holds between each left value and each right one. Which side is which changes nothing."""
    if left.rank < right.rank:
        return holds(right, _MIRRORED.get(op, op), left)
    if left.field is None:
        return holds(replace(left, field=pa.field("A fixed value", _guess([*left.texts, *right.texts]))), op, right)
    field, values, texts = left.field, parse(left.texts, left.field), right.texts
    if left.rank == right.rank and not is_moment(field.type) and (common := common_type(field, right.field)):
        field, values = common, widened(values, common.type)
        texts = to_text(widened(parse(texts, right.field), common.type)).to_pylist()
    return not any(compared(field, op, text)(values).false_count for text in set(texts))


def can_compare(left: pa.Field, right: pa.Field) -> bool:
    return pa.string() in (left.type, right.type) or common_type(left, right) is not None


def can_store(given: pa.Field, field: pa.Field) -> bool:
    """Says whether values of one type are fit for another, though each must still pass `parse`."""
    loses_its_time = pa.types.is_timestamp(given.type) and pa.types.is_date(field.type)
    return can_compare(given, field) and not loses_its_time


def extent(text: str, field: pa.Field) -> tuple[Fraction, Fraction]:
    """Returns where the text starts and ends, in the smallest steps of a whole number, a decimal or a time."""
    with _reading(text, field):
        steps = _steps(text, field.type)
    if pa.types.is_date(field.type):
        return steps - steps % 1, steps - steps % 1
    return steps, steps + (DAY - 1 if pa.types.is_timestamp(field.type) and _is_day(text) else 0)


def common_type(left: pa.Field, right: pa.Field) -> pa.Field | None:
    """Returns the type that Spark widens two columns to before it compares them, if they are of one family."""
    kinds = left.type, right.type
    if kinds[0] == kinds[1]:
        collated = [field for field in (left, right) if collations_of(field)]
        if len(collated) == 2 and collations_of(left) != collations_of(right):
            raise Refused(f"{left.name} and {right.name} have different collations, so they can't be compared.")
        return collated[0] if collated else left
    if all(map(is_moment, kinds)):
        return left.with_type(INSTANT)
    if all(map(pa.types.is_integer, kinds)):
        return left.with_type(pa.int64())
    if all(map(is_exact, kinds)):
        whole = max(_DIGITS.get(kind) or kind.precision - kind.scale for kind in kinds)
        # With too many digits, Spark gives up those after the point.
        scale = min(max(map(scale_of, kinds)), MAX_DECIMAL_DIGITS - whole)
        return left.with_type(pa.decimal128(whole + scale, scale))
    return left.with_type(pa.float64()) if all(map(is_number, kinds)) else None


def widened(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """Returns the values in the `common_type`."""
    if array.type == kind:
        return array
    if pa.types.is_decimal(array.type) and pa.types.is_floating(kind):
        # Arrow's own cast can miss the nearest double.
        array = to_text(array)
    elif pa.types.is_decimal(kind):
        array = array.cast(pa.decimal256(2 * MAX_DECIMAL_DIGITS, scale_of(array.type)))
        array = pc.round(array, kind.scale, "half_towards_infinity")
    return array.cast(kind, safe=not pa.types.is_floating(kind))


def scale_of(kind: pa.DataType) -> int:
    return kind.scale if pa.types.is_decimal(kind) else 0


@contextmanager
def _reading(text: str, field: pa.Field) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError, RecursionError):
        is_interval = pa.types.is_duration(field.type)
        hint = " Give days and a time, such as 1 02:30:00, or a number of seconds." * is_interval
        raise Refused(f"{field.name} is of type {spark_name(field.type)}, and {text[:100]!r} is not.{hint}") from None


def _is_day(text: str) -> bool:
    return _match(_MOMENT, text)["hour"] is None


def _guess(texts: Sequence[str]) -> pa.DataType:
    patterns = {pa.float64(): _NUMBER, INSTANT: _MOMENT}
    fitting = (kind for kind, pattern in patterns.items() if all(pattern.fullmatch(text.strip()) for text in texts))
    return next(fitting, pa.string())


def _value(text: str, kind: pa.DataType) -> Any:
    """Returns the value as Arrow takes it, or raises ValueError or OverflowError."""
    if kind == pa.string():
        return text.encode()
    if pa.types.is_nested(kind):
        as_text = dict.fromkeys(["parse_int", "parse_float", "parse_constant"], str)
        return _member(json.loads(text, object_pairs_hook=tuple, **as_text), kind)  # type: ignore[arg-type]
    text = text.strip()
    if pa.types.is_floating(kind):
        return _nearest(text, kind)
    if _has_steps(kind):
        steps, (least, most) = _steps(text, kind), _range(kind)
        if steps.denominator == 1 and least <= steps <= most:
            return _at_step(int(steps), kind)
    elif kind == pa.bool_() and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    elif kind == pa.binary() and text.startswith("0x"):
        return bytes.fromhex(text[2:])
    raise ValueError(text)


def _member(given: Any, kind: pa.DataType) -> Any:
    """JSON's objects come as tuples of pairs, and its numbers as text."""
    match given:
        case None:
            return None
        case list() if pa.types.is_list(kind):
            return [_member(each, kind.value_type) for each in given]
        case tuple() if pa.types.is_map(kind):
            return [(_value(key, kind.key_type), _member(item, kind.item_type)) for key, item in given]
        case tuple() if pa.types.is_struct(kind) and [name for name, _ in given] == kind.names:
            return tuple(_member(each, field.type) for (_, each), field in zip(given, kind, strict=True))
        case str() | bool() if not pa.types.is_nested(kind):
            return _value(given if isinstance(given, str) else json.dumps(given), kind)
    raise ValueError(given)


def _nearest(text: str, kind: pa.DataType) -> float:
    written = _match(_NUMBER, text)[0]
    number = pa.scalar(written.removeprefix("+")).cast(kind).as_py()
    if math.isinf(number) and "inf" not in written.lower():
        raise OverflowError(text)
    return number


def _has_steps(kind: pa.DataType) -> bool:
    """Says whether the type's values are whole numbers of a smallest step: a cent, a day, a microsecond."""
    return is_exact(kind) or pa.types.is_temporal(kind)


def _range(kind: pa.DataType) -> tuple[int, int]:
    if pa.types.is_decimal(kind):
        return 1 - 10**kind.precision, 10**kind.precision - 1
    return -(2 ** (kind.bit_width - 1)), 2 ** (kind.bit_width - 1) - 1


def _at_step(step: int, kind: pa.DataType) -> Decimal | int:
    return Decimal(f"{step}e-{kind.scale}") if pa.types.is_decimal(kind) else step


def _from_steps(steps: Sequence[int], kind: pa.DataType) -> pa.Array:
    return pa.array([_at_step(step, kind) for step in steps], kind)


def _span(text: str, field: pa.Field) -> tuple[int, int]:
    """Returns the first and last step that equal the text. If none does, the last is the one before the first."""
    start, end = extent(text, field)
    return math.ceil(start), math.floor(end)


def _within(field: pa.Field, first: int, last: int) -> Test:
    least, most = _range(field.type)
    first, last = max(first, least), min(last, most)
    low, high = sort_keys(_from_steps([first, last] if first <= last else [1, 0], field.type), field)

    def test(array: pa.Array) -> pa.Array:
        keys = sort_keys(array, field)
        return pc.and_(pc.greater_equal(keys, low), pc.less_equal(keys, high))

    return test


def _steps(text: str, kind: pa.DataType) -> Fraction:
    if is_exact(kind):
        return _number(text) * 10 ** scale_of(kind)
    if pa.types.is_time(kind):
        return _clock(_match(_TIME, text))
    if pa.types.is_duration(kind):
        if found := _INTERVAL.fullmatch(text.strip()):
            return (int(found["days"]) * DAY + _clock(found)) * (-1 if found["sign"] else 1)
        return _number(text) * SECOND
    found = _match(_MOMENT, text)
    if found["zone"] and kind == pa.timestamp("us"):
        raise ValueError(text)
    # Python's own dates end with the year 9999.
    day = np.datetime64(f"{found['year']}-{found['month']:0>2}-{found['day']:0>2}", "D")
    offset = (int(found["hours"] or 0) * 60 + int(found["minutes"] or 0)) * (-60 if found["sign"] == "-" else 60)
    moment = int(day.astype(np.int64)) * DAY + _clock(found) - offset * SECOND
    return moment / DAY if pa.types.is_date(kind) else moment


def _number(text: str) -> Fraction:
    number = Decimal(_match(_NUMBER, text)[0])
    if number.is_finite():
        return Fraction(number)
    return Fraction(10**MAX_DECIMAL_DIGITS) * (-1 if number.is_infinite() and number < 0 else 1)


def _clock(found: re.Match[str]) -> Fraction:
    minutes = int(found["hour"] or 0) * 60 + int(found["minute"] or 0)
    return (minutes * 60 + Fraction(found["second"] or 0)) * SECOND


def _match(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if found := pattern.fullmatch(text.strip()):
        return found
    raise ValueError(text)
