"""The reader traces each operator's columns to their origins. An operator that is not listed here has unknown ones."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from runtime.lineage.expressions import NOTHING, UNKNOWN, Origin, Scope, combined, either, origin_of
from runtime.plans.trees import Tree

# These operators choose or arrange the rows of their first child.
KEEP_COLUMNS = {
    *("Filter", "Sort", "Sample", "Distinct", "Deduplicate", "Except", "GlobalLimit", "LocalLimit", "Offset", "Tail"),
    *("Repartition", "RepartitionByExpression", "RebalancePartitions", "ResolvedHint", "CollectMetrics"),
    *("SubqueryAlias", "View", "PipeOperator"),
}
PROJECTIONS = {"Project": "projectList", "Aggregate": "aggregateExpressions"}


@dataclass
class Columns:
    """An operator's output is a list of (expression id, origin) pairs."""

    columns: list[tuple[int, Origin]]

    def outputs(self) -> list[Origin]:
        return [origin for _, origin in self.columns]


@dataclass
class PlanReader:
    input_of: Mapping[PurePath, str]
    columns_of: Mapping[str, set[str]]
    # Code can make a table out of rows that it collected from anywhere.
    ran_code: bool
    _ctes: dict[int, Columns] = field(default_factory=dict)

    def read(self, plan: Tree, outer: Scope) -> Columns:
        inputs = [self.read(child, outer) for child in plan.children]
        if not inputs:
            return self._leaf(plan)
        if plan.kind in KEEP_COLUMNS:
            return inputs[0]
        if plan.kind == "CTERelationDef":
            self._ctes[plan["id"]] = inputs[0]
            return inputs[0]
        if plan.kind == "WithCTE":
            return inputs[-1]
        if plan.kind in ("Union", "Intersect"):
            return _by_position(inputs)
        if plan.kind == "Join":
            filters_only = plan["joinType"].kind in ("LeftSemi", "LeftAnti")
            return inputs[0] if filters_only else _side_by_side(*inputs)
        return self._computed(plan, inputs[0], outer)

    def _computed(self, plan: Tree, child: Columns, outer: Scope) -> Columns:
        scope = dict(child.columns)

        def subquery(expression: Tree) -> Columns:
            return self.read(expression["plan"], ChainMap(scope, dict(outer)))

        def origin(expression: Tree) -> Origin:
            return origin_of(expression, scope, outer, lambda node: subquery(node).outputs())

        def named(name: str) -> Columns:
            return Columns([(expression.id, origin(expression)) for expression in plan[name]])

        match plan.kind:
            case kind if kind in PROJECTIONS:
                return named(PROJECTIONS[kind])
            case "Window":
                return _side_by_side(child, named("windowExpressions"))
            case "LateralJoin":
                return _side_by_side(child, subquery(plan["right"]))
            case "Generate":
                return _side_by_side(child, _generated(plan, origin))
            case "Expand":
                made = [map(origin, row) for row in plan["projections"]]
                return _named(plan["output"], map(either, zip(*made, strict=True)))
        return _unknown(plan)

    def _leaf(self, plan: Tree) -> Columns:
        if not plan.fields.get("output"):
            return _unknown(plan)
        output = plan["output"]
        if plan.kind == "CTERelationRef" and (defined := self._ctes.get(plan["cteId"])):
            return _named(output, defined.outputs())
        if plan.kind == "LogicalRelation" and (key := self._input_read_by(plan)):
            names = [column["name"] for column in output]
            known = self.columns_of[key]
            return _named(output, (Origin(frozenset({(key, name)})) if name in known else UNKNOWN for name in names))
        written_out = not self.ran_code and plan.kind in ("LocalRelation", "LogicalRelation")
        return _named(output, [NOTHING if written_out or plan.kind == "Range" else UNKNOWN] * len(output))

    def _input_read_by(self, scan: Tree) -> str | None:
        return self.input_of.get(PurePath(scan["relation"].fields.get("path") or ""))


def _unknown(plan: Tree) -> Columns:
    return Columns([(id_, UNKNOWN) for id_ in plan["ids"]])


def _named(attributes: list[Tree], origins: Iterable[Origin]) -> Columns:
    return Columns([(attribute.id, origin) for attribute, origin in zip(attributes, origins, strict=True)])


def _side_by_side(left: Columns, right: Columns) -> Columns:
    return Columns(left.columns + right.columns)


def _by_position(inputs: list[Columns]) -> Columns:
    """A union has the ids of its first child. Analysis has already turned a union by name into one by position."""
    first, origins = inputs[0].columns, [each.outputs() for each in inputs]
    return Columns([(id_, either(column)) for (id_, _), *column in zip(first, *origins, strict=True)])


def _generated(plan: Tree, origin: Callable[[Tree], Origin]) -> Columns:
    generator, output = plan["generator"], plan["generatorOutput"]
    if generator.kind != "Stack":
        return _named(output, [combined([origin(generator)])] * len(output))
    values = [origin(value) for value in generator.children[1:]]
    return _named(output, (either(values[at :: len(output)]) for at in range(len(output))))
