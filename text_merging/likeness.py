"""Changed lines or rows are matched with what they became, by the traits that they still share."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set

from text_merging import linediff

Traits = Set[Hashable]
Pair = tuple[int, int]

# Past this limit, comparing every old item with every new one takes too long.
_MAX_COMPARISONS = 2500


def alike(old: Sequence[Traits], new: Sequence[Traits]) -> list[Pair]:
    """Returns pairs of positions, in order. In each pair, one item shares at least half its traits with the other."""
    if len(old) * len(new) > _MAX_COMPARISONS:
        return [(i, j) for i, j in _by_rare_traits(old, new) if _likeness(old[i], new[j])]
    best: list[tuple[float, tuple[Pair, ...]]] = [(0, ())] * (len(new) + 1)
    for i, traits in enumerate(old):
        above, best = best, best[:1]
        for j, others in enumerate(new):
            options = [best[j], above[j + 1]]
            if likeness := _likeness(traits, others):
                options.append((above[j][0] + likeness, (*above[j][1], (i, j))))
            best.append(max(options, key=lambda option: option[0]))
    return list(best[-1][1])


def gaps(pairs: Sequence[Pair], old_length: int, new_length: int) -> Iterator[tuple[range, range]]:
    """Yields the unpaired positions on each side before each pair, and after the last."""
    x = y = 0
    for i, j in [*pairs, (old_length, new_length)]:
        yield range(x, i), range(y, j)
        x, y = i + 1, j + 1


def _likeness(a: Traits, b: Traits) -> float:
    shared = len(a & b)
    return shared / (len(a) + len(b)) if shared and 2 * shared >= min(len(a), len(b)) else 0


def _by_rare_traits(old: Sequence[Traits], new: Sequence[Traits]) -> list[Pair]:
    in_old, in_new = (Counter(trait for traits in side for trait in traits) for side in (old, new))
    holder = {trait: i for i, traits in enumerate(old) for trait in traits if in_old[trait] == in_new[trait] == 1}
    votes = (Counter(sorted(holder[trait] for trait in traits if trait in holder)) for traits in new)
    origins = [str(max(vote, key=vote.__getitem__, default="")) for vote in votes]
    return linediff.kept([str(i) for i in range(len(old))], origins)
