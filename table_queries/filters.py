"""A filter is a condition on a table's rows."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from common.errors import Refused
from database.searching import search_pattern
from runtime.values.rules import Operator, Test, compared
from runtime.values.sort_keys import sort_keys
from runtime.values.text import to_text
from table_queries.source import Arrays, Source


class RowFilter(BaseModel, frozen=True):
    column: int
    op: Literal[Operator, "contains", "is_null", "not_null"]
    value: str = Field("", max_length=10_000)
    # The digest comes from a column's statistics. With `eq`, it stands for a long value that starts with `value`.
    digest: str | None = Field(default=None, pattern=r"^[0-9]{1,10}-[0-9a-f]{32}$")


def matching(
    source: Source, columns: Sequence[int], filters: Sequence[RowFilter]
) -> Iterator[tuple[np.ndarray, Arrays]]:
    """Returns the numbers and columns of the rows that pass, in batches. A bad filter is refused at once."""
    tests = [_test(source.field_of(condition.column), condition) for condition in filters]

    def batches() -> Iterator[tuple[np.ndarray, Arrays]]:
        for start, arrays in source.scan([*columns, *(condition.column for condition in filters)]):
            values, tested = arrays[: len(columns)], arrays[len(columns) :]
            keep = np.ones(len(arrays[0]), bool)
            for test, array in zip(tests, tested, strict=True):
                keep &= test(array).fill_null(False).to_numpy(zero_copy_only=False)
            yield np.flatnonzero(keep) + start, [array.filter(keep) for array in values] if tests else values

    return batches()


def digest_of(key: pa.Scalar) -> str:
    """Digests a sort key of any length. The length leads, so that a filter need hash only keys of that length."""
    content = key.as_buffer()
    return f"{len(content)}-{hashlib.sha256(content).hexdigest()[:32]}"


def _test(field: pa.Field, condition: RowFilter) -> Test:
    if condition.digest:
        return _has_digest(field, condition)
    if condition.op == "is_null" or condition.op == "not_null":
        return pc.is_null if condition.op == "is_null" else pc.is_valid
    if condition.op == "contains":
        pattern = search_pattern(condition.value)
        return lambda array: pc.match_substring_regex(to_text(array), pattern)
    return compared(field, condition.op, condition.value)


def _has_digest(field: pa.Field, condition: RowFilter) -> Test:
    if condition.op != "eq" or sort_keys(pa.array([], field.type), field).type not in (pa.string(), pa.binary()):
        raise Refused(f"A digest stands only for a long value that {field.name} must equal.")
    length = int(str(condition.digest).partition("-")[0])

    def test(array: pa.Array) -> pa.Array:
        keys = sort_keys(array, field)
        alike = pc.unique(keys.filter(pc.equal(pc.binary_length(keys), length)))
        return pc.is_in(keys, alike.filter(pa.array([digest_of(key) == condition.digest for key in alike], pa.bool_())))

    return test
