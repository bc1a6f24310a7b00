"""Texts are merged three ways, line by line."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from text_merging import likeness
from text_merging.linediff import Change, changes


@dataclass(frozen=True)
class Clash:
    """A clash holds lines that the two sides changed differently."""

    base: str
    ours: str
    theirs: str


def merged(base: str, ours: str, theirs: str) -> str | None:
    """Returns the merged text, or None if there is a clash."""
    pieces = merge(base, ours, theirs)
    texts = [piece for piece in pieces if isinstance(piece, str)]
    return "".join(texts) if len(texts) == len(pieces) else None


def merge(base: str, ours: str, theirs: str) -> list[str | Clash]:
    """Returns settled text and clashes, in order. Join the texts with one side of each clash to get a result."""
    if ours in (base, theirs) or theirs == base:
        text = theirs if ours == base else ours
        return [text] if text else []
    pieces: list[str | Clash] = []
    for settled, group in groupby(filter(None, _pieces(_lines(base), _lines(ours), _lines(theirs))), key=_is_text):
        run = list(group)
        pieces += ["".join(map(str, run))] if settled else run
    unended = _is_unended(theirs if _is_unended(ours) == _is_unended(base) else ours)
    match pieces[-1:]:
        case [str(text)] if unended:
            pieces[-1] = text.removesuffix("\n")
        case [Clash() as clash]:
            sides = zip((clash.base, clash.ours, clash.theirs), (base, ours, theirs), strict=True)
            pieces[-1] = Clash(*(side.removesuffix("\n") if _is_unended(whole) else side for side, whole in sides))
    return pieces


def _is_text(piece: str | Clash) -> bool:
    return isinstance(piece, str)


def _is_unended(text: str) -> bool:
    return text[-1:] not in "\n"


def _lines(text: str) -> list[str]:
    """Returns the lines, each with a newline, so that a missing final newline is no change to its line."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _pieces(
    base: list[str],
    ours: list[str],
    theirs: list[str],
    differ: Callable[[list[str], list[str]], Iterable[Change]] = changes,
) -> Iterator[str | Clash]:
    our_changes, their_changes = list(differ(base, ours)), list(differ(base, theirs))
    sides = _not_within(our_changes, their_changes), _not_within(their_changes, our_changes)
    position = 0
    for start, end, (our_group, their_group) in _overlapping(sides):
        yield "".join(base[position:start])
        our_text, their_text = _edited(base, start, end, our_group), _edited(base, start, end, their_group)
        if not (our_group and their_group) or our_text == their_text:
            yield our_text if our_group else their_text
        elif differ is changes:
            # Only a clash gets the finer diff: elsewhere it would make a growing edit clash with an insertion nearby.
            yield from _pieces(base[start:end], _lines(our_text), _lines(their_text), _finer_changes)
        else:
            yield Clash("".join(base[start:end]), our_text, their_text)
        position = end
    yield "".join(base[position:])


def _finer_changes(base: list[str], edited: list[str]) -> Iterator[Change]:
    """Tells the edit of a line from the lines that were added or removed beside it."""
    for start, end, lines in changes(base, edited):
        pairs = likeness.alike([*map(_traits, base[start:end])], [*map(_traits, lines)])
        yield from (Change(start + i, start + i + 1, (lines[j],)) for i, j in pairs if base[start + i] != lines[j])
        for old, new in likeness.gaps(pairs, end - start, len(lines)):
            if old or new:
                yield Change(start + old.start, start + old.stop, lines[new.start : new.stop])


def _traits(line: str) -> likeness.Traits:
    return set(pairwise(f"\n{line.strip()}\n"))


def _not_within(own: list[Change], others: list[Change]) -> list[Change]:
    """Drops the insertions that the other side made too, as part of an edit to the next or previous line."""
    growing = [change for change in others if 0 < change.end - change.start < len(change.lines)]
    starting = {change.start: change.lines for change in growing}
    ending = {change.end: change.lines for change in growing}
    return [
        Change(start, end, lines)
        for start, end, lines in own
        if start != end or lines not in (starting.get(start, ())[: len(lines)], ending.get(end, ())[-len(lines) :])
    ]


def _overlapping(sides: tuple[list[Change], list[Change]]) -> list[tuple[int, int, tuple[list[Change], list[Change]]]]:
    """Returns stretches of the base, each with the changes of both sides that share a line or an insertion point."""
    groups: list[tuple[int, int, tuple[list[Change], list[Change]]]] = []
    for change, side in sorted((change, side) for side, listed in enumerate(sides) for change in listed):
        if not groups or (change.start >= groups[-1][1] and change.end != groups[-1][0]):
            groups.append((change.start, change.end, ([], [])))
        start, end, members = groups[-1]
        members[side].append(change)
        groups[-1] = (start, max(end, change.end), members)
    return groups


def _edited(base: list[str], start: int, end: int, group: list[Change]) -> str:
    lines = []
    for change in group:
        lines += [*base[start : change.start], *change.lines]
        start = change.end
    return "".join([*lines, *base[start:end]])
