"""SQLite keeps any value in any column, but a column's affinity may convert it on the way in."""

import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from runtime.connectors.protocol import Listener, Login
from runtime.connectors.sending import writers
from runtime.connectors.sending.values import Capacity
from runtime.connectors.sending.writers import Batches, Change, Column, Load, Locked, Rejected, Table, Writer, no_table
from runtime.connectors.sqlite.session import session
from runtime.connectors.table_names import match
from runtime.refusal import Refused
from runtime.values.types import INSTANT, is_number

_TYPES = {
    pa.bool_(): "BOOLEAN",
    pa.int8(): "INTEGER",
    pa.int16(): "INTEGER",
    pa.int32(): "INTEGER",
    pa.int64(): "INTEGER",
    pa.float32(): "REAL",
    pa.float64(): "REAL",
    pa.binary(): "BLOB",
    pa.date32(): "DATE",
    INSTANT: "TIMESTAMP",
    pa.timestamp("us"): "DATETIME",
    pa.time64("us"): "TIME",
    pa.duration("us"): "INTEGER",
}
# SQLite gives a column the first affinity whose pattern is in its type.
_AFFINITIES = {"INT": "INTEGER", "CHAR|CLOB|TEXT": "TEXT", "BLOB|^$": "BLOB", "REAL|FLOA|DOUB": "REAL", "": "NUMERIC"}
_LIKE_A_NUMBER = r"^[\s\v]*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[\s\v]*(\x00|$)"
_COMMENT = re.compile(r"\( /\* (.*?) \*/", re.DOTALL)


@contextmanager
def opened(login: Login, parts: list[str], *, writes: bool) -> Iterator[Writer]:
    if parts[:-1] and parts[0].lower() != "main":
        raise Refused(f'SQLite has no schemas. Name the table alone, or as "{".".join(parts)}" if the dot is its own.')
    # A send creates a missing file, which until then is as good as an empty one.
    is_empty = not writes and not Path(login.address.path).exists()
    deadline = time.monotonic() + writers.TURN_SECONDS
    with ExitStack() as stack:
        connection = stack.enter_context(closing(sqlite3.connect(":memory:"))) if is_empty else None
        while connection is None:
            try:
                connection = stack.enter_context(session(login, writes=writes))
            except Refused as refusal:
                # Without WAL, another send keeps the file from even being opened.
                if not (writes and _is_busy(refusal.__context__)):
                    raise
                if time.monotonic() > deadline:
                    raise Locked(writers.TURN_SECONDS) from None
        yield _Writer(connection, parts[-1])


