"""No-code nodes are merged step by step, a step field by field, and a list entry by entry."""

from collections.abc import Hashable
from typing import Any

from pydantic import ValidationError

from builds.specs import Value
from workbook.graph.parts import identity
from workbook.graph.parts.rules import Side, by_key, in_order, pick, whole
from workbook.nocode.model import Step, StepList


def merge(base: StepList, ours: StepList, theirs: StepList, winner: Side | None) -> StepList:
    old, a, b = ({step.id: step for step in step_list.steps} for step_list in (base, ours, theirs))
    try:
        steps = by_key(old, a, b, winner, _step)
        source = whole(base.source, ours.source, theirs.source, winner)
        return StepList(source=source, steps=tuple(steps[key] for key in in_order([old, a, b], steps, winner)))
    except ValidationError:
        # Together the two sides have too many steps or entries.
        return pick(ours, theirs, winner)


def _step(base: Step | None, ours: Step, theirs: Step, winner: Side | None) -> Step | None:
    # Steps of two kinds under one id have no fields in common.
    if len({type(step) for step in (base, ours, theirs) if step}) > 1:
        return whole(base, ours, theirs, winner)
    return type(ours)(**by_key(vars(base) if base else {}, vars(ours), vars(theirs), winner, _field))


def _field(base: Any, ours: Any, theirs: Any, winner: Side | None) -> Any:
    if not isinstance(ours, tuple) or base in (ours, theirs) or ours == theirs:
        return whole(base, ours, theirs, winner)
    old, a, b = dict[Hashable, Any](enumerate(base or ())), _keyed(base or (), ours), _keyed(base or (), theirs)
    kept = by_key(old, a, b, winner)
    merged: list[Any] = []
    for entry in (kept[key] for key in in_order([old, a, b], kept, winner)):
        # One side may have added what the other made of an old entry.
        if merged.count(entry) < max(ours.count(entry), theirs.count(entry)):
            merged.append(entry)
    return tuple(merged)


def _keyed(base: tuple[Value | str, ...], side: tuple[Value | str, ...]) -> dict[Hashable, Any]:
    old, new = ([*map(_member, entries)] for entries in (base, side))
    return dict(zip(identity.keys(old, new, [member.text for member in new], placed=False), side, strict=True))


def _member(entry: Value | str) -> identity.Member:
    return identity.Member(repr(entry), set() if isinstance(entry, str) else {field for field in entry if field[1]})
