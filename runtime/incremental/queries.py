"""A saved table's shape and digest are read from Spark's analysed plan."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyspark

from runtime.accelerator.lasting import reads_the_clock
from runtime.accelerator.operators.scans import part_of_table
from runtime.incremental.shapes import InFull, Inputs, Query, Shape
from runtime.plans.trees import Tree
from runtime.protocol import INPUT_MARK
from runtime.tables.parquet import spark_schema

# Each of these makes its rows from one row of its last child at a time.
ROW_BY_ROW = {
    *("Project", "Filter", "Generate", "Expand", "LateralJoin", "SubqueryAlias", "View", "PipeOperator"),
    *("ResolvedHint", "Repartition", "RepartitionByExpression", "RebalancePartitions", "WithCTE", "CTERelationDef"),
}
DRIVING_SIDES = {
    **dict.fromkeys(("Inner", "Cross"), (0, 1)),
    **dict.fromkeys(("LeftOuter", "LeftSemi", "LeftAnti"), (0,)),
    "RightOuter": (1,),
}
NEEDS_ALL_ROWS = {
    "Aggregate": "groups or sums",
    "Window": "has a window over",
    "Sort": "sorts",
    **dict.fromkeys(("Distinct", "Deduplicate"), "drops duplicates among"),
    **dict.fromkeys(("GlobalLimit", "LocalLimit", "Offset", "Tail"), "takes only some of"),
    **dict.fromkeys(("Except", "Intersect"), "compares"),
}
CONSTANT_ROWS = {"OneRowRelation", "Range"}
# What such a part of a plan computes can't be seen in the plan.
OWN_CODE = re.compile(r"Python|Pandas|Arrow|UD[AT]?F|Reflect")
IDS = {"exprId", "resultId", "cteId", "id"}
# These have counters of their own, so an id of theirs may equal a column's by chance.
COUNTED_APART = re.compile("CTE|CommonExpression")
# PySpark makes these names up anew in each job. Once a plan is analysed, only ids say what is meant.
MADE_UP_NAMES = {("NamedLambdaVariable", "name"), ("SubqueryAlias", "identifier")}
LOCAL_TABLE_BYTES = 64 << 20


def read_query(analysed: Sequence[Tree | None], settings: Mapping[str, str], inputs: Inputs) -> Query:
    """Takes the plan of each output. Raises InFull if no later job could tell that its own query is the same."""
    plans = [plan for plan in analysed if plan]
    if len(plans) < len(analysed):
        raise InFull("Its query is too large to compare with the last one.")
    readers = [_Reader(inputs) for _ in plans]
    try:
        outlines = [reader.outline(plan) for reader, plan in zip(readers, plans, strict=True)]
        shapes = tuple(reader.shape(plan) for reader, plan in zip(readers, plans, strict=True))
    except RecursionError:
        raise InFull("Its query is nested too deeply to compare with the last one.") from None
    if any(map(_is_random, plans)):
        raise InFull("Its query uses a value that differs from run to run, such as a random one.")
    if any(map(reads_the_clock, plans)):
        raise InFull("Its query reads the clock.")
    # A folder's name differs from module to module.
    lasting = sorted(each for each in settings.items() if not each[0].endswith(".dir"))
    return Query(hashlib.sha256(json.dumps([outlines, lasting, pyspark.__version__]).encode()).hexdigest(), shapes)


def input_read_by(plan: Tree) -> str | None:
    """Returns the key of the input, if this operator is the mark around one."""
    if plan.kind != "Filter" or plan["condition"].kind != "IsNotNull":
        return None
    text = plan["condition"].children[0].fields.get("value")
    return text.removeprefix(INPUT_MARK) if isinstance(text, str) and text.startswith(INPUT_MARK) else None


class _Reader:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._numbers: dict[tuple[str, int], int] = {}
        self._ctes: dict[int, Shape] = {}

    def outline(self, part: Any) -> Any:
        """Returns all that the part computes by, without what differs between jobs: ids, and the inputs' files."""
        if isinstance(part, list):
            return list(map(self.outline, part))
        if not isinstance(part, Tree):
            return part
        if key := input_read_by(part):
            return self._input(key, part)
        if OWN_CODE.search(part.kind):
            raise InFull("Its query calls a function of its own, such as a UDF, which may not always answer the same.")
        fields = {name: self._field(part, name) for name in part.fields}
        if "ids" in part.fields and not part.children and part.kind != "CTERelationRef":
            fields["relation"] = _constant_rows(part)
        return [part.kind, part.type, self.outline(part.children), fields]

    def shape(self, plan: Tree) -> Shape:
        if key := input_read_by(plan):
            return Shape("input", (key,))
        if plan.kind == "CTERelationRef":
            return self._ctes.get(plan["cteId"]) or _whole([], "Its query is recursive.")
        children = list(map(self.shape, plan.children))
        subqueries = [self.shape(each) for each in _subqueries(plan)]
        if plan.kind in ROW_BY_ROW:
            own = children[-1]
        elif plan.kind == "Union":
            own = Shape("union", _keys(children), tuple(children))
        elif plan.kind == "Join":
            why = "It joins to an input that grew, so its earlier rows may have changed."
            own = Shape("join", _keys(children), tuple(children), DRIVING_SIDES.get(plan["joinType"].kind, ()), why)
        else:
            what = NEEDS_ALL_ROWS.get(plan.kind, f"applies {plan.kind} to")
            own = _whole(children, f"It {what} the rows of an input that grew.")
        if subqueries:
            parts = (own, _whole(subqueries, ""))
            own = Shape("join", _keys(parts), parts, (0,), "It has a subquery on an input that grew.")
        if plan.kind == "CTERelationDef":
            self._ctes[plan["id"]] = own
        return own

    def _input(self, key: str, mark: Tree) -> Any:
        schema = spark_schema(files[0]) if (files := self._inputs.get(key)) else None
        if schema is None or len(schema) != len(mark["ids"]):
            raise InFull("Its query reads where an input's rows are stored.")
        types = [(field.name, field.dataType.jsonValue()) for field in schema]
        return [key, types, self._field(mark, "ids")]

    def _field(self, part: Tree, name: str) -> Any:
        value = part[name]
        if name == "ids":
            return [self._numbered(each) for each in value]
        if name in IDS and isinstance(value, int):
            return self._numbered(value, counter[0] if (counter := COUNTED_APART.match(part.kind)) else "")
        is_left_out = name in ("relation", "qualifier") or (part.kind, name) in MADE_UP_NAMES
        return None if is_left_out else self.outline(value)

    def _numbered(self, identifier: int, counter: str = "") -> int:
        return self._numbers.setdefault((counter, identifier), len(self._numbers))


