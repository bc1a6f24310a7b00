"""These entries write and read dates by a constant pattern, such as yyyy-MM-dd.

They hold for Spark's default parser policy, under which text that Java's strict parser refuses is simply invalid.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.date_text import RARE, by_spelling
from runtime.accelerator.entries.moments import (
    SECOND,
    from_micros,
    micros,
    or_invalid,
    plain,
    require_utc,
    times,
    within_years,
)
from runtime.accelerator.sql import let, quoted, raising
from runtime.accelerator.translation import KeptOnSpark, unlisted
from runtime.accelerator.types import MOMENTS, TEXT
from runtime.plans.trees import Tree

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# A piece is a run of one letter, text in quotes, or a character that means nothing to Java.
PIECE = re.compile(r"([A-Za-z])\1*|'[^'\0]+'(?!')|[^A-Za-z'\[\]{}#\0]")
READABLE_LITERAL = re.compile(r"[-/.:,_ A-Za-z]+")


@dataclass(frozen=True)
class Piece:
    # This is DuckDB's specifier.
    code: str
    # Both engines read text of this regular expression alike. It is empty for a piece that is only written.
    usual: str = ""
    # Java reads nothing that this does not match.
    possible: str = ""
    # A number of "fixed" width may touch another, but one of "any" width may not.
    width: str = ""


def _either_case(*words: str) -> str:
    """RE2's own flag would also take the long s and the Kelvin sign."""
    return "|".join("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)


NUMBERS = {"M": "m", "d": "d", "H": "H", "h": "I", "m": "M", "s": "S"}
FIELDS = {
    **{letter: Piece(f"%-{code}", r"\d\d?", r"[+-]?\d+", "any") for letter, code in NUMBERS.items()},
    **{letter * 2: Piece(f"%{code}", r"\d\d", r"\d\d", "fixed") for letter, code in (NUMBERS | {"y": "y"}).items()},
    "yyyy": Piece("%Y", r"\d{4}", r"\d{4}|[+-]\d+", "fixed"),
    "MMM": Piece("%b", _either_case(*(month[:3] for month in MONTHS)), r"\pL+"),
    "MMMM": Piece("%B", _either_case(*MONTHS), r"\pL+"),
    "a": Piece("%p", _either_case("am", "pm"), r"\pL+"),
}
WRITTEN = FIELDS | {
    **dict.fromkeys(("E", "EE", "EEE"), Piece("%a")),
    **{"EEEE": Piece("%A"), "D": Piece("%-j"), "DDD": Piece("%j"), "SSS": Piece("%g"), "SSSSSS": Piece("%f")},
}
READ = FIELDS | {"S" * most: Piece("%f", rf"\d{{1,{most}}}", rf"\d{{1,{most}}}", "any") for most in range(1, 7)}


class Pattern:
    def __init__(self, node: Tree, pattern: Term, fields: dict[str, Piece]) -> None:
        self._function, self._text = node["function"], pattern.constant(node)
        words = [match[0] for match in PIECE.finditer(str(self._text))]
        self.fields = [word for word in words if word[0].isascii() and word[0].isalpha()]
        if "".join(words) != self._text or not self.fields or not set(self.fields) <= set(fields):
            raise self.unlisted()
        self.literals = [word.strip("'") for word in words if word not in fields]
        self.pieces = [fields.get(word) or _literal(word.strip("'")) for word in words]
        self.format = "".join(piece.code for piece in self.pieces)

    def unlisted(self) -> KeptOnSpark:
        return unlisted(f"{self._function} with the pattern {self._text!r}")


def _literal(text: str) -> Piece:
    possible = "".join(r"\pL" if letter.isalpha() else re.escape(letter) for letter in text)
    return Piece(text.replace("%", "%%"), re.escape(text), possible)


@entry("DateFormatClass")
def _format_timestamp(node: Tree, moment: Term, pattern: Term) -> str:
    return f"strftime({plain(moment)}, {quoted(Pattern(node, pattern, WRITTEN).format)})"


@entry("FromUnixTime")
def _format_seconds(node: Tree, seconds: Term, pattern: Term) -> str:
    require_utc(node)
    written = f"strftime({within_years('moment', 'timestamp_ntz')}, {quoted(Pattern(node, pattern, WRITTEN).format)})"
    return raising(let(written, moment=f"make_timestamp({times(seconds, SECOND)})"))


@entry("GetTimestamp", takes=TEXT)
@entry("GetTimestamp", takes=MOMENTS | TEXT, gives={"timestamp"})
def _read_timestamp(node: Tree, value: Term, pattern: Term) -> str:
    return from_micros(_read_micros(node, value, pattern), node.type)


@entry("UnixTimestamp", "ToUnixTimestamp", takes=MOMENTS | TEXT)
def _read_seconds(node: Tree, value: Term, pattern: Term) -> str:
    require_utc(node)
    return f"{_read_micros(node, value, pattern)} // {SECOND}"


def _read_micros(node: Tree, value: Term, term: Term) -> str:
    pattern = Pattern(node, term, READ)
    if not _is_readable(pattern):
        raise pattern.unlisted()
    if value.type in MOMENTS:
        return raising(micros(value))
    read = f"try_strptime({value}, {quoted(pattern.format)})"
    # DuckDB puts a year of two digits between 1969 and 2068, and takes 1900 for none. Spark takes 20yy, and 1970.
    if "yy" in pattern.fields:
        read = let("moment + to_years(CASE WHEN year(moment) < 2000 THEN 100 ELSE 0 END)", moment=read)
    elif "yyyy" not in pattern.fields:
        read = f"{read} + to_years(70)"
    usual = "".join(f"(?:{piece.usual})" for piece in pattern.pieces)
    possible = "".join(f"(?:{piece.possible})" for piece in pattern.pieces)
    found = by_spelling(value, [(usual, f"epoch_us({read})"), (possible, RARE)])
    return raising(or_invalid(found, value, fails=node["failOnError"]))


def _is_readable(pattern: Pattern) -> bool:
    """The engines differ on repeated fields, on half a 12-hour clock, on where a number ends, and on spare spaces."""
    letters = [field[0] for field in pattern.fields]
    widths = [{left.width, right.width} for left, right in pairwise(pattern.pieces)]
    return (
        len(set(letters)) == len(letters)
        and {"H", "h", "a"}.intersection(letters) in (set(), {"H"}, {"h", "a"})
        and not any("any" in pair and "" not in pair for pair in widths)
        and all(map(READABLE_LITERAL.fullmatch, pattern.literals))
        and pattern.format.split(" ") == pattern.format.split()
    )
