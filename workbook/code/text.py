"""Code is edited by position, which leaves the rest of it exactly as it was typed."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Literal, NamedTuple

NEWLINE = re.compile(r"\r\n|\r|\n")
OPENING = ("(", "[", "{")
CLOSING = (")", "]", "}")


class CannotRewrite(Exception):
    """The code can't be read, or the rewrite would change its meaning."""


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


class Finding(NamedTuple):
    start: int
    end: int
    message: str
    severity: Literal["error", "warning"] = "error"


def suggestion(name: str, candidates: Iterable[str]) -> str:
    close = get_close_matches(name, list(candidates), n=1, cutoff=0.75)
    return f" Did you mean {close[0]}?" if close else ""


def apply(code: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [code[position : edit.start], edit.text]
        position = edit.end
    return "".join([*pieces, code[position:]])


def scan(grammar: re.Pattern[str], code: str, start: int = 0) -> Iterator[Token]:
    """Yields tokens named after the grammar's groups, without comments. Unlike a real tokenizer, it never gives up."""
    for match in grammar.finditer(code, start):
        if match.lastgroup != "comment":
            yield Token(match.lastgroup or "", match[0], *match.span())


def line_starts(code: str) -> list[int]:
    return [0, *(match.end() for match in NEWLINE.finditer(code))]


def offset_of(code: str, starts: list[int], line: int, utf8_column: int) -> int:
    """Turns a position from Python's parser, which counts columns in bytes, into an offset in the code."""
    start = starts[min(line, len(starts)) - 1]
    return start + len(code[start : start + utf8_column].encode()[:utf8_column].decode(errors="ignore"))


def line_start(code: str, position: int) -> int:
    return max(code.rfind("\n", 0, position), code.rfind("\r", 0, position)) + 1


def newline_of(code: str) -> str:
    match = NEWLINE.search(code)
    return match[0] if match else "\n"


def indent(grammar: re.Pattern[str], code: str) -> str:
    """Indents each line, except those that continue a string."""
    in_strings = {
        token.start + match.end()
        for token in scan(grammar, code)
        if token.kind == "string"
        for match in NEWLINE.finditer(token.text)
    }
    # A form feed resets Python's count of indentation, so the new indentation goes after it.
    lines = re.finditer(r"(?<![^\r\n])(?:[ \t]*\f)*+(?=[^\r\n])", code)
    return apply(code, (Edit(line.end(), line.end(), "    ") for line in lines if line.start() not in in_strings))
