"""A join gives its rows in the order of its left side, and then of its right."""

from collections.abc import Collection
from dataclasses import replace

from runtime.accelerator.allow_list import OPERATORS as entry
from runtime.accelerator.operators.rows import all_of, conjuncts
from runtime.accelerator.relations import Column, Key, Relation, select
from runtime.accelerator.sql import guarded
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import Translator
from runtime.plans.trees import Tree

OF_PAIRS = {"Inner": "INNER", "Cross": "INNER", "LeftOuter": "LEFT", "RightOuter": "RIGHT", "FullOuter": "FULL"}
OF_LEFT_ROWS = {"LeftSemi": "SEMI", "LeftAnti": "ANTI"}


@entry("Join")
def _join(translator: Translator, plan: Tree) -> Relation:
    left, right = map(translator.whole, plan.children)
    kind = plan["joinType"].kind
    if kind == "LeftAnti" and (sides := _not_in(plan)):
        value, choice = translator.term(sides[0], left.scope).sql, translator.term(sides[1], right.scope).sql
        translator.check(value, left.source)
        translator.check(choice, right.source)
        source = select(left.names, left.source, f" WHERE {value} NOT IN {select([choice], right.source)}")
        return replace(left, source=source, is_in_order=False)
    on = _condition(translator, plan, left, right)
    if kind in OF_LEFT_ROWS:
        source = select(left.names, f"{left.source} {OF_LEFT_ROWS[kind]} JOIN {right.source} ON {on}")
        return replace(left, source=source, is_in_order=False)
    if kind == "ExistenceJoin":
        exists = Column(plan["ids"][-1], translator.name(), "boolean")
        test = f"EXISTS {select([], right.source, f' WHERE {on}')} AS {exists.name}"
        return Relation(select([*left.names, test], left.source), (*left.columns, exists), left.order)
    if kind == "LeftSingle":
        _require_single_matches(translator, left, right, on)
        kind = "LeftOuter"
    if kind not in OF_PAIRS:
        raise unlisted(f"a {kind} join")
    if kind == "FullOuter":
        # Otherwise a row with null keys would tie with the right side's unmatched rows.
        present = Key(translator.name(), "boolean", "ASC NULLS LAST")
        marked = select([*left.names, f"true AS {present.name}"], left.source)
        left = replace(left, source=marked, order=(present, *left.order))
    order = (*right.order, *left.order) if kind == "RightOuter" else (*left.order, *right.order)
    source = select([*left.names, *right.names], f"{left.source} {OF_PAIRS[kind]} JOIN {right.source} ON {on}")
    return Relation(source, (*left.columns, *right.columns), order)


def _condition(translator: Translator, plan: Tree, left: Relation, right: Relation) -> str:
    """Spark computes the keys for all rows of each side, and the other tests for the pairs whose keys are equal."""
    scope, keys, others = left.scope | right.scope, [], []
    for test in conjuncts(plan["condition"]) if plan["condition"] else ():
        if sides := _key_sides(test, left.scope, right.scope):
            for side, relation in zip(sides, (left, right), strict=True):
                translator.check(translator.term(side, scope).sql, relation.source)
            values = [translator.term(side, scope).sql for side in sides]
            keys.append((" = " if test.kind == "EqualTo" else " IS NOT DISTINCT FROM ").join(values))
        else:
            others.append(test)
    rest = all_of(translator, [translator.term(test, scope).sql for test in others], others)
    translator.check(rest, f"{left.source} JOIN {right.source} ON {' AND '.join(keys) or 'true'}")
    return " AND ".join([*keys, rest])


def _key_sides(test: Tree, left: Collection[int], right: Collection[int]) -> list[Tree] | None:
    """Returns the left and the right key, if the test is an equality between the two sides."""
    if test.kind not in ("EqualTo", "EqualNullSafe"):
        return None
    for sides in (test.children, test.children[::-1]):
        reads = [{node.id for node in side.walk() if node.kind == "AttributeReference"} for side in sides]
        if all(reads) and reads[0] <= set(left) and reads[1] <= set(right):
            return sides
    return None


def _not_in(plan: Tree) -> list[Tree] | None:
    """Spark writes NOT IN as `a = b OR (a = b) IS NULL`, for which DuckDB would compare every pair."""
    match plan["condition"]:
        case Tree("Or", _, [Tree("EqualTo") as equal, Tree("IsNull", _, [again])]) if equal.shape == again.shape:
            return _key_sides(equal, *(child["ids"] for child in plan.children))
    return None


def _require_single_matches(translator: Translator, left: Relation, right: Relation, on: str) -> None:
    rows = select(["*", f"row_number() OVER () AS {(row := translator.name())}"], left.source)
    counts = select(
        [f"count(*) AS {(count := translator.name())}"], f"{rows} JOIN {right.source} ON {on}", f" GROUP BY {row}"
    )
    translator.check(guarded(count, unless=f"{count} > 1", at="a subquery with more than one row"), counts)