def _is_random(plan: Tree) -> bool:
    """Spark calls a sample deterministic even if it has no seed, and draws one as it runs."""
    samples = (part for part in plan.walk(with_fields=True) if part.kind == "Sample")
    return not plan["deterministic"] or any(sample["seed"] is None for sample in samples)


def _constant_rows(leaf: Tree) -> str:
    """Returns a digest of the file behind a table that the job itself made, such as a manual entry."""
    if leaf.kind == "LogicalRelation" and part_of_table(leaf):
        file = Path(leaf["relation"]["path"])
        reads_one_file = all(column["name"] != "_metadata" for column in leaf["output"])
        if reads_one_file and file.stat().st_size <= LOCAL_TABLE_BYTES:
            with file.open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest()
    elif leaf.kind in CONSTANT_ROWS or (leaf.kind == "LocalRelation" and "rows" in leaf.fields):
        return ""
    raise InFull("Its query reads rows that the code made or fetched, which can't be compared with last time's.")


def _subqueries(plan: Tree) -> list[Tree]:
    values = (each for value in plan.fields.values() for each in _trees(value))
    return [each for value in values for each in _plans_in(value)]


def _plans_in(part: Tree) -> list[Tree]:
    if "ids" in part.fields:
        return [part]
    return [*_subqueries(part), *(each for child in part.children for each in _plans_in(child))]


def _trees(value: Any) -> list[Tree]:
    if isinstance(value, list):
        return [each for item in value for each in _trees(item)]
    return [value] if isinstance(value, Tree) else []


def _keys(shapes: Sequence[Shape]) -> tuple[str, ...]:
    return tuple(sorted({key for shape in shapes for key in shape.keys}))


def _whole(children: Sequence[Shape], why: str) -> Shape:
    return Shape("whole", _keys(children), why=why)
