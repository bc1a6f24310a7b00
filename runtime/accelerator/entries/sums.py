"""These entries add up the values of a group or a window's frame."""

from runtime.accelerator.aggregation import Rows
from runtime.accelerator.allow_list import AGGREGATES as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.decimals import MOST_DIGITS, quotient
from runtime.accelerator.frames import Frame
from runtime.accelerator.sql import guarded, literal
from runtime.accelerator.types import DECIMALS, FLOATS, INTEGERS, digits
from runtime.plans.trees import Tree

OVERFLOW, INEXACT = "a sum that may overflow", "an average of very large integers"
# Spark gives a sum of decimals so many more digits, as far as a decimal can have them.
SPARE_DIGITS = 10
# A double holds every integer up to this.
EXACT_IN_DOUBLE = 2**53
LARGE = 2**31


@entry("Sum", takes=INTEGERS)
def _integer_sum(_: Tree, rows: Rows, value: Term) -> str:
    return guarded(rows.call("sum", value), unless=f"{_reach(rows, value)} > {2**63 - 1}", at=OVERFLOW)


@entry("Sum", takes=FLOATS)
def _double_sum(_: Tree, rows: Rows, value: Term) -> str:
    return rows.sum_in_order(value)


@entry("Sum", takes=DECIMALS)
def _decimal_sum(_: Tree, rows: Rows, value: Term) -> str:
    precision, scale = digits(value.type)
    if precision + SPARE_DIGITS <= MOST_DIGITS:
        may_overflow = f"{rows.call('count', value)} > {10**SPARE_DIGITS}"
    else:
        largest = literal(f"{'9' * (MOST_DIGITS - scale)}.{'9' * scale}", f"decimal({MOST_DIGITS},{scale})")
        may_overflow = f"{rows.call('sum', f'abs({value})')} > {largest}"
    return guarded(rows.call("sum", value), unless=may_overflow, at=OVERFLOW)


@entry("Average", takes=INTEGERS)
def _integer_average(_: Tree, rows: Rows, value: Term) -> str:
    """Spark adds doubles, but their order matters only once a sum is too long for one."""
    count, total = rows.call("count", value), f"CAST({rows.call('sum', value)} AS DOUBLE)"
    rounded = f"{_reach(rows, value)} > {EXACT_IN_DOUBLE}"
    if value.type != "bigint" or isinstance(rows, Frame):
        return f"{guarded(total, unless=rounded, at=INEXACT)} / {count}"
    # Such sums come from columns in which all values are large, such as times, so only large values are sorted.
    large = f"CASE WHEN {value} NOT BETWEEN {-LARGE} AND {LARGE} THEN CAST({value} AS DOUBLE) END"
    has_small = rows.call("bool_or", f"{value} <> 0 AND {value} BETWEEN {-LARGE} AND {LARGE}")
    in_order = guarded(rows.sum_in_order(large), unless=has_small, at=INEXACT)
    return f"CASE WHEN {rounded} THEN {in_order} ELSE {total} END / {count}"


@entry("Average", takes=FLOATS)
def _double_average(_: Tree, rows: Rows, value: Term) -> str:
    return f"{rows.sum_in_order(value)} / {rows.call('count', value)}"


@entry("Average", takes=DECIMALS)
def _decimal_average(node: Tree, rows: Rows, value: Term) -> str:
    total, count = _decimal_sum(node, rows, value), f"nullif({rows.call('count', value)}, 0)"
    return quotient(total, digits(value.type)[1], count, 0, node.type)


def _reach(rows: Rows, value: Term) -> str:
    """No sum on the way is larger than this, in whatever order Spark adds. DuckDB raises at the least bigint."""
    return rows.call("sum", f"abs(CAST({value} AS BIGINT))")
