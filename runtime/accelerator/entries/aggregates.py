"""These entries aggregate a group or a window's frame. Each is given a function that calls an aggregate of DuckDB's."""

from collections.abc import Callable

from runtime.accelerator.allow_list import AGGREGATES as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import guarded, raising
from runtime.accelerator.types import FLOATS, INTEGERS, ORDINARY
from runtime.plans.trees import Tree

Call = Callable[[str, str], str]


@entry("Count")
def _count(_: Tree, call: Call, value: Term) -> str:
    return call("count", value.sql)


@entry("Sum", takes=INTEGERS)
def _integer_sum(_: Tree, call: Call, value: Term) -> str:
    """Spark fails if a sum overflows on the way, in whatever order it adds."""
    reach = call("sum", f"abs(CAST({value} AS {'HUGEINT' if value.type == 'bigint' else 'BIGINT'}))")
    return raising(guarded(call("sum", value.sql), unless=f"{reach} > {2**63 - 1}", at="a sum that may overflow"))


@entry("Min", "Max", takes=ORDINARY - FLOATS)
def _extreme(node: Tree, call: Call, value: Term) -> str:
    return call(node.kind, value.sql)
