"""The members of a list that have no ids, such as rows, get keys from what each was in the base."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from text_merging import likeness, linediff


class Member(NamedTuple):
    # An unchanged member has the same text as in the base.
    text: str
    # An edited member still shares most of its traits with the base.
    traits: likeness.Traits


def keys(base: Sequence[Member], side: Sequence[Member], new: Sequence[Hashable], *, placed: bool) -> list[Hashable]:
    """Returns a key for each member of `side`. A member of the base has its position there as its key.

    Any other is known by its entry in `new`, and if `placed` by where it is, so that what both sides added is one.
    """
    origins, after, seen = _origins(base, side), -1, Counter[Hashable]()
    found: list[Hashable] = []
    for at, content in enumerate(new):
        if at in origins:
            after = origins[at]
            found.append(after)
        else:
            key = content, after if placed else None
            seen[key] += 1
            found.append((key, seen[key]))
    return found


def _origins(base: Sequence[Member], side: Sequence[Member]) -> dict[int, int]:
    old, new = [member.text for member in base], [member.text for member in side]
    in_place = [(at, at) for at, (a, b) in enumerate(zip(old, new, strict=False)) if a == b]
    # Among equal members, a diff may see a shift where two of them were merely edited.
    kept = max(in_place, linediff.kept(old, new), key=len)
    in_old, in_new = Counter(old), Counter(new)
    unique = {text: i for i, text in enumerate(old) if in_old[text] == in_new[text] == 1}
    origins = {j: i for i, j in kept} | {j: unique[text] for j, text in enumerate(new) if text in unique}
    found = set(origins.values())
    for old_gap, new_gap in likeness.gaps(kept, len(old), len(new)):
        gone, come = [i for i in old_gap if i not in found], [j for j in new_gap if j not in origins]
        pairs = likeness.alike([base[i].traits for i in gone], [side[j].traits for j in come])
        # A member that resembles no old one was typed over what stood in its place.
        rest = [pair for gap in likeness.gaps(pairs, len(gone), len(come)) for pair in zip(*gap, strict=False)]
        origins |= {come[j]: gone[i] for i, j in pairs + rest}
    return origins