class _Writer(Writer):
    product, stage = "SQLite", "temp.flintbook_rows"

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection, self._name = connection, name

    @property
    def target(self) -> str:
        return f"main.{self.quoted(self._name)}"

    def run(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, values).fetchall()

    def find(self) -> Table | None:
        there = dict(self.run("SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view')"))
        if (name := match(self._name, there)) is None:
            return None
        self._name = name
        if not there[name].startswith("CREATE TABLE"):
            raise no_table(name, "a view" if there[name].startswith("CREATE VIEW") else "a virtual table")
        rows = self.run(
            "SELECT name, type, \"notnull\", dflt_value, pk, hidden FROM pragma_table_xinfo(?, 'main')", name
        )
        columns = [
            Column(column, kind, _affinity(kind), not (is_required or in_key), default is not None, bool(hidden))
            for column, kind, is_required, default, in_key, hidden in rows
        ]
        key = [row[0] for row in sorted(rows, key=lambda row: row[4]) if row[4]]
        comment = _COMMENT.search(there[name])
        return Table(columns, key, comment[1] if comment else "", self.run(f"SELECT count(*) FROM {self.target}")[0][0])

    @contextmanager
    def writing(self, listener: Listener) -> Iterator[None]:
        seconds = writers.TURN_SECONDS
        self.run("PRAGMA foreign_keys = ON")
        try:
            self.run("PRAGMA busy_timeout = 0")
            try:
                self.run("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if not _is_busy(error):
                    raise
                listener.log(writers.WAITING)
                self.run(f"PRAGMA busy_timeout = {seconds * 1000}")
                self.run("BEGIN IMMEDIATE")
            # Without WAL, a reader keeps changed pages in memory, and each one would wait for it anew. So wait once.
            seconds = writers.LOCK_SECONDS
            self.run(f"PRAGMA busy_timeout = {seconds * 1000}")
            if self.run("PRAGMA journal_mode") != [("wal",)]:
                self.run("ROLLBACK")
                self.run("BEGIN EXCLUSIVE")
            self.run("PRAGMA defer_foreign_keys = ON")
            yield
            self.run("COMMIT")
        except (sqlite3.IntegrityError, sqlite3.DataError) as error:
            raise Rejected(f"{error}.") from None
        except sqlite3.OperationalError as error:
            if _is_busy(error):
                raise Locked(seconds) from None
            raise

    def is_too_long(self, name: str) -> bool:
        return False

    def column_for(self, field: pa.Field, key: Sequence[pa.Field]) -> Column:
        kind = field.type
        spelled = f"DECIMAL({kind.precision},{kind.scale})" if pa.types.is_decimal(kind) else _TYPES.get(kind, "TEXT")
        return Column(field.name, spelled, spelled)

    def capacity(self, column: Column, kind: pa.DataType) -> Capacity:
        affinity = _affinity(column.type)
        if pa.types.is_binary(kind):
            return Capacity("binary")
        if affinity == "TEXT":
            return Capacity("text")
        if is_number(kind) or pa.types.is_boolean(kind) or pa.types.is_duration(kind):
            return Capacity("float" if affinity == "REAL" else "number", 64, never="NaN")
        return Capacity("text", never=_LIKE_A_NUMBER if affinity != "BLOB" and kind == pa.string() else "")

    def insert(self, into: str, columns: Sequence[Column], batches: Batches) -> None:
        # OR ABORT overrules a table's own ON CONFLICT clause, which could drop rows silently.
        names, marks = self.listed(each.name for each in columns), ", ".join("?" * len(columns))
        for arrays in batches:
            rows = zip(*(array.to_pylist() for array in arrays), strict=True)
            self._connection.executemany(f"INSERT OR ABORT INTO {into} ({names}) VALUES ({marks})", rows)

    def create(self, table: Table, load: Load) -> None:
        self.run(f"CREATE TABLE {self.target} ( /* {table.comment} */ {self.defined(table.columns, table.key)})")
        load(self.target)

    def rebuild(self, change: Change, sent: Sequence[Column], load: Load) -> None:
        self._make_anew(change, lambda _: None)
        load(self.target)

    def alter(self, change: Change) -> None:
        if change.only_adds:
            for column in change.added:
                self.run(f"ALTER TABLE {self.target} ADD {self.defined([column])}")
            return
        if others := self.cascades():
            raise Refused(f"SQLite can't change the key of {self._name}, since {' and '.join(others)} refers to it.")
        names = self.listed(each.name for each in change.before.columns)
        self.run(f"CREATE TABLE temp.flintbook_kept AS SELECT {names} FROM {self.target}")
        self._make_anew(change, lambda into: self.run(f"INSERT INTO {into} ({names}) SELECT * FROM flintbook_kept"))

    def cascades(self) -> list[str]:
        sql = """SELECT DISTINCT m.name FROM sqlite_master AS m, pragma_foreign_key_list(m.name) AS f
            WHERE m.type = 'table' AND f."table" = ? COLLATE NOCASE AND m.name <> ?
            AND f.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT') ORDER BY 1"""
        return [name for (name,) in self.run(sql, self._name, self._name)]

    def views_on(self, change: Change) -> list[str]:
        """SQLite rewrites just those views that name a column which is renamed."""
        views = "SELECT name, sql FROM sqlite_master WHERE type = 'view'"
        if not change.dropped or not (before := set(self.run(views))):
            return []
        self.run("SAVEPOINT trial")
        for at, name in enumerate(change.dropped):
            self.run(f"ALTER TABLE {self.target} RENAME {self.quoted(name)} TO flintbook_dropped_{at}")
        broken = sorted(name for name, _ in before - set(self.run(views)))
        self.run("ROLLBACK TO trial")
        return broken

    def differs(self, column: Column) -> str:
        return f"t.{self.quoted(column.name)} IS NOT s.{self.quoted(column.name)} COLLATE BINARY"

    def update(self, names: Sequence[str], matched: str, changed: str) -> None:
        values = ", ".join(f"{name} = s.{name}" for name in map(self.quoted, names))
        self.run(
            f"UPDATE OR ABORT {self.target} AS t SET {values} FROM {self.stage} AS s WHERE {matched} AND {changed}"
        )

    def insert_new(self, names: Sequence[str], matched: str, key: Sequence[str]) -> None:
        """For a join, SQLite builds the index that the table may lack."""
        self.run(
            f"INSERT OR ABORT INTO {self.target} ({self.listed(names)}) SELECT {self.listed(names, 's.')} "
            f"FROM {self.stage} AS s LEFT JOIN {self.target} AS t ON {matched} WHERE t.{self.quoted(key[0])} IS NULL"
        )

    def _make_anew(self, change: Change, fill: Load) -> None:
        """SQLite can't alter a type or a key. The indexes and triggers return after `fill`."""
        if computed := [each.name for each in change.before.columns if each.is_generated]:
            raise Refused(f"SQLite can't change {self._name} while it computes {computed[0]}. Drop that column first.")
        attached = self.run(
            "SELECT name, sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE AND type IN ('index', 'trigger') "
            "AND sql IS NOT NULL",
            self._name,
        )
        indexed = "SELECT name FROM pragma_index_info(?)"
        kept = [sql for name, sql in attached if not any(row[0] in change.dropped for row in self.run(indexed, name))]
        defaults = dict(self.run("SELECT name, dflt_value FROM pragma_table_info(?, 'main')", self._name))
        columns = [
            Column(each.name, each.type, each.type + f" DEFAULT ({defaults.get(each.name)})" * each.has_default)
            for each in change.after.columns
        ]
        self.run(f"DROP TABLE {self.target}")
        self.create(Table(columns, change.after.key, change.after.comment), fill)
        for sql in kept:
            self.run(sql)


def _is_busy(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _affinity(spelled: str) -> str:
    return next(affinity for pattern, affinity in _AFFINITIES.items() if re.search(pattern, spelled.upper()))
