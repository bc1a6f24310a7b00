"""These rules merge single values, and lists whose members have keys."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, Literal, TypeVar

Side = Literal["ours", "theirs"]
SIDES: tuple[Side, Side] = ("ours", "theirs")
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Rule = Callable[[Any, Any, Any, Side | None], Any]


class Unmergeable(Exception):
    """Both sides changed one part, and there is no winner."""


def pick(ours: T, theirs: T, winner: Side | None) -> T:
    if winner is None:
        raise Unmergeable
    return ours if winner == "ours" else theirs


def whole(base: T, ours: T, theirs: T, winner: Side | None) -> T:
    if theirs in (base, ours):
        return ours
    return theirs if ours == base else pick(ours, theirs, winner)


def by_key(
    base: Mapping[K, Any], ours: Mapping[K, Any], theirs: Mapping[K, Any], winner: Side | None, rule: Rule = whole
) -> dict[K, Any]:
    """`rule` merges a member that both sides have. Removing one clashes with changing it."""
    merged = {
        key: (rule if key in ours and key in theirs else whole)(base.get(key), ours.get(key), theirs.get(key), winner)
        for key in {**ours, **theirs}
    }
    return {key: value for key, value in merged.items() if value is not None}


def in_order(sides: Sequence[Collection[K]], kept: Collection[K], winner: Side | None) -> list[K]:
    """Orders the keys as the side that reordered them did. Where both sides added keys, ours come first."""
    shared = set(sides[0]).intersection(*sides)
    base, ours, theirs = ([key for key in side if key in shared] for side in sides)
    leading, other = sides[1:] if whole(base, ours, theirs, winner) == ours else sides[:0:-1]
    following: dict[K | None, list[K]] = defaultdict(list)
    last = None
    for key in (key for key in other if key in kept):
        if key in leading:
            last = key
        else:
            following[last].append(key)
    order, waiting = [], following[None]
    for key in (key for key in leading if key in kept):
        if key in other:
            order += waiting
            waiting = following[key]
        order.append(key)
    return order + waiting
