"""Two graphs are merged three ways, by the identity of their items."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from builds.specs import Value, digest
from workbook.code import CannotRewrite
from workbook.graph import wiring
from workbook.graph.model import ColorGroup, Edge, Graph, Item, Node, Text
from workbook.graph.parts import node_tests, steps, texts
from workbook.graph.parts.rules import Side, Unmergeable, by_key, whole
from workbook.nocode.model import StepList

# Where both sides changed one of these fields, their side wins.
COSMETIC = {"x", "y", "group", "shows_plot"}

ClashKind = Literal["field", "deleted", "missing", "name", "cycle", "outputs"]


class Resolution(Value):
    side: Side
    # For a clash in a text, this text replaces the whole of it.
    text: Text | None = None
    # `text` was edited from `start`, the outcome for `side` as it was then. What has changed since is kept.
    start: Text | None = None


@dataclass(frozen=True)
class Clash:
    # The key is a digest of what clashes, so that a resolution lapses when either side changes that again.
    key: str
    kind: ClashKind
    item: str
    field: str | None = None
    # The other nodes in a clash are the readers of a missing node, the second of one name, the rest of a cycle,
    # or a node's outputs.
    others: tuple[str, ...] = ()


@dataclass
class Resolver:
    """Notes each clash, and says how it is resolved. An unresolved clash falls to our side."""

    resolutions: Mapping[str, Resolution] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)

    def decide(
        self, kind: ClashKind, item: str, *sides: object, field: str | None = None, others: tuple[str, ...] = ()
    ) -> Resolution:
        clash = Clash(digest(kind, item, field, others, sides), kind, item, field, others)
        self.clashes.append(clash)
        return self.resolutions.get(clash.key, Resolution(side="ours"))


def merge(base: Graph, ours: Graph, theirs: Graph, resolver: Resolver | None = None) -> tuple[Graph, list[Clash]]:
    """Merges item by item. The result has not been checked for names, cycles or missing parents."""
    resolver = resolver or Resolver()
    merged = (
        _merge_item(key, base.items.get(key), ours.items.get(key), theirs.items.get(key), resolver)
        for key in {**ours.items, **theirs.items}
    )
    return without_lost_groups(Graph(item for item in merged if item)), resolver.clashes


def outcomes(clash: Clash, base: Graph, ours: Graph, theirs: Graph) -> list[str] | None:
    """Returns what a clashing text becomes if our side wins the parts that clash, and if theirs does."""
    if clash.field is None or clash.field not in texts.FIELDS:
        return None
    sides = _comparable(base.items.get(clash.item), ours.items[clash.item], theirs.items[clash.item])
    return texts.outcomes(sides[1], clash.field, *(texts.text_of(side, clash.field) for side in sides))


def _comparable(base: Item | None, ours: Item, theirs: Item) -> tuple[Item | None, Item, Item]:
    """Returns the three sides, adjusted so that merging their code line by line makes sense."""
    if not (isinstance(base, Node) and isinstance(ours, Node) and isinstance(theirs, Node)):
        return base, ours, theirs
    if len({base.kind, ours.kind, theirs.kind}) > 1:
        # Code can't serve as the base for merging two manual entries.
        return base.but(code="") if ours.traits.has_cells and theirs.traits.has_cells else base, ours, theirs
    for edge in base.inputs if base.traits.takes_inputs else ():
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
    """Returns the part of an item that can be in conflict."""
    if item is None or isinstance(item, ColorGroup):
        return None
    # The switch is left out while it is off, so that the keys of stored resolutions hold.
    return item.model_dump(exclude=COSMETIC if getattr(item, "reads_outside", False) else {*COSMETIC, "reads_outside"})


def _merge_item(key: str, base: Item | None, ours: Item | None, theirs: Item | None, resolver: Resolver) -> Item | None:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if ours is None or theirs is None or _nature(ours) != _nature(theirs):
        if (ours is None or theirs is None) and substance(ours or theirs) == substance(base):
            return None
        return ours if resolver.decide("deleted", key, substance(ours), substance(theirs)).side == "ours" else theirs
    base, ours, theirs = _comparable(base, ours, theirs)
    if isinstance(ours, Node) and isinstance(theirs, Node):
        if ours.traits.is_output:
            # Its one edge is from the same maker on both sides, whatever that was called then.
            theirs = theirs.but(inputs=ours.inputs)
        elif ours.template and theirs.template:
            # The two sides' values are merged, and the code is rendered from the outcome.
            theirs = theirs.but(code=ours.code)
        elif _form_and_code(ours, theirs) and all(_logic(base) != _logic(side) for side in (ours, theirs)):
            # A form and written code can't be blended, so one side's logic stands whole.
            side = resolver.decide("field", key, _logic(ours), _logic(theirs), field="template").side
            logic = _logic(ours if side == "ours" else theirs)
            ours, theirs = ours.but(**logic), theirs.but(**logic)
    changes = {}
    for name, our_value in ours:
        sides = getattr(base, name, None), our_value, getattr(theirs, name)
        try:
            changes[name] = _merge_field(ours, name, *sides, "theirs" if _is_cosmetic(ours, name) else None)
        except Unmergeable:
            chosen = resolver.decide("field", key, *sides, field=name)
            changes[name] = won = _merge_field(ours, name, *sides, chosen.side)
            if chosen.text is not None and name in ("code", "description"):
                start = won if chosen.start is None else chosen.start
                changes[name] = texts.merge(ours, name, start, won, chosen.text, "theirs")
    return ours.model_copy(update=changes)


def _nature(item: Item) -> object:
    """Two items of one id are blended only if they are of one sort, and two outputs only if they have one maker."""
    return item.item, item.inputs[0].source if isinstance(item, Node) and item.traits.is_output else None


def _alias(node: Node, source: str) -> str:
    return next((edge.alias for edge in node.inputs if edge.source == source), "")


def _form_and_code(ours: Node, theirs: Node) -> bool:
    return bool(ours.template or theirs.template) or (
        ours.kind != theirs.kind and (ours.traits.has_form or theirs.traits.has_form)
    )


def _logic(item: Item | None) -> dict[str, Any]:
    return {name: getattr(item, name, None) for name in ("kind", "template", "values", "code", "recipe", "inputs")}


def _is_cosmetic(item: Item, name: str) -> bool:
    return isinstance(item, ColorGroup) or name in COSMETIC


def _merge_edge(base: Edge | None, ours: Edge, theirs: Edge, winner: Side | None) -> Edge | None:
    if base is None:
        return whole(base, ours, theirs, winner)
    return Edge(**by_key(dict(base), dict(ours), dict(theirs), winner))


def _merge_field(item: Item, name: str, base: Any, ours: Any, theirs: Any, winner: Side | None) -> Any:
    if theirs in (base, ours) or ours == base:
        return whole(base, ours, theirs, winner)
    if name == "inputs":
        old, a, b = ({edge.alias: edge for edge in edges or ()} for edges in (base, ours, theirs))
        return tuple(by_key(old, a, b, winner, _merge_edge).values())
    if name == "recipe":
        return steps.merge(base or StepList(), ours, theirs, winner)
    if name == "tests":
        return node_tests.merge(base or (), ours, theirs, winner)
    if name in texts.FIELDS:
        return texts.merge(item, name, base or "", ours, theirs, winner)
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return by_key(base or {}, ours, theirs, winner)
    return whole(base, ours, theirs, winner)
