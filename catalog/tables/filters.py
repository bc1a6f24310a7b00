"""Conditions on rows, with Spark's rules: null passes no comparison, and NaN is the largest number."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import time
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from catalog.errors import Refused
from catalog.tables.source import Arrays, Source
from catalog.tables.text import to_text
from catalog.tables.types import INSTANT, MAX_DECIMAL_DIGITS, is_moment, is_number

Test = Callable[[pa.Array], pa.Array]

_COMPARISONS = {
    "eq": pc.equal,
    "ne": pc.not_equal,
    "lt": pc.less,
    "le": pc.less_equal,
    "gt": pc.greater,
    "ge": pc.greater_equal,
}


class RowFilter(BaseModel, frozen=True):
    column: int
    op: Literal["eq", "ne", "lt", "le", "gt", "ge", "contains", "is_null", "not_null"]
    value: str = Field("", max_length=10_000)


def comparable(array: pa.Array) -> pa.Array:
    """The values in a form that sorts, groups and compares. Intervals go by seconds, nested values by their text."""
    if array.type == INSTANT:
        return array.view(pa.timestamp("us"))
    if pa.types.is_duration(array.type):
        return array.view(pa.int64()).cast(pa.decimal128(19, 0)).view(pa.decimal128(19, 6))
    native = is_number(array.type) or is_moment(array.type) or pa.types.is_boolean(array.type)
    return array if native else to_text(array)


def matching(
    source: Source, columns: Sequence[int], filters: Sequence[RowFilter]
) -> Iterator[tuple[np.ndarray, Arrays]]:
    """Batches of the rows that pass every filter: their numbers, and these columns. A bad filter is refused at once."""
    tests = [_test(source, condition) for condition in filters]

    def batches() -> Iterator[tuple[np.ndarray, Arrays]]:
        for start, arrays in source.scan([*columns, *(condition.column for condition in filters)]):
            values, tested = arrays[: len(columns)], arrays[len(columns) :]
            keep = np.ones(len(arrays[0]), bool)
            for test, array in zip(tests, tested, strict=True):
                keep &= test(array).fill_null(False).to_numpy(zero_copy_only=False)
            yield np.flatnonzero(keep) + start, [array.filter(keep) for array in values] if tests else values

    return batches()


def _test(source: Source, condition: RowFilter) -> Test:
    kind = comparable(pa.array([], source.type_of(condition.column))).type
    if condition.op in ("is_null", "not_null"):
        return pc.is_null if condition.op == "is_null" else pc.is_valid
    if condition.op == "contains":
        return lambda array: pc.match_substring(to_text(array), condition.value, ignore_case=True)
    compare = _COMPARISONS[condition.op]
    is_time = pa.types.is_time(source.type_of(condition.column))
    value = _parse_time(condition.value) if is_time else _parse(condition.value, kind)
    if value is None:
        column = source.columns[condition.column]
        if pa.types.is_duration(source.type_of(condition.column)):
            raise Refused(f"Give a value for {column['name']} as a number of seconds.")
        raise Refused(f"{column['name']} is of type {column['type']}, and {condition.value!r} is not.")
    if not pa.types.is_floating(kind):
        return lambda array: compare(comparable(array).cast(value.type), value)
    value_is_nan = pc.is_nan(value)
    return lambda array: pc.if_else(
        pc.or_(pc.is_nan(array), value_is_nan), compare(pc.is_nan(array), value_is_nan), compare(array, value)
    )


def _parse(text: str, kind: pa.DataType) -> pa.Scalar | None:
    """The text as a value that the column can be compared with exactly, such as 2.5 for whole numbers."""
    if kind == pa.string():
        return pa.scalar(text)
    exact = pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    for candidate in (kind, pa.decimal256(2 * MAX_DECIMAL_DIGITS, MAX_DECIMAL_DIGITS)) if exact else (kind,):
        with suppress(pa.ArrowInvalid):
            return pa.scalar(text.strip()).cast(candidate)
    return None


def _parse_time(text: str) -> pa.Scalar | None:
    """Spelled as the column's own values are, which compare as text."""
    hours, colon, rest = text.strip().partition(":")
    with suppress(ValueError):
        return to_text(pa.array([time.fromisoformat(hours.zfill(2) + colon + rest)]))[0]
    return None
