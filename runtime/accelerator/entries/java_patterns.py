"""A regular expression of Java's is rewritten for DuckDB's RE2, if it keeps to what both match alike.

Both prefer the leftmost match, the first alternative and the longest (or shortest) repeat. They part at repeats of
what can be empty, and Java's word boundaries and Unicode classes change with its version, so those are left out.
"""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NoReturn

from runtime.accelerator.translation import unlisted

# Each pair is the first and the last code point of a range.
Ranges = list[tuple[int, int]]

LAST_CODE_POINT = 0x10FFFF
SURROGATES = (0xD800, 0xDFFF)
LINE_ENDS = "\n\r\x85\u2028\u2029"
CLASSES = {"d": string.digits, "w": string.ascii_letters + string.digits + "_", "s": " \t\n\v\f\r"}
CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
# RE2 takes no higher count in a repeat, and no higher group in a replacement.
MOST_REPEATS, LAST_GROUP = 1000, 9
# Java nests a call for each step of a match, and this many fill less than half of a module's 4 MB stack.
MOST_CALLS = 16_000
CALLS_OF_A_GROUP = 5


@dataclass(frozen=True)
class Piece:
    re2: str
    # This is the only text that the piece matches, if it is made of plain letters.
    letters: str | None = None
    may_be_empty: bool = False
    is_at_start: bool = False
    # Java nests at most this many calls to match the piece, with one round of each endless repeat.
    calls: int = 1


