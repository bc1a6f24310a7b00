"""These entries count the rows of a group or a window's frame, or choose among their values."""

from runtime.accelerator.aggregation import Rows
from runtime.accelerator.allow_list import AGGREGATES as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import as_key, quoted
from runtime.accelerator.types import FLOATS
from runtime.plans.trees import Tree


@entry("Count")
def _count(_: Tree, rows: Rows, *values: Term) -> str:
    if len(values) == 1:
        return rows.call("count", *values)
    present = " AND ".join(f"{value} IS NOT NULL" for value in values)
    return rows.call("count", f"CASE WHEN {present} THEN row({', '.join(map(str, values))}) END")


@entry("Min", "Max")
def _extreme(node: Tree, rows: Rows, value: Term) -> str:
    """Of equal values Spark keeps the first, which tells -0.0 from 0.0."""
    extreme = rows.call(node.kind, value)
    if value.family not in FLOATS:
        return extreme
    zero = rows.edge("first", f"CASE WHEN {value} = 0 THEN {value} END", ignore_nulls=True)
    return f"CASE WHEN {extreme} = 0 THEN {zero} ELSE {extreme} END"


@entry("First", "Last")
def _edge(node: Tree, rows: Rows, value: Term) -> str:
    return rows.edge(node.kind.lower(), value, ignore_nulls=node["ignoreNulls"])


@entry("MinBy", "MaxBy")
def _at_extreme(node: Tree, rows: Rows, value: Term, by: Term) -> str:
    """Of rows that tie Spark keeps the last."""
    keys = [f"{as_key(by.sql, by.type)}, '{'ASC' if node.kind == 'MaxBy' else 'DESC'} NULLS FIRST'"]
    keys += [f"{key.name}, {quoted(key.direction)}" for key in rows.order]
    return rows.call("arg_max_null", value, f"CASE WHEN {by} IS NOT NULL THEN create_sort_key({', '.join(keys)}) END")
