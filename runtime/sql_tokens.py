"""The server and modules split Spark SQL into tokens here, with sqlglot's tokenizer. Broken SQL is expected."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar, Literal, NamedTuple

from sqlglot.dialects import Spark
from sqlglot.errors import TokenError
from sqlglot.tokens import TokenType

Kind = Literal["name", "string", "symbol", "comment", "unclosed quote", "unclosed backtick", "unclosed comment"]

# The tokenizer skips comments, so they are picked out of the text between its tokens.
_SKIPPED = re.compile(r"\s*+(--[^\r\n]*|/\*.*?\*/)?", re.DOTALL)
_OPENING = re.compile(r"""[rRnN]?(['"`]|/\*)""")
_UNCLOSED: dict[str, Kind] = {"`": "unclosed backtick", "/*": "unclosed comment"}


class Token(NamedTuple):
    # Keywords, numbers and names in backticks are all names.
    kind: Kind
    # The text is as it was typed, with its quotes and escapes.
    text: str
    start: int
    end: int


class _Tokenizer(Spark.Tokenizer):
    """This tokenizer gives each word and symbol alone, where the parser's joins `GROUP BY` or all after `SHOW`."""

    KEYWORDS: ClassVar[dict[str, TokenType]] = {}
    HEX_STRINGS: ClassVar[list[str | tuple[str, str]]] = []
    NUMBERS_CAN_HAVE_DECIMALS = False
    # The SQL of stored no-code nodes, and so their fingerprints, count on a comment's ending at the first `*/`.
    NESTED_COMMENTS = False


def tokens(sql: str) -> list[Token]:
    """Leaves out the comments that are closed."""
    return [token for token in with_comments(sql) if token.kind != "comment"]


def with_comments(sql: str) -> Iterator[Token]:
    """Leaves out only white space. An opening that is never closed is a token, and what follows it is read as code."""
    # To sqlglot, but not to Spark, `{#` starts a comment.
    masked, position = sql.replace("{#", "{?"), 0
    while True:
        for start, end in [*_spans(masked, position), (len(sql), len(sql))]:
            while (skipped := _SKIPPED.match(masked, position, start)) and skipped.end() > position:
                position = skipped.end()
                if skipped[1]:
                    yield Token("comment", sql[skipped.start(1) : position], *skipped.span(1))
            if start < end:
                yield Token(_kind(sql[start:end]), sql[start:end], start, position := end)
        if not (opening := _OPENING.match(masked, position)):
            return
        yield Token(_UNCLOSED.get(opening[1], "unclosed quote"), opening[0], *opening.span())
        # No later opening of this sort is closed either, and trying each would take quadratic time.
        masked, position = masked.replace(opening[1], "?" * len(opening[1])), opening.end()


def as_highlighted(sql: str) -> Iterator[Token]:
    """Reads as an editor does, where a quote or a comment that is never closed takes the rest of the text."""
    for token in with_comments(sql):
        if token.kind in ("unclosed quote", "unclosed comment"):
            yield token._replace(text=sql[token.start :], end=len(sql))
            return
        yield token


def _spans(sql: str, start: int) -> list[tuple[int, int]]:
    """Finds the tokens up to the first opening that is never closed."""
    tokenizer = _Tokenizer(dialect="spark")
    with suppress(TokenError):
        tokenizer.tokenize(sql[start:])
    return [(start + token.start, start + token.end + 1) for token in tokenizer.tokens]


def _kind(text: str) -> Kind:
    if text in _Tokenizer.SINGLE_TOKENS:
        return "symbol"
    return "string" if text.endswith(("'", '"')) else "name"
