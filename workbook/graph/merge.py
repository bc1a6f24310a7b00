"""The three-way merge of two graphs, by the identity of their items."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from builds.specs import Value, digest
from catalog.text import textmerge
from workbook.code import CannotRewrite
from workbook.graph import manual_entry, wiring
from workbook.graph.model import ColorGroup, Graph, Item, Node, Text
from workbook.steps import order
from workbook.steps.model import Recipe

# Where both sides changed one of these, theirs wins.
COSMETIC = {"x", "y", "group", "shows_plot"}
TEXTS = {"code", "description"}

Side = Literal["ours", "theirs"]
ClashKind = Literal["field", "deleted", "missing", "name", "cycle"]


class Resolution(Value):
    side: Side
    # For a clash in a text: what to put in the place of the whole text.
    text: Text | None = None


@dataclass(frozen=True)
class Clash:
    # A digest of what clashes, so that a resolution lapses when either side changes that again.
    key: str
    kind: ClashKind
    item: str
    field: str | None = None
    # The other nodes in it: those that read a missing one, the second of one name, the rest of a cycle.
    others: tuple[str, ...] = ()


@dataclass
class Referee:
    """Notes each clash, and says how it is resolved. One that is not falls to our side."""

    resolutions: Mapping[str, Resolution] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)

    def decide(
        self, kind: ClashKind, item: str, *sides: object, field: str | None = None, others: tuple[str, ...] = ()
    ) -> Resolution:
        clash = Clash(digest(kind, item, field, others, sides), kind, item, field, others)
        self.clashes.append(clash)
        return self.resolutions.get(clash.key, Resolution(side="ours"))


class _Unmergeable(Exception):
    pass


def merge(base: Graph, ours: Graph, theirs: Graph, referee: Referee | None = None) -> tuple[Graph, list[Clash]]:
    """Item by item. The graph has not been checked for names, cycles or missing parents."""
    referee = referee or Referee()
    merged = (
        _merge_item(key, base.items.get(key), ours.items.get(key), theirs.items.get(key), referee)
        for key in {**ours.items, **theirs.items}
    )
    return without_lost_groups(Graph(item for item in merged if item)), referee.clashes


def merged_recipe(base: Recipe, ours: Recipe, theirs: Recipe, winner: Side | None = None) -> Recipe | None:
    """None if there is a clash, and no winner."""
    try:
        return _merge_recipes(base, ours, theirs, winner)
    except _Unmergeable:
        return None


def comparable(base: Item | None, ours: Item, theirs: Item) -> tuple[Item | None, Item, Item]:
    """The three sides, made such that merging their code line by line gives sense."""
    if not (isinstance(base, Node) and isinstance(ours, Node) and isinstance(theirs, Node)):
        return base, ours, theirs
    if len({base.kind, ours.kind, theirs.kind}) > 1:
        return base, ours, theirs
    both_changed = len({side.code for side in (base, ours, theirs)}) == 3
    if base.kind == "table" and both_changed and len(set(map(manual_entry.columns_of, (base, ours, theirs)))) > 1:
        # A row of one side does not fit the columns of the other. With no base, one of the tables stands whole.
        return base.but(code=""), ours, theirs
    for edge in base.inputs if base.takes_inputs else ():
        ours_now, theirs_now = (_alias(side, edge.source) for side in (ours, theirs))
        # One side renamed an input, of which the other may have added a use, or changed the type.
        with suppress(CannotRewrite):
            if ours_now == edge.alias and theirs_now not in ("", edge.alias):
                base, ours = (wiring.with_alias(side, edge.source, theirs_now) for side in (base, ours))
            elif theirs_now == edge.alias and ours_now not in ("", edge.alias):
                base, theirs = (wiring.with_alias(side, edge.source, ours_now) for side in (base, theirs))
    return base, ours, theirs


def without_lost_groups(graph: Graph) -> Graph:
    return graph.put(
        *(node.but(group=None) for node in graph.nodes.values() if node.group not in (None, *graph.groups))
    )


def substance(item: Item | None) -> dict[str, Any] | None:
    """The part of an item that can be in conflict."""
    return None if item is None or isinstance(item, ColorGroup) else item.model_dump(exclude=COSMETIC)


def _merge_item(key: str, base: Item | None, ours: Item | None, theirs: Item | None, referee: Referee) -> Item | None:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if ours is None or theirs is None or ours.item != theirs.item:
        if (ours is None or theirs is None) and substance(ours or theirs) == substance(base):
            return None
        return ours if referee.decide("deleted", key, substance(ours), substance(theirs)).side == "ours" else theirs
    base, ours, theirs = comparable(base, ours, theirs)
    if isinstance(ours, Node) and isinstance(theirs, Node):
        if ours.template and theirs.template:
            # Their values are merged, and the code is rendered from the outcome.
            theirs = theirs.but(code=ours.code)
        elif _form_and_code(ours, theirs) and all(_logic(base) != _logic(side) for side in (ours, theirs)):
            # A form and written code can't be blended, so one side's logic stands whole.
            side = referee.decide("field", key, _logic(ours), _logic(theirs), field="template").side
            logic = _logic(ours if side == "ours" else theirs)
            ours, theirs = ours.but(**logic), theirs.but(**logic)
    changes = {}
    for name, our_value in ours:
        sides = getattr(base, name, None), our_value, getattr(theirs, name)
        try:
            changes[name] = _merge_field(name, *sides, "theirs" if _is_cosmetic(ours, name) else None)
        except _Unmergeable:
            chosen = referee.decide("field", key, *sides, field=name)
            is_written = chosen.text is not None and name in TEXTS
            changes[name] = chosen.text if is_written else _merge_field(name, *sides, chosen.side)
    return ours.model_copy(update=changes)


def _alias(node: Node, source: str) -> str:
    return next((edge.alias for edge in node.inputs if edge.source == source), "")


def _form_and_code(ours: Node, theirs: Node) -> bool:
    return bool(ours.template or theirs.template) or (ours.kind == "nocode") != (theirs.kind == "nocode")


def _logic(item: Item | None) -> dict[str, Any]:
    return {name: getattr(item, name, None) for name in ("kind", "template", "values", "code", "recipe", "inputs")}


def _is_cosmetic(item: Item, name: str) -> bool:
    return isinstance(item, ColorGroup) or name in COSMETIC


def _merge_field(name: str, base: Any, ours: Any, theirs: Any, winner: Side | None) -> Any:
    """The winner gets only the lines or entries that clash. Both sides keep their other changes."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if name == "inputs":
        by_alias = [{edge.alias: edge for edge in edges or ()} for edges in (base, ours, theirs)]
        return tuple(_merge_entries(by_alias[0], by_alias[1], by_alias[2], winner).values())
    if name == "recipe":
        return _merge_recipes(base or Recipe(), ours, theirs, winner)
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return _merge_entries(base or {}, ours, theirs, winner)
    if name in TEXTS:
        pieces = textmerge.merge(base or "", ours, theirs)
        return "".join(piece if isinstance(piece, str) else _pick(piece.ours, piece.theirs, winner) for piece in pieces)
    return _pick(ours, theirs, winner)


