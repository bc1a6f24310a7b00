"""An aggregate gives its groups in the order of their keys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from runtime.accelerator.aggregation import Layer, Rows, extended, order_by
from runtime.accelerator.allow_list import AGGREGATES
from runtime.accelerator.allow_list import OPERATORS as entry
from runtime.accelerator.operators.rows import projected, with_keys
from runtime.accelerator.relations import Column, Key, Relation, select
from runtime.accelerator.sql import as_key
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import Translator, typed
from runtime.plans.trees import Tree


@dataclass(frozen=True)
class Group(Rows):
    # Only the rows that pass these tests count.
    tests: Sequence[str]
    is_distinct: bool

    def call(self, function: str, *arguments: object) -> str:
        return self._call(f"{function}({'DISTINCT ' * self.is_distinct}{', '.join(map(str, arguments))})")

    def edge(self, end: str, value: object, *, ignore_nulls: bool) -> str:
        return self._call(f"{end}({value}{order_by(self.order)})", *[f"{value} IS NOT NULL"] * ignore_nulls)

    def sum_in_order(self, value: object) -> str:
        return self._call(f"sum({value}{order_by(self.order)})", f"{value} IS NOT NULL")

    def listed(self, value: object, by: Sequence[Key] | None = None) -> str:
        return self._call(f"list({value}{order_by(self.order if by is None else by)})", f"{value} IS NOT NULL")

    def _call(self, sql: str, *own_tests: str) -> str:
        tests = " AND ".join([*self.tests, *own_tests])
        return self.calls.add(f"{sql} FILTER (WHERE {tests})" if tests else sql)


@entry("Aggregate")
def _aggregate(translator: Translator, plan: Tree) -> Relation:
    child, keys = with_keys(translator, translator.relation(plan.children[0]), plan["groupingExpressions"])
    nodes = [node for each in plan["aggregateExpressions"] for node in each.walk()]
    source = grouped(translator, child, keys, [node for node in nodes if node.kind == "AggregateExpression"])
    pairs = zip(plan["groupingExpressions"], keys, strict=True)
    columns = tuple(Column(each.id, key.name, key.type) for each, key in pairs if each.kind == "AttributeReference")
    return projected(translator, Relation(source, columns, tuple(keys)), plan["aggregateExpressions"], plan["ids"])


def grouped(translator: Translator, child: Relation, keys: Sequence[Key], aggregates: Sequence[Tree]) -> str:
    """Returns a source with the keys and a column for each aggregate, whose name it leaves in `translator.computed`."""
    filters, inputs, firsts, calls, results = (Layer(translator) for _ in range(5))
    names = [key.name for key in keys]
    for node in aggregates:
        function, *only_where = node.children
        write = translator.use(AGGREGATES, function).write
        tests = [filters.add(translator.term(test, child.scope).sql) for test in only_where]
        operands = inputs.operands(function, child, *tests)
        # DuckDB's own DISTINCT is faster, but suits only an entry that makes one call, in any order.
        is_counted = function.kind == "Count"
        if node["isDistinct"]:
            operands = [replace(each, sql=as_key(each.sql, each.type)) for each in operands]
        if node["isDistinct"] and not is_counted:
            _require_any_order(function)
            alike = ", ".join([*names, *tests, *map(str, operands)])
            tests.append(firsts.add(f"row_number() OVER (PARTITION BY {alike}{child.order_by}) = 1"))
        rows = Group(calls, child.order, tests, node["isDistinct"] and is_counted)
        translator.computed[node] = results.add(typed(str(write(function, rows, *operands)), node.type))
    source = firsts.above(inputs.above(filters.above(child.source)))
    # Without an aggregate or a key, DuckDB would not see that there is one group.
    items = [*names, *calls.items] or ["count(*)"]
    return results.above(select(items, source, f" GROUP BY {', '.join(names) or '()'}"))


def _require_any_order(function: Tree) -> None:
    """Spark meets distinct values in the order of their hashes."""
    if function.kind not in ("Sum", "Average") and all(each.kind != "SortOrder" for each in function.children):
        raise unlisted(f"{function['function']} with DISTINCT")


@entry("Generate")
def _repeated_rows(translator: Translator, plan: Tree) -> Relation:
    """EXCEPT ALL and INTERSECT ALL count each row, and then repeat it."""
    generator = plan["generator"]
    if generator.kind != "ReplicateRows" or plan["outer"]:
        raise unlisted(generator.fields.get("function", generator.kind))
    child = translator.whole(plan.children[0])
    times, *values = generator.children
    copies = f"unnest(range({translator.term(times, child.scope)})) AS {translator.name()}"
    repeated = replace(child, source=select(["*", copies], child.source), is_in_order=False)
    kept = [each for at, each in enumerate(child.columns) if at not in plan["unrequiredChildIndex"]]
    return extended(translator, repeated, kept, values, plan["ids"])
