"""Whatever an editor holds as one text is merged here, both while people type and when branches merge."""

from typing import Literal

from pydantic import ValidationError

from common.errors import Refused
from common.validation import explain
from text_merging import textmerge
from workbook.graph.model import Item, Node
from workbook.graph.parts import node_tests, steps, tables
from workbook.graph.parts.rules import SIDES, Side, pick, whole
from workbook.nocode.model import StepList
from workbook.testing.model import as_text, tests_in

# The field `recipe` holds the steps of a no-code node, whose text is their JSON. So it is with `tests`.
TextField = Literal["code", "description", "recipe", "tests"]
FIELDS = ("code", "description", "recipe", "tests")


def text_of(item: Item | None, field: str) -> str:
    value = getattr(item, field, "")
    if isinstance(value, tuple):
        return as_text(value)
    return value.model_dump_json() if isinstance(value, StepList) else value


def steps_in(text: str) -> StepList:
    try:
        return StepList.model_validate_json(text or "{}")
    except ValidationError as error:
        raise Refused(explain(error.errors(), "The list of steps")) from None


def part_of(item: Item, field: str) -> Literal["lines", "cells", "step", "test"]:
    """Names the part of that text that can clash."""
    if field == "tests":
        return "test"
    if field == "recipe":
        return "step"
    return "cells" if field == "code" and isinstance(item, Node) and item.traits.has_cells else "lines"


def merge(item: Item, field: str, base: str, ours: str, theirs: str, winner: Side | None = None) -> str:
    part = part_of(item, field)
    if part == "step":
        return steps.merge(steps_in(base), steps_in(ours), steps_in(theirs), winner).model_dump_json()
    if part == "test":
        return as_text(node_tests.merge(tests_in(base), tests_in(ours), tests_in(theirs), winner))
    if len({base, ours, theirs}) < 3:
        return whole(base, ours, theirs, winner)
    if part == "cells":
        return tables.merge(base, ours, theirs, winner)
    pieces = textmerge.merge(base, ours, theirs)
    return "".join(piece if isinstance(piece, str) else pick(piece.ours, piece.theirs, winner) for piece in pieces)


def outcomes(item: Item, field: str, base: str, ours: str, theirs: str) -> list[str]:
    """Returns what the text becomes if our side wins the parts that clash, and if theirs does."""
    return [merge(item, field, base, ours, theirs, side) for side in SIDES]
