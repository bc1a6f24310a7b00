"""These operators are where rows come from."""

from runtime.accelerator.allow_list import OPERATORS as entry
from runtime.accelerator.relations import Column, Key, Relation, select
from runtime.accelerator.sql import literal
from runtime.accelerator.translation import KeptOnSpark, Source, unlisted
from runtime.accelerator.translator import Translator
from runtime.accelerator.types import STORED, family, in_duckdb
from runtime.plans.trees import Tree
from runtime.protocol import FIRST_FILE, LATER_FILE, SCAN_OPTION


def part_of_table(plan: Tree) -> str | None:
    """Says which of a table's files this scan reads. A scan that a node's own code made has None."""
    options = plan["relation"].fields.get("options", []) if plan.kind == "LogicalRelation" else []
    return next((str(option["_2"]) for option in options if option["_1"] == SCAN_OPTION), None)


@entry("LogicalRelation")
def _table(translator: Translator, plan: Tree) -> Relation:
    """The first file's scan stands for the whole table, so the translation holds for any number of files."""
    part = part_of_table(plan)
    if part not in (FIRST_FILE, LATER_FILE):
        raise KeptOnSpark("The code reads files that are not inputs of the node.")
    types = [in_duckdb(each.type) if family(each.type) in STORED else None for each in plan["output"]]
    columns = tuple(
        Column(each.id, translator.name() if duck else "", each.type)
        for each, duck in zip(plan["output"], types, strict=True)
    )
    place = Key(translator.name(), "bigint")
    if part == LATER_FILE:
        nulls = [f"{literal(None, each.type)} AS {each.name}" for each in columns if each.name]
        return Relation(select([*nulls, f"range AS {place.name}"], "range(0)"), columns, (place,), is_in_order=True)
    table = translator.table_in(plan["relation"]["path"])
    source = translator.sources.setdefault(table, Source(translator.name(), table, types))
    items = [f"c{at} AS {column.name}" for at, column in enumerate(columns) if column.name]
    return Relation(select([*items, f"place AS {place.name}"], source.view), columns, (place,), is_in_order=True)


@entry("LocalRelation")
def _written_rows(translator: Translator, plan: Tree) -> Relation:
    if "rows" not in plan.fields:
        raise KeptOnSpark("The code holds a large table of its own.")
    columns = tuple(Column(each.id, translator.name(), each.type) for each in plan["output"])
    place, types = Key(translator.name(), "bigint"), [*(column.type for column in columns), "bigint"]
    rows = [[*row, at] for at, row in enumerate(plan["rows"])] or [[None] * len(types)]
    values = ", ".join(f"({', '.join(map(literal, row, types))})" for row in rows)
    names = [*(column.name for column in columns), place.name]
    source = f"(VALUES {values}) AS {translator.name()}({', '.join(names)})"
    return Relation(select(names, source, "" if plan["rows"] else " WHERE false"), columns, (place,), is_in_order=True)


@entry("OneRowRelation")
def _one_row(_: Translator, __: Tree) -> Relation:
    return Relation("(SELECT NULL)", (), (), is_in_order=True)


@entry("Range")
def _range(translator: Translator, plan: Tree) -> Relation:
    start, end, step = plan["start"], plan["end"], plan["step"]
    if max(abs(start), abs(end), abs(step)) >= 2**62:
        raise unlisted("so long a range")
    column = Column(plan["ids"][0], translator.name(), "bigint")
    place = Key(translator.name(), "bigint", "ASC NULLS FIRST" if step > 0 else "DESC NULLS LAST")
    source = select([f"range AS {column.name}", f"range AS {place.name}"], f"range({start}, {end}, {step})")
    return Relation(source, (column,), (place,), is_in_order=True)
