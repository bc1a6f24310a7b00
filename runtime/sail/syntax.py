"""No-code steps need `* EXCEPT (…)` and `FROM t |> SET c = …`, which Sail can't parse, so they are spelled out.

Both come down to a list of columns, so each takes asking Sail which columns the table has.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from runtime import sql_tokens
from runtime.nodes.sources import NodeError

ColumnsOf = Callable[[str], list[str]]

AFTER_FROM = {"WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "SORT", "LIMIT", "UNION", "INTERSECT", "EXCEPT", "MINUS"}
QUERY_STARTS = {"SELECT", "WITH", "VALUES", "TABLE", "FROM", "("}
# A no-code step puts this in names, and Spark puts nothing in its place.
EMPTY_VARIABLE = "${flintbook.nothing}"


@dataclass(frozen=True)
class Token:
    # The word is in upper case.
    word: str
    start: int
    end: int
    # A bracket has the depth of what is around it.
    depth: int


def spelled_out(query: str, columns_of: ColumnsOf) -> str:
    query = query.replace(EMPTY_VARIABLE, "")
    while (plainer := Query(query, columns_of).with_one_less()) is not None:
        query = plainer
    return query


class Query:
    def __init__(self, text: str, columns_of: ColumnsOf) -> None:
        self._text = text
        self._columns_of = columns_of
        self._tokens = list(_tokens(text))
        self._words = [token.word for token in self._tokens]

    def with_one_less(self) -> str | None:
        """Rewrites one construct, the one whose query ends first and so reads from no other."""
        found = [(at, self._star_except) for at in self._places("*", "EXCEPT", "(") if not self._starts_query(at + 3)]
        found += [(at, self._pipe_set) for at in self._places("|", ">", "SET")]
        if not found:
            return None
        at, rewrite = min(found, key=lambda each: (self._next(each[0], set()), each[0]))
        return rewrite(at)

    def _star_except(self, star: int, /) -> str | None:
        close, source = self._next(star + 3, set()), self._next(star, {"FROM"})
        if self._words[source : source + 1] != ["FROM"] or self._words[star - 1] == ".":
            return None
        dropped = [self._name(*part) for part in self._split(star + 3, close)]
        columns = self._columns(star, self._between(source + 1, self._next(source, AFTER_FROM)), dropped)
        kept = [_quoted(column) for column in columns if column.lower() not in dropped]
        if kept:
            return self._replace(star, close + 1, ", ".join(kept))
        if self._words[close + 1] == ",":
            return self._replace(star, close + 2, "")
        return self._replace(star - 1, close + 1, "") if self._words[star - 1] == "," else None

    def _pipe_set(self, pipe: int, /) -> str | None:
        start = max((at for at in range(pipe) if self._tokens[at].depth < self._tokens[pipe].depth), default=-1) + 1
        if self._words[start] != "FROM":
            return None
        end = min([self._next(pipe, set()), *(at for at in self._places("|", ">") if at > pipe)])
        table = self._between(start + 1, pipe)
        for first, last in self._split(pipe + 3, end):
            equals = self._next(first, {"="})
            name, value = self._name(first, equals), self._between(equals + 1, last)
            listed = (
                f"({value}) AS {_quoted(column)}" if column.lower() == name else _quoted(column)
                for column in self._columns(pipe, table, [name])
            )
            table = f"(SELECT {', '.join(listed)} FROM {table})"
        return self._replace(start, end, f"{'' if self._words[end : end + 1] == ['|'] else 'SELECT * '}FROM {table}")

    def _columns(self, at: int, table: str, needed: list[str]) -> list[str]:
        """Returns a table's columns. The table may be one of the CTEs that end before `at`."""
        earlier = ""
        if self._words[0] == "WITH":
            bodies = (opening + 2 for opening in self._places("AS", "(") if self._tokens[opening].depth == 0)
            ends = [end for body in bodies if (end := self._next(body, set())) < at]
            earlier = self._between(0, ends[-1] + 1) if ends else ""
        columns = self._columns_of(f"{earlier} SELECT * FROM {table}")
        if missing := [name for name in needed if name not in map(str.lower, columns)]:
            line = self._text.count("\n", 0, self._tokens[at].start) + 1
            raise NodeError(f"There is no column named “{missing[0]}”.", line)
        return columns

    def _places(self, *words: str) -> list[int]:
        return [at for at, word in enumerate(self._words) if word == words[0] and self._has(at, words)]

    def _has(self, at: int, words: tuple[str, ...]) -> bool:
        return tuple(self._words[at : at + len(words)]) == words

    def _starts_query(self, at: int) -> bool:
        return at >= len(self._words) or self._words[at] in QUERY_STARTS

    def _next(self, start: int, words: set[str]) -> int:
        """Finds the first of the words between the same brackets, or else the end of those brackets."""
        depth = self._tokens[start].depth if start < len(self._tokens) else 0
        for at in range(start, len(self._tokens)):
            if self._tokens[at].depth < depth or (self._tokens[at].depth == depth and self._words[at] in words):
                return at
        return len(self._tokens)

    def _split(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        while start < end:
            yield start, (comma := min(self._next(start, {","}), end))
            start = comma + 1

    def _name(self, start: int, end: int) -> str:
        text = self._between(start, end).lower()
        return text[1:-1].replace("``", "`") if text.startswith("`") else text

    def _between(self, start: int, end: int) -> str:
        return self._text[self._tokens[start].start : self._tokens[end - 1].end] if start < end else ""

    def _replace(self, start: int, end: int, text: str) -> str:
        return f"{self._text[: self._tokens[start].start]} {text} {self._text[self._tokens[end - 1].end :]}"


def _tokens(text: str) -> Iterator[Token]:
    depth = 0
    for token in sql_tokens.tokens(text):
        depth -= token.text == ")"
        yield Token(token.text.upper(), token.start, token.end, depth)
        depth += token.text == "("


def _quoted(name: str) -> str:
    return "`{}`".format(name.replace("`", "``"))
