"""These functions parse Spark SQL, and find the tables that a query reads."""

import logging
from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar

from sqlglot import exp
from sqlglot.dialects import Spark
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokens import Token, TokenType

DIALECT = Spark()

# The parser logs every statement that it doesn't know, and half-typed ones are the norm here.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


_STEPS_PER_TOKEN = 50
_MAX_FIELDS_OF_CALLS = 200


class _TooComplex(Exception):
    pass


class _BoundedParser(SparkParser):
    """Limits the parser's steps: it backtracks for hours over thirty joins with no ON, or thirty nested `struct(`."""

    steps_left = 0
    # Spark has `|> SET column = value`, and the parser does not.
    PIPE_SYNTAX_TRANSFORM_PARSERS: ClassVar = {
        **SparkParser.PIPE_SYNTAX_TRANSFORM_PARSERS,
        "SET": lambda self, query: self._parse_pipe_set(query),
    }

    def _parse_pipe_set(self, query: exp.Select) -> exp.Select:
        """Reads the assignments as further columns of the query, which is enough to tell what it reads."""
        self._advance()
        for assignment in self._parse_csv(self._parse_assignment):
            query.append("expressions", exp.Alias(this=assignment, alias=exp.to_identifier("_set")))
        return query

    def _advance(self, times: int = 1) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise _TooComplex
        super()._advance(times)


def parse_statements(tokens: list[Token], code: str) -> list[exp.Expr | None]:
    """Parses the statements, and gives up with an exception rather than take long."""
    # Each link of `f().g().h()` makes the parser copy all the links before it.
    links = sum((a.token_type, b.token_type) == (TokenType.R_PAREN, TokenType.DOT) for a, b in pairwise(tokens))
    if links > _MAX_FIELDS_OF_CALLS:
        raise _TooComplex
    parser = _BoundedParser(dialect=DIALECT)
    parser.steps_left = _STEPS_PER_TOKEN * (len(tokens) + 200)
    return parser.parse(tokens, code)


def parse(code: str) -> exp.Expr | None:
    """Returns the one query in the code, or None unless the parser certainly understood it as Spark does."""
    try:
        tokens = DIALECT.tokenize(code)
        statements = parse_statements(tokens, code)
    except Exception:  # On broken input the parser fails in many ways besides its own errors.
        return None
    # `TABLE flights` and `IDENTIFIER('flights')` name tables in ways that the parser misreads.
    if any(token.token_type == TokenType.TABLE for token in tokens) or any(
        word.text.upper() == "IDENTIFIER" and following.token_type == TokenType.L_PAREN
        for word, following in pairwise(tokens)
    ):
        return None
    match [statement for statement in statements if statement and not isinstance(statement, exp.Semicolon)]:
        case [exp.Query() | exp.Values() | exp.Describe() as query] if not any(map(_is_misread, query.walk())):
            return query
    return None


def _is_misread(node: exp.Expr) -> bool:
    if isinstance(node, exp.Table):
        return isinstance(node.this, exp.Placeholder | exp.Parameter) or (
            node.name.lower() == "stream" and bool(node.alias)
        )
    return isinstance(node, exp.Select) and (not node.expressions or bool(node.args.get("into")))


def tables(query: exp.Expr) -> list[exp.Table]:
    """Returns the plain table names that no WITH clause defines, in the order of the text."""
    found = []
    pending: list[tuple[exp.Expr, frozenset[str]]] = [(query, frozenset())]
    while pending:
        node, defined = pending.pop()
        clause = node.args.get("with_") or exp.With()
        for cte in clause.expressions:
            including = defined | {cte.alias.lower()}
            pending.append((cte, including if clause.args.get("recursive") else defined))
            defined = including
        if isinstance(node, exp.Table) and _is_plain(node) and node.name.lower() not in defined:
            found.append(node)
        pending += [(child, defined) for child in node.iter_expressions() if not isinstance(child, exp.With | exp.Hint)]
    return sorted(found, key=lambda table: span(table.this))


def span(identifier: exp.Expr) -> tuple[int, int]:
    return identifier.meta["start"], identifier.meta["end"] + 1


def sources(select: exp.Expr) -> Iterator[exp.Expr]:
    """Yields what a SELECT's own FROM clause lists, bracketed joins included."""
    pending = [*(select.args.get("laterals") or []), *(select.args.get("joins") or []), select.args.get("from_")]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.From | exp.Join):
            pending.append(node.this)
        elif node:
            pending += node.args.get("joins") or []
            pending += node.args.get("laterals") or []
            if isinstance(node, exp.Subquery) and not node.alias and not isinstance(node.this, exp.Select):
                pending.append(node.this)
            else:
                yield node


def source_named(name: str, node: exp.Expr) -> exp.Expr | None:
    """Returns the source that the qualifier `name.` means at this place in the query."""
    select = node.find_ancestor(exp.Select)
    while select:
        for source in sources(select):
            if source.alias_or_name.lower() == name.lower():
                return source
        select = select.find_ancestor(exp.Select)
    return None


def _is_plain(table: exp.Table) -> bool:
    return isinstance(table.this, exp.Identifier) and not table.db and "start" in table.this.meta
