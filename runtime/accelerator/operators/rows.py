"""These operators compute, choose and arrange the rows of one input."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from runtime.accelerator.allow_list import OPERATORS as entry
from runtime.accelerator.operators.scans import part_of_table
from runtime.accelerator.relations import Column, Key, Relation, select
from runtime.accelerator.sql import as_key, let, may_raise
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import Translator
from runtime.plans.trees import Tree

DIRECTIONS = {"Ascending": "ASC", "Descending": "DESC", "NullsFirst": "NULLS FIRST", "NullsLast": "NULLS LAST"}


@entry("Project")
def _projection(translator: Translator, plan: Tree) -> Relation:
    return projected(translator, translator.relation(plan.children[0]), plan["projectList"], plan["ids"])


def projected(translator: Translator, child: Relation, expressions: Sequence[Tree], ids: Sequence[int]) -> Relation:
    items, columns = [], []
    for id_, expression in zip(ids, expressions, strict=True):
        sql = translator.term(expression, child.scope).sql
        name = sql if sql.isidentifier() else translator.name()
        items.append(sql if name == sql else f"{sql} AS {name}")
        columns.append(Column(id_, name, expression.type))
    source = select([*items, *(key.name for key in child.order)], child.source)
    return replace(child, source=source, columns=tuple(columns))


@entry("Filter")
def _filter(translator: Translator, plan: Tree) -> Relation:
    child = translator.whole(plan.children[0])
    # Spark may test for nulls last, so those tests must shield no other.
    tests = sorted(conjuncts(plan["condition"]), key=lambda test: test.kind == "IsNotNull")
    condition = all_of(translator, [translator.term(test, child.scope).sql for test in tests], tests)
    return replace(child, source=select(child.names, child.source, f" WHERE {condition}"))


def conjuncts(condition: Tree) -> list[Tree]:
    return [part for side in condition.children for part in conjuncts(side)] if condition.kind == "And" else [condition]


def all_of(translator: Translator, tests: Sequence[str], nodes: Sequence[Tree]) -> str:
    """DuckDB would reorder the tests. Here one that may raise is skipped only after an earlier one was false."""
    if not any(map(may_raise, tests)):
        return " AND ".join(tests) or "true"
    if _share_work(nodes):
        names = [translator.name() for _ in tests]
        return let(" AND ".join(names), **dict(zip(names, tests, strict=True)))
    condition, *later = tests
    for test in later:
        condition = let(f"CASE WHEN NOT so_far THEN false ELSE so_far AND {test} END", so_far=condition)
    return condition


def _share_work(tests: Sequence[Tree]) -> bool:
    """Spark may compute what occurs twice before any of the tests."""
    shapes = Counter(node.shape for test in tests if test.kind != "IsNotNull" for node in test.walk() if node.children)
    return any(count > 1 for count in shapes.values())


@entry("Sort")
def _sort(translator: Translator, plan: Tree) -> Relation:
    if not plan["global"]:
        raise unlisted("a sort within partitions")
    if by_place := _sorted_by_place(translator, plan):
        return by_place
    child = translator.whole(plan.children[0])
    keyed, keys = with_keys(translator, child, plan["order"])
    # Spark promises no order for rows that tie. Here they keep theirs.
    ordered = replace(keyed, order=(*keys, *child.order), is_in_order=False)
    return translator.stored(ordered) if may_raise(ordered.source) else ordered


def with_keys(translator: Translator, child: Relation, nodes: Sequence[Tree]) -> tuple[Relation, list[Key]]:
    """Adds a column to the SQL for each expression or SortOrder. The caller puts the keys in the relation's order."""
    keys, items = [], []
    for node in nodes:
        key = Key(translator.name(), node.type)
        if node.kind == "SortOrder":
            key = replace(key, direction=direction(node))
            [node] = node.children
        keys.append(key)
        items.append(f"{as_key(translator.term(node, child.scope).sql, node.type)} AS {key.name}")
    return replace(child, source=select(["*", *items], child.source)), keys


def direction(order: Tree) -> str:
    return f"{DIRECTIONS[order['direction'].kind]} {DIRECTIONS[order['nullOrdering'].kind]}"


def _sorted_by_place(translator: Translator, plan: Tree) -> Relation | None:
    """`read_with_spark` sorts a table of many files by file and row, which is the order that DuckDB reads it in."""
    [child] = plan.children
    if (
        child.kind != "Project"
        or len(plan["order"]) != 2
        or [key.children[0].fields.get("exprId") for key in plan["order"]] != child["ids"][-2:]
    ):
        return None
    *columns, file, row = child["projectList"]
    fields = [
        each["name"] for each in (file, row) if any(node.fields.get("name") == "_metadata" for node in each.walk())
    ]
    is_ascending = all(key["direction"].kind == "Ascending" for key in plan["order"])
    scan = child.children[0].children[0] if child.children[0].kind == "Filter" else child.children[0]
    if fields != ["_extract_file_name", "_extract_row_index"] or not is_ascending or not part_of_table(scan):
        return None
    sorted_ = projected(translator, translator.relation(child.children[0]), columns, child["ids"][:-2])
    return replace(sorted_, columns=(*sorted_.columns, *(Column(each.id, "", each.type) for each in (file, row))))


@entry("GlobalLimit", "Offset")
def _limit(translator: Translator, plan: Tree) -> Relation:
    child = translator.relation(plan.children[0])
    clause, count = ("OFFSET", plan["offsetExpr"]) if plan.kind == "Offset" else ("LIMIT", plan["limitExpr"])
    if count.kind != "Literal":
        raise unlisted("a limit that is not a constant")
    return replace(child, source=select(child.names, child.source, f"{child.sorting} {clause} {count['value']}"))


@entry("LocalLimit", "Repartition", "RepartitionByExpression", "WindowGroupLimit")
def _unchanged(translator: Translator, plan: Tree) -> Relation:
    """These only move rows between partitions, or drop early what a later operator drops anyway."""
    child = translator.relation(plan.children[0])
    for key in plan.fields.get("partitionExpressions", ()):
        value = key.children[0] if key.kind == "SortOrder" else key
        translator.check(translator.term(value, child.scope).sql, child.source)
    return child
