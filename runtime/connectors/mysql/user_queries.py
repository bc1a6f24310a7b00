"""A user's query becomes a table in our own SQL here, and can't reach beyond its brackets."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pymysql
from pymysql.constants import ER

from runtime.connectors.mysql.failures import code_of
from runtime.connectors.mysql.session import rows_of
from runtime.connectors.relations import named_twice
from runtime.connectors.rowwise import not_one_select

# A comment that starts with /*! or /*M! is code.
_COMMENT = r"(?:\#|--(?=\s|$))[^\n]*|/\*(?!M?!).*?(?:\*/|$)"
_MISPLACED_INTO = 3954


def as_table(connection: pymysql.Connection, query: str) -> str:
    """The server's parser is the guard, and preparing runs nothing.

    Text that parses alone closes no bracket that it did not open. If it also parses in brackets, it is one SELECT with
    no INTO.
    """
    [(mode,)] = rows_of(connection, "SELECT @@sql_mode")
    query = _without_ending(query, mode.split(","))
    rows_of(connection, "PREPARE checked FROM %s", query)
    table = f"(\n{query}\n) AS source"
    with _as_one_select():
        rows_of(connection, "PREPARE checked FROM %s", f"SELECT * FROM {table}")
    rows_of(connection, "DEALLOCATE PREPARE checked")
    return table


def _without_ending(query: str, modes: list[str]) -> str:
    """Cuts off the semicolon and the comments at the end."""
    escaping = "" if "NO_BACKSLASH_ESCAPES" in modes else "'" if "ANSI_QUOTES" in modes else "'\""
    strings = [
        rf"{mark}(?:\\.|[^{mark}\\])*+{mark}?" if mark in escaping else f"{mark}[^{mark}]*{mark}?" for mark in "'\"`"
    ]
    end, has_ended = 0, False
    for token in re.finditer(rf"(?P<comment>{_COMMENT})|{'|'.join(strings)}|\S", query, re.DOTALL):
        if token[0] == ";":
            has_ended = True
        elif token["comment"] is None:
            if has_ended:
                raise not_one_select()
            end = token.end()
    if not end or "\0" in query:
        raise not_one_select()
    return query[:end]


@contextmanager
def _as_one_select() -> Iterator[None]:
    try:
        yield
    except pymysql.Error as error:
        if code_of(error) == ER.DUP_FIELDNAME:
            raise named_twice(error.args[1].partition("'")[2].rpartition("'")[0]) from None
        if code_of(error) in (ER.PARSE_ERROR, _MISPLACED_INTO):
            raise not_one_select() from None
        raise
