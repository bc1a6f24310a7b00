"""SQL is checked for syntax errors, unknown tables and unknown columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from sqlglot import exp
from sqlglot.errors import ParseError

from runtime import sql_tokens
from runtime.sql_tokens import Token
from workbook.code.sql import quote
from workbook.code.sql_syntax import DIALECT, parse, parse_statements, source_named, sources, span, tables
from workbook.code.text import Finding, suggestion

# Spark has syntax around these words that the parser lacks, so its complaints prove nothing.
_BEYOND_THE_PARSER = re.compile(
    r"\|>|\b(?:TABLE|IDENTIFIER|TRANSFORM|REDUCE|BEGIN|DECLARE|EXECUTE|STREAM|RECURSION|NEAREST|SHOW|EXPLAIN)\b",
    re.IGNORECASE,
)
# This pattern matches columns that Spark provides or names by itself, and words that only look like columns.
_IMPLICIT = re.compile(
    r"_\w*|col\d*|c\d+|pos|key|value|window|session_window|grouping__id|current_\w+|session_user|default"
    r"|(?:year|quarter|month|week|day|dayofyear|hour|minute|second|millisecond|microsecond)s?"
)


def in_node(code: str, parents: Mapping[str, Sequence[str] | None]) -> Iterator[Finding]:
    query = parse(code)
    if query is None:
        yield from _syntax_errors(code)
        return
    columns = {alias.lower(): names for alias, names in parents.items()}
    read: dict[int, Sequence[str] | None] = {}
    for table in tables(query):
        read[id(table)] = columns.get(table.name.lower())
        if table.name.lower() not in columns:
            yield Finding(*span(table.this), f"No input is called {table.name}.{suggestion(table.name, parents)}")
    if None not in read.values() and _names_only_what_it_spells(query):
        yield from _unknown_columns(query, {table: names or () for table, names in read.items()})


def _syntax_errors(code: str) -> Iterator[Finding]:
    tokens = [token for token in sql_tokens.as_highlighted(code) if not token.kind.endswith("comment")]
    if not tokens:
        yield Finding(0, len(code.rstrip()), "This node needs a query.", "warning")
    elif not _BEYOND_THE_PARSER.search(
        " ".join(token.text for token in tokens if token.kind in ("name", "symbol")).replace("| >", "|>")
    ):
        finding = _unclosed(tokens) or _parser_error(code, tokens)
        if finding:
            yield finding


def _unclosed(tokens: list[Token]) -> Finding | None:
    last = tokens[-1]
    if last.kind == "unclosed quote":
        return Finding(last.start, last.end, "Syntax error: this string is never closed")
    opened = []
    for token in tokens:
        if token.text == "(":
            opened.append(token)
        elif token.text == ")" and not (opened and opened.pop()):
            return Finding(token.start, token.end, "Syntax error: this bracket closes nothing")
        elif token.kind == "unclosed backtick":
            return Finding(token.start, token.end, "Syntax error: this backtick is never closed")
    return Finding(opened[-1].start, opened[-1].end, "Syntax error: this bracket is never closed") if opened else None


def _parser_error(code: str, words: list[Token]) -> Finding | None:
    try:
        tokens = DIALECT.tokenize(code)
        try:
            parse_statements(tokens, code)
        except ParseError as error:
            place = error.errors[0]["line"], error.errors[0]["col"]
            token = next(token for token in tokens if (token.line, token.col) == place)
            # Spark takes any keyword as a name after AS.
            if any(
                word.text.upper() == "AS" and name.start == token.start and name.kind == "name"
                for word, name in pairwise(words)
            ):
                return None
            # The parser's own wording speaks of its classes, not of SQL.
            text = code[token.start : token.end + 1]
            where = "at the end, near" if token.end + 1 >= words[-1].end else "near"
            return Finding(token.start, token.end + 1, f"Syntax error {where} {text[:40]}")
    except Exception:  # Any other failure is the parser's, and says nothing about the query.
        return None
    return None


def _names_only_what_it_spells(query: exp.Expr) -> bool:
    """Tells whether each column comes from a parent or is named in the text, unlike a pivot's or table function's."""
    if not isinstance(query, exp.Query):
        return False
    for node in query.walk():
        if isinstance(node, exp.Pivot | exp.UDTF | exp.QueryTransform | exp.Inline):
            return False
        if isinstance(node, exp.Table) and (node.db or not isinstance(node.this, exp.Identifier)):
            return False
        if isinstance(node, exp.Select):
            if not all(isinstance(source, exp.Table | exp.Subquery) for source in sources(node)):
                return False
            if node is not query and not all(
                isinstance(each, exp.Alias | exp.Column | exp.Star) for each in node.selects
            ):
                return False
        # `address.*` may spread the fields of a struct.
        if isinstance(node, exp.Column) and node.is_star and (node.db or not source_named(node.table, node)):
            return False
    return True


def _unknown_columns(query: exp.Expr, read: dict[int, Sequence[str]]) -> Iterator[Finding]:
    columns = [
        column for column in query.find_all(exp.Column) if not column.is_star and not column.find_ancestor(exp.Hint)
    ]
    leading = {id(column.parts[0]) for column in columns}
    offered = {name for names in read.values() for name in names}
    known = {name.lower() for name in offered} | {alias.alias.lower() for alias in query.find_all(exp.Alias)}
    spelled = {each.name.lower() for each in query.find_all(exp.Identifier) if id(each) not in leading}
    for column in columns:
        first, *rest = column.parts
        if first.name.lower() in known:
            continue
        if rest:
            source = source_named(first.name, column)
            names = read.get(id(source))
            # An outer query may give the same name to another table.
            is_outermost = column.find_ancestor(exp.Select) is query
            if source and names is not None and is_outermost and not source.alias_column_names:
                yield from _unless_among(rest[0], names, f"{first.name} has no column")
        elif first.name.lower() not in spelled:
            yield from _unless_among(first, sorted(offered), "No input has a column")


def _unless_among(identifier: exp.Expr, names: Sequence[str], complaint: str) -> Iterator[Finding]:
    name = identifier.name
    is_ordinary = name.isidentifier() and quote(name) == name and not _IMPLICIT.fullmatch(name.lower())
    if is_ordinary and "start" in identifier.meta and name.lower() not in map(str.lower, names):
        yield Finding(*span(identifier), f"{complaint} called {name}.{suggestion(name, names)}")