def _merge_recipes(base: Recipe, ours: Recipe, theirs: Recipe, winner: Side | None) -> Recipe:
    """Step by step, and within a step field by field."""
    sides = [{step.id: vars(step) for step in recipe.steps} for recipe in (base, ours, theirs)]
    classes = {step.id: type(step) for step in (*theirs.steps, *ours.steps)}
    # Steps of two kinds under one id have no fields in common.
    if any(classes.get(step.id, type(step)) is not type(step) for step in (*base.steps, *theirs.steps)):
        return cast(Recipe, _pick(ours, theirs, winner))
    fields = _merge_entries(sides[0], sides[1], sides[2], winner)
    ids = [list(side) for side in sides]
    orders = order.shared_orders(*ids)
    leading, other = ids[1:] if _merge_field("", orders[0], orders[1], orders[2], winner) == orders[1] else ids[:0:-1]
    steps = tuple(classes[key](**fields[key]) for key in order.interleaved(leading, other, fields))
    source = _merge_field("", base.source, ours.source, theirs.source, winner)
    return ours.model_copy(update={"source": source, "steps": steps})


def _merge_entries(
    base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any], winner: Side | None
) -> dict[str, Any]:
    merged = {
        key: _merge_field("", base.get(key), ours.get(key), theirs.get(key), winner) for key in {**ours, **theirs}
    }
    return {key: value for key, value in merged.items() if value is not None}


def _pick(ours: Any, theirs: Any, winner: Side | None) -> Any:
    if winner is None:
        raise _Unmergeable
    return ours if winner == "ours" else theirs