class JavaPattern:
    """Raises KeptOnSpark for a pattern that is invalid, or that RE2 might match in another way."""

    def __init__(self, source: str) -> None:
        self._source, self._at = source, 0
        self._groups = 0
        self._repeated_groups: set[int] = set()
        self._recurses = False
        # RE2 gets `$` as the very end, while Java also matches it before a final line end.
        self.has_dollar = self.has_anchor = False
        self._flags = self._take(r"\(\?[is]+\)")
        self.whole = self._alternatives()
        if self._at < len(source) or self.whole.calls > MOST_CALLS:
            self._decline()

    @property
    def longest_text(self) -> int | None:
        """Java may overflow its stack on a longer text."""
        return MOST_CALLS // self.whole.calls if self._recurses else None

    def group(self, number: object) -> int:
        """In a repeat, Java can keep what a group matched in a round that it then gave up."""
        if not isinstance(number, int) or not 0 <= number <= min(self._groups, LAST_GROUP):
            raise unlisted(f"group {number} of this regular expression")
        if number in self._repeated_groups:
            raise unlisted("a repeated group of a regular expression")
        return number

    def replacement(self, text: str) -> str:
        def rewritten(match: re.Match[str]) -> str:
            if match["digits"]:
                # Java reads as many digits as name a group.
                digits = match["digits"]
                count = max((n for n in range(2, len(digits[:9]) + 1) if int(digits[:n]) <= self._groups), default=1)
                return f"\\{self.group(int(digits[:count]))}{digits[count:]}"
            if not match["letter"]:
                raise unlisted("this replacement for a regular expression")
            return match["letter"].replace("\\", "\\\\")

        return re.sub(r"(?s)\$(?P<digits>[0-9]{0,9})|\\(?P<letter>.?)", rewritten, text)

    def _decline(self) -> NoReturn:
        raise unlisted("this regular expression")

    def _take(self, pattern: str) -> str:
        match = re.compile(pattern, re.DOTALL).match(self._source, self._at)
        self._at = match.end() if match else self._at
        return match[0] if match else ""

    def _alternatives(self) -> Piece:
        choices = [self._sequence()]
        while self._take(r"\|"):
            choices.append(self._sequence())
        return Piece(
            "|".join(each.re2 for each in choices),
            choices[0].letters if len(choices) == 1 else None,
            any(each.may_be_empty for each in choices),
            all(each.is_at_start for each in choices),
            max(each.calls for each in choices) + 2,
        )

    def _sequence(self) -> Piece:
        pieces = []
        while self._source[self._at : self._at + 1] not in ("", "|", ")"):
            pieces.append(self._repeat())
        letters = [each.letters for each in pieces if each.letters is not None]
        return Piece(
            "".join(each.re2 for each in pieces),
            "".join(letters) if len(letters) == len(pieces) else None,
            all(each.may_be_empty for each in pieces),
            bool(pieces) and pieces[0].is_at_start,
            sum(each.calls for each in pieces),
        )

    def _repeat(self) -> Piece:
        groups_before, is_group = self._groups, self._source[self._at] == "("
        piece = self._atom()
        if not (sign := self._take(r"[?*+]|\{(0|[1-9][0-9]{0,3})(,([1-9][0-9]{0,3})?)?\}")):
            return piece
        counts = [int(each) if each else None for each in sign[1:-1].split(",")]
        least, most = REPEATS.get(sign) or (counts[0] or 0, counts[-1])
        rounds = least + 1 if most is None else most
        if piece.may_be_empty or not max(least, 1) <= rounds <= MOST_REPEATS:
            self._decline()
        if sign != "?":
            self._repeated_groups.update(range(groups_before + 1, self._groups + 1))
        self._recurses |= is_group and most is None
        lazy = self._take(r"\?")
        return Piece(piece.re2 + sign + lazy, may_be_empty=least == 0, calls=piece.calls * rounds + 1)

    def _atom(self) -> Piece:
        if opening := self._take(r"\((\?:)?"):
            self._groups += opening == "("
            inner = self._alternatives()
            if not self._take(r"\)"):
                self._decline()
            return replace(inner, re2=f"{opening}{inner.re2})", calls=inner.calls + CALLS_OF_A_GROUP)
        if anchor := self._take(r"[$^]|\\[AZz]"):
            is_start = anchor in ("^", r"\A")
            self.has_anchor = True
            self.has_dollar |= anchor in ("$", r"\Z")
            return Piece(r"\A" if is_start else r"\z", may_be_empty=True, is_at_start=is_start)
        if self._take(r"\."):
            return _one_of(_all_but(_ranges("" if "s" in self._flags else LINE_ENDS)))
        if opening := self._take(r"\[\^?"):
            members = self._in_either_case(self._members())
            return _one_of(_all_but(members) if "^" in opening else members)
        if self._take(r"[?*+{]"):
            self._decline()
        return _one_of(self._in_either_case(self._named_class() or _ranges(self._letter())))

    def _members(self) -> Ranges:
        members: Ranges = []
        while not (members and self._take(r"\]")):
            members += self._named_class() or [self._range()]
        return members

    def _range(self) -> tuple[int, int]:
        first = self._member()
        last = self._member() if self._take(r"-(?!\])") else first
        # Whether half of a surrogate pair can match depends on Java's version.
        if first > last or first < SURROGATES[0] < last:
            self._decline()
        return first, last

    def _member(self) -> int:
        if self._take(r"[\[\]]|&&"):
            self._decline()
        return ord(self._letter())

    def _named_class(self) -> Ranges:
        if not (name := self._take(r"\\[dwsDWS]")[1:]):
            return []
        members = _ranges(CLASSES[name.lower()])
        return members if name.islower() else _all_but(members)

    def _letter(self) -> str:
        if code := self._take(r"\\(x[0-9a-fA-F]{2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})"):
            return chr(int(code[2:], 16))
        if control := self._take(r"\\[tnrf]"):
            return CONTROLS[control[1]]
        return self._take(r"\\[^0-9A-Za-z]|[^\\]")[-1:] or self._decline()

    def _in_either_case(self, members: Ranges) -> Ranges:
        """Java's (?i) knows only ASCII's letters."""
        if "i" not in self._flags:
            return members
        found = (each for each in string.ascii_letters if any(first <= ord(each) <= last for first, last in members))
        return members + _ranges(each.swapcase() for each in found)


def _ranges(letters: Iterable[str]) -> Ranges:
    return [(ord(each), ord(each)) for each in letters]


def _all_but(members: Ranges) -> Ranges:
    gaps, start = [], 0
    for first, last in [*sorted(members), (LAST_CODE_POINT + 1, 0)]:
        if first > start:
            gaps.append((start, first - 1))
        start = max(start, last + 1)
    return gaps


def _one_of(members: Ranges) -> Piece:
    members = _all_but(_all_but(members))
    if len(members) == 1 and (only := members[0][0]) == members[0][1]:
        return Piece(rf"\x{{{only:x}}}", chr(only))
    # No text holds a surrogate. It keeps RE2 from reading [Kk] as "k in any case", which it gets wrong in alternatives.
    return Piece("[{}]".format("".join(rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last in [*members, SURROGATES])))
