"""A shape holds the columns that flow between steps, as far as they can be known without running anything."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from runtime.values import rules
from runtime.values.types import Column

INTEGERS = ("tinyint", "smallint", "int", "bigint")
# Spark's type of a column may be unknown, or known only to be some number.
UNKNOWN, NUMBER = "", "number"
_FAMILIES = {
    **dict.fromkeys([*INTEGERS, "float", "double", "decimal", NUMBER], "number"),
    **dict.fromkeys(["date", "timestamp", "timestamp_ntz"], "time"),
    **dict.fromkeys(["string", "text"], "text"),
    "void": UNKNOWN,
}


@dataclass(frozen=True)
class Shape:
    # The columns are None if they are unknown.
    columns: list[Column] | None = None
    # The columns come from a result that is out of date, and may have changed.
    is_old: bool = False

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column["name"].lower(): column for column in self.columns or ()}

    @cached_property
    def repeated(self) -> dict[str, str]:
        """Maps each repeated name, in lower case since Spark ignores case, to its spelling."""
        counts = Counter(column["name"].lower() for column in self.columns or ())
        return {name: self._by_name[name]["name"] for name, count in counts.items() if count > 1}

    @property
    def names(self) -> list[str]:
        return [column["name"] for column in self.columns or ()]

    def has(self, name: str) -> bool:
        return name.lower() in self._by_name

    def type_of(self, name: str) -> str:
        return self._by_name[name.lower()]["type"] if self.has(name) else UNKNOWN

    def without(self, names: Iterable[str]) -> list[Column]:
        gone = {name.lower() for name in names}
        return [column for column in self.columns or () if column["name"].lower() not in gone]


def family(type: str) -> str:
    """Types of one family can be compared without reading text as something else."""
    head = type.partition("(")[0].partition("<")[0]
    return _FAMILIES.get(head, head)


def common_type(left: str, right: str) -> str:
    if left == right:
        return left
    return NUMBER if family(left) == family(right) == "number" else UNKNOWN


def rounds(type: str, number: str) -> bool:
    """Tells whether a column loses digits in the type that it has in common with this literal."""
    digits = re.fullmatch(r"decimal\((\d+),(\d+)\)", type)
    if not digits and type != "bigint":
        return False
    own = pa.decimal128(*map(int, digits.groups())) if digits else pa.int64()
    whole, point, fraction = number.lstrip("-").partition(".")
    if "e" in number.lower():
        return True
    if point or abs(int(whole)) >= 2**63:
        literal = pa.decimal128(max(len(whole.lstrip("0") + fraction), 1), len(fraction))
    else:
        literal = pa.int32() if abs(int(whole)) < 2**31 else pa.int64()
    common = rules.common_type(pa.field("", own), pa.field("", literal))
    return common is not None and rules.scale_of(common.type) < rules.scale_of(own)


def summary_type(function: str, type: str) -> str:
    """Returns the type that a function of many rows gives for a column of this type."""
    match function:
        case "count" | "count_rows" | "count_distinct":
            return "bigint"
        case "row_number" | "rank" | "dense_rank":
            return "int"
        case "list" | "set":
            return "array" if type in (UNKNOWN, NUMBER) else f"array<{type}>"
        case "sum" if type in INTEGERS:
            return "bigint"
        case "sum" | "avg" | "median" | "stddev":
            if type in (*INTEGERS, "float", "double"):
                return "double"
            return NUMBER if family(type) == "number" else UNKNOWN
    return type
