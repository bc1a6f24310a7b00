"""This diff finds the lines that changed. Unlike difflib's, it stays near linear in time when lines repeat."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

# Past these limits, a stretch counts as replaced whole, which is coarser but never wrong.
_MAX_DEPTH = 8
_MAX_EDITS = 400


class Change(NamedTuple):
    """`lines` take the place of `base[start:end]`."""

    start: int
    end: int
    lines: tuple[str, ...]


def changes(base: list[str], edited: list[str]) -> Iterator[Change]:
    start = edited_start = 0
    for end, edited_end in [*kept(base, edited), (len(base), len(edited))]:
        lines = tuple(edited[edited_start:edited_end])
        if len(lines) == end - start:
            # Each line is a change of its own, since the other side may have made some of the same changes.
            yield from (Change(at, at + 1, (line,)) for at, line in enumerate(lines, start) if line != base[at])
        else:
            yield Change(start, end, lines)
        start, edited_start = end + 1, edited_end + 1


def kept(a: list[str], b: list[str], depth: int = 0) -> list[tuple[int, int]]:
    """Returns the pairs of equal lines, in order, by a patience diff, or by Myers' where no line is unique."""
    head = tail = 0
    shortest = min(len(a), len(b))
    while head < shortest and a[head] == b[head]:
        head += 1
    while tail < shortest - head and a[-1 - tail] == b[-1 - tail]:
        tail += 1
    middle_a, middle_b = a[head : len(a) - tail], b[head : len(b) - tail]
    middle: list[tuple[int, int]] = []
    if not set(middle_a).isdisjoint(middle_b):
        anchors = _anchors(middle_a, middle_b) if depth < _MAX_DEPTH else []
        middle = _around(anchors, middle_a, middle_b, depth) if anchors else _myers(middle_a, middle_b)
    return [
        *((i, i) for i in range(head)),
        *((head + i, head + j) for i, j in middle),
        *((len(a) - i, len(b) - i) for i in range(tail, 0, -1)),
    ]


def _around(anchors: list[tuple[int, int]], a: list[str], b: list[str], depth: int) -> list[tuple[int, int]]:
    pairs = []
    x = y = 0
    for i, j in [*anchors, (len(a), len(b))]:
        pairs += [(x + p, y + q) for p, q in kept(a[x:i], b[y:j], depth + 1)]
        pairs.append((i, j))
        x, y = i + 1, j + 1
    return pairs[:-1]


def _anchors(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """Returns the longest run of lines that occur once on each side, in the same order."""
    in_a, in_b = Counter(a), Counter(b)
    places = {line: j for j, line in enumerate(b) if in_a[line] == in_b[line] == 1}
    origins = {places[line]: i for i, line in enumerate(a) if line in places}
    ends: list[int] = []
    previous = {}
    for j in origins:
        length = bisect_left(ends, j)
        previous[j] = ends[length - 1] if length else -1
        ends[length : length + 1] = [j]
    run = []
    j = ends[-1] if ends else -1
    while j >= 0:
        run.append((origins[j], j))
        j = previous[j]
    return run[::-1]


class _Path(NamedTuple):
    """A path ends with equal lines from `a[start]` up to `a[end]`, on the diagonal `i - j`."""

    start: int
    end: int
    diagonal: int
    before: "_Path | None"


def _myers(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    furthest = {1: _Path(0, 0, 1, None)}
    for edits in range(_MAX_EDITS):
        for k in range(-edits, edits + 1, 2):
            inserts = k == -edits or (k != edits and furthest[k - 1].end < furthest[k + 1].end)
            before = furthest[k + 1 if inserts else k - 1]
            start = end = before.end + (not inserts)
            while end < len(a) and end - k < len(b) and a[end] == b[end - k]:
                end += 1
            furthest[k] = _Path(start, end, k, before)
            if end >= len(a) and end - k >= len(b):
                return _pairs(furthest[k])
    return []


def _pairs(path: _Path | None) -> list[tuple[int, int]]:
    pairs = []
    while path:
        pairs += [(i, i - path.diagonal) for i in reversed(range(path.start, path.end))]
        path = path.before
    return pairs[::-1]
