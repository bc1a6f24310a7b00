"""These entries gather the values of a group into text or into an array, which exists only within a query."""

from runtime.accelerator.aggregation import Rows
from runtime.accelerator.allow_list import AGGREGATES as entry
from runtime.accelerator.allow_list import EXPRESSIONS, Term
from runtime.accelerator.entries.text_arrays import ARRAYS
from runtime.accelerator.operators.rows import direction
from runtime.accelerator.relations import Key
from runtime.accelerator.sql import as_key, literal
from runtime.accelerator.translation import unlisted
from runtime.accelerator.types import BOOLEANS, FLOATS, TEXT
from runtime.plans.trees import Tree


@entry("PivotFirst", gives=ARRAYS)
def _pivot(node: Tree, rows: Rows, label: Term, value: Term) -> str:
    """Spark looks a label up as a Java object, and keeps the last value that is not null."""
    labels = [literal(each, label.type) for each in node["pivotColumnValues"]]
    if label.family in FLOATS | {"binary"} or len(set(labels)) < len(labels):
        raise unlisted(f"a pivot on these values of {label.type}")
    cells = (f"CASE WHEN {label} IS NOT DISTINCT FROM {each} THEN {value} END" for each in labels)
    return f"[{', '.join(rows.edge('last', cell, ignore_nulls=True) for cell in cells)}]"


@entry("CollectList", takes=TEXT, gives=ARRAYS)
def _list(node: Tree, rows: Rows, value: Term) -> str:
    if not node["ignoreNulls"]:
        raise unlisted("collect_list with RESPECT NULLS")
    return f"coalesce({rows.listed(value)}, [])"


@entry("ListAgg", gives=TEXT)
def _joined(node: Tree, rows: Rows, value: Term, separator: Term, *by: Term) -> str:
    keys = [
        Key(as_key(term.sql, term.type), term.type, direction(order))
        for term, order in zip(by, node.children[2:], strict=True)
    ]
    between = literal(separator.constant(node) or "", "string")
    return f"list_aggregate({rows.listed(value, [*keys, *rows.order] if keys else None)}, 'string_agg', {between})"


# The arrays that a query can name hold text, and no null.
@EXPRESSIONS("SortArray", takes=ARRAYS | BOOLEANS, gives=ARRAYS)
def _sorted(node: Tree, values: Term, ascending: Term) -> str:
    return f"list_sort({values}, '{'ASC' if ascending.constant(node) else 'DESC'}')"
