"""A SQLite file's tables and queries are read here."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import length_hint
from pathlib import Path
from typing import Any

import pyarrow as pa

from runtime.connectors.protocol import Listed, Listing, Login, Selection
from runtime.connectors.relations import Relation, named_twice
from runtime.connectors.rowwise import BATCH_BYTES, listing, not_one_select
from runtime.connectors.sqlite.column_types import columns_of
from runtime.connectors.sqlite.dialect import SQLiteDialect
from runtime.connectors.sqlite.session import explaining, quoted, session
from runtime.connectors.table_names import column_named, match, parts_of, spelled
from runtime.refusal import Refused

_QUERY = "flintbook query"
# A value takes about this much memory besides its length.
_VALUE_BYTES = 40
_SELECT = re.compile(r"(?:\s|--[^\n]*|/\*.*?\*/)*+(SELECT|WITH|VALUES)\b", re.IGNORECASE | re.DOTALL)


def test(login: Login) -> str:
    with session(login) as connection:
        count = len(_kinds_of_tables(connection))
    return f"Opened a SQLite database with {count:,} {'table' if count == 1 else 'tables'}."


def tables(login: Login, search: str) -> Listing:
    with session(login) as connection:
        return listing([Listed(spelled([name]), kind) for name, kind in _kinds_of_tables(connection).items()], search)


@contextmanager
def opened(login: Login, selection: Selection) -> Iterator[Relation]:
    with session(login) as connection:
        # Text that is not UTF-8 must get as far as its column, to fail by name.
        connection.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")
        if not selection.table:
            _define_query(connection, selection.query)
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        yield _Relation(connection, Path(login.address.path), selection)


class _Relation(SQLiteDialect, Relation):
    def __init__(self, connection: sqlite3.Connection, file: Path, selection: Selection) -> None:
        # This first read takes the snapshot.
        kinds = _kinds_of_tables(connection)
        place, table = ("main", _find(selection.table, kinds)) if selection.table else ("temp", _QUERY)
        self._file, self.from_clause, self.estimated_rows = file, quoted(place, table), None
        # A virtual table's hidden columns are its arguments. Generated columns have other numbers.
        sql = "SELECT name, type, pk FROM pragma_table_xinfo(?, ?) WHERE hidden != 1"
        described = connection.execute(sql, (table, place)).fetchall()
        declared = {name: kind for name, kind, _ in described}
        if not selection.table:
            _check_names(list(declared))
        as_text = {column_named(wanted, list(declared)) for wanted in selection.as_text}
        is_view = not selection.table or kinds[table] == "view"
        super().__init__(connection, columns_of(connection, self.from_clause, declared, as_text, is_view))
        self.schema = pa.schema([(name, column.kind) for name, column in self.columns.items()])
        self.source_types = list(declared.values())
        self.primary_key = [name for _, name in sorted((at, name) for name, _, at in described if at)]

    def batches(self, condition: str = "", limit: int | None = None) -> Iterator[pa.RecordBatch]:
        sql = f"SELECT {', '.join(column.value for column in self.columns.values())} FROM {self.from_clause}"
        sql += (f" WHERE {condition}" if condition else "") + ("" if limit is None else f" LIMIT {limit:d}")
        rows, size, overhead = list[tuple[Any, ...]](), 0, _VALUE_BYTES * len(self.columns)
        with self._reading():
            for row in self._connection.execute(sql):
                rows.append(row)
                if (size := sum(map(length_hint, row), size + overhead)) >= BATCH_BYTES:
                    yield self._batch(rows)
                    rows, size = [], 0
        if rows:
            yield self._batch(rows)

    def numbers(self, sql: str) -> list[tuple[int, ...]]:
        with self._reading():
            return self._connection.execute(sql).fetchall()

    def _batch(self, rows: list[tuple[Any, ...]]) -> pa.RecordBatch:
        pairs = zip(self.columns.values(), zip(*rows, strict=True), strict=True)
        return pa.record_batch([column.converted(stored) for column, stored in pairs], schema=self.schema)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self.misfit = None
        try:
            with explaining(self._file):
                yield
        except Refused as refusal:
            raise self.misfit or refusal from None


def _kinds_of_tables(connection: sqlite3.Connection) -> dict[str, str]:
    sql = "SELECT name, type FROM main.sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    return dict(connection.execute(sql))


def _find(wanted: str, kinds: dict[str, str]) -> str:
    *place, name = parts_of(wanted)
    if (found := match(name, kinds)) is None or place not in ([], ["main"]):
        raise Refused(f"The database has no table {wanted}.")
    return found


def _define_query(connection: sqlite3.Connection, query: str) -> None:
    """A view can be nothing but one SELECT, and it tells the declared types. A temporary one is not in the file."""
    if not _SELECT.match(query) or "\0" in query:
        raise not_one_select()
    try:
        connection.execute(f"CREATE TEMP VIEW {quoted(_QUERY)} AS {query}")
    except sqlite3.ProgrammingError:
        raise not_one_select() from None


def _check_names(names: list[str]) -> None:
    """A view would number a name that repeats, as in id:1."""
    for name in names:
        stem, _, number = name.rpartition(":")
        if number.isdigit() and stem.lower() in map(str.lower, names):
            raise named_twice(stem)
