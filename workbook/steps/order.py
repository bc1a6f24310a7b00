"""The order of steps after a three-way merge."""

from collections.abc import Collection, Sequence


def shared_orders(*sides: Sequence[str]) -> list[list[str]]:
    """Each side's order of the steps that all sides have."""
    shared = set(sides[0]).intersection(*sides)
    return [[key for key in side if key in shared] for side in sides]


def interleaved(leading: Sequence[str], other: Sequence[str], kept: Collection[str]) -> list[str]:
    """A step that only `other` has follows the step that it follows there, and any that `leading` added there."""
    order = [key for key in leading if key in kept]
    at = 0
    for key in other:
        if key in order:
            at = order.index(key) + 1
        elif key in kept:
            while at < len(order) and order[at] not in other:
                at += 1
            order.insert(at, key)
            at += 1
    return order
