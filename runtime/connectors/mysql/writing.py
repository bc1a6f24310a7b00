"""MySQL commits each change to a table's definition by itself. So rows wait in a temporary table until all are in."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pymysql

from runtime.connectors.mysql.failures import code_of
from runtime.connectors.mysql.session import quoted, session
from runtime.connectors.protocol import Listener, Login
from runtime.connectors.sending import writers
from runtime.connectors.sending.values import Capacity, has_long_decimal
from runtime.connectors.sending.writers import Batches, Change, Column, Load, Locked, Rejected, Table, Writer, no_table
from runtime.connectors.table_names import match
from runtime.refusal import Refused
from runtime.values.types import INSTANT

MAX_NAME_LENGTH = 64
KEY_BYTES = 3072
# No key column but a text or a binary takes more bytes than this.
_FIXED_BYTES = 18
_TINY_CHARACTERS = 63
STATEMENT_CHARACTERS = 2**18
TRIAL_ROWS = 10_000
_TYPES = {
    pa.bool_(): "tinyint(1)",
    pa.int8(): "tinyint",
    pa.int16(): "smallint",
    pa.int32(): "int",
    pa.int64(): "bigint",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.binary(): "longblob",
    pa.date32(): "date",
    # TIMESTAMP ends in 2038.
    INSTANT: "datetime(6)",
    pa.timestamp("us"): "datetime(6)",
    pa.time64("us"): "time(6)",
    # TIME ends at 838 hours.
    pa.duration("us"): "bigint",
}
_NOT_FINITE, _FAR_YEAR = "NaN|Inf", r"^(-|0000|\d{5})"
_ENGINE = "ENGINE = InnoDB ROW_FORMAT = DYNAMIC"
_LOCK_TIMEOUT = 1205
# These errors and warnings say that a value or a row was not taken as it is.
_ABOUT_VALUES = {1048, 1062, 1264, 1265, 1292, 1364, 1366, 1406, 1451, 1452, 1644, 3140, 3819, 4025}
_REFERENCES = """
SELECT CONSTRAINT_SCHEMA, TABLE_NAME, DELETE_RULE FROM information_schema.REFERENTIAL_CONSTRAINTS
WHERE UNIQUE_CONSTRAINT_SCHEMA = %s AND REFERENCED_TABLE_NAME = %s
"""
_ATTACHED = """
SELECT CONCAT('the trigger ', TRIGGER_NAME) FROM information_schema.TRIGGERS
WHERE EVENT_OBJECT_SCHEMA = %s AND EVENT_OBJECT_TABLE = %s
UNION ALL
SELECT CONCAT('the foreign key ', CONSTRAINT_NAME) FROM information_schema.REFERENTIAL_CONSTRAINTS
WHERE (%s, %s) IN ((CONSTRAINT_SCHEMA, TABLE_NAME), (UNIQUE_CONSTRAINT_SCHEMA, REFERENCED_TABLE_NAME))
"""


@contextmanager
def opened(login: Login, parts: list[str], *, writes: bool) -> Iterator[Writer]:
    with session(login) as connection:
        yield _Writer(connection, parts[0] if parts[1:] else login.address.path, parts[-1])


class _Writer(Writer):
    def __init__(self, connection: pymysql.Connection, schema: str, name: str) -> None:
        self._connection, self._name = connection, name
        # The server's own mode may let it cut or replace values, or take another engine.
        self.run("SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', sql_notes = 1")
        [(version, self._longest_statement)] = self.run("SELECT version(), @@max_allowed_packet")
        self.product = "MariaDB" if "MariaDB" in version else "MySQL"
        # These collations tell apart letter case and trailing spaces.
        self._collation = "utf8mb4_nopad_bin" if self.product == "MariaDB" else "utf8mb4_0900_bin"
        if (found := match(schema, [each for (each,) in self.run("SHOW DATABASES")])) is None:
            raise Refused(f"There is no database {schema} that this user may use.")
        self._schema = found
        self._place = hashlib.sha256(f"{found}.{name}".casefold().encode()).hexdigest()[:24]
        self.stage, self._new, self._old = (self._in_schema(self._own_name(each)) for each in ("rows", "new", "old"))

    @property
    def target(self) -> str:
        return self._in_schema(self._name)

    def run(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        with self._connection.cursor() as cursor:
            cursor.execute(sql, values or None)
            rows = list(cursor.fetchall())
            warnings = self._connection.show_warnings() if cursor.warning_count else ()
        # Even in strict mode, MySQL only notes that it rounded a number or cut off spaces.
        for _, code, message in warnings:
            if code in _ABOUT_VALUES:
                raise Rejected(self._reason(message))
        return rows

    def quoted(self, name: str) -> str:
        return quoted(name)

    def find(self) -> Table | None:
        if not self._locate():
            return None
        sql = """SELECT TABLE_NAME, TABLE_TYPE, ENGINE, TRANSACTIONS, TABLE_COMMENT, TABLE_ROWS
            FROM information_schema.TABLES LEFT JOIN information_schema.ENGINES USING (ENGINE)
            WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s"""
        there = {name: about for name, *about in self.run(sql, self._schema, self._name)}
        kind, engine, has_transactions, comment, rows = there[self._name]
        if kind in ("VIEW", "SYSTEM VIEW", "SEQUENCE"):
            raise no_table(self._name, f"a {kind.lower()}")
        if has_transactions != "YES":
            raise Refused(
                f"The table {self._name} uses the engine {engine}, which has no transactions, so a reader could see "
                "half of a send. Change its engine to InnoDB."
            )
        columns = [_column(*row[:7]) for row in self.run(f"SHOW FULL COLUMNS FROM {self.target}")]
        key = [row[4] for row in self.run(f"SHOW INDEX FROM {self.target}") if row[2] == "PRIMARY"]
        return Table(columns, key, comment, rows)

    @contextmanager
    def writing(self, listener: Listener) -> Iterator[None]:
        turn, seconds = self._own_name("turn"), writers.LOCK_SECONDS
        if self.run("SELECT GET_LOCK(%s, 0)", turn) != [(1,)]:
            listener.log(writers.WAITING)
            if self.run("SELECT GET_LOCK(%s, %s)", turn, writers.TURN_SECONDS) != [(1,)]:
                raise Locked(writers.TURN_SECONDS)
        try:
            self.run(f"SET lock_wait_timeout = {seconds}, innodb_lock_wait_timeout = {seconds}, sql_safe_updates = 0")
            self.run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            self._clear_away()
            self.run("BEGIN")
            if self._locate():
                # From here on, nobody can drop or alter the table.
                self.run(f"SELECT 1 FROM {self.target} LIMIT 0")
            yield
            self.run("COMMIT")
        except pymysql.Error as error:
            if code_of(error) == _LOCK_TIMEOUT:
                raise Locked(seconds) from None
            if code_of(error) in _ABOUT_VALUES:
                raise Rejected(self._reason(error.args[1])) from None
            raise

    def is_too_long(self, name: str) -> bool:
        return len(name) > MAX_NAME_LENGTH

    def column_for(self, field: pa.Field, key: Sequence[pa.Field]) -> Column:
        kind, sized = field.type, [each.name for each in key if each.type in (pa.string(), pa.binary())]
        if field.name in sized:
            size = (KEY_BYTES - _FIXED_BYTES * (len(key) - len(sized))) // len(sized)
            spelled = f"varchar({size // 4})" if kind == pa.string() else f"varbinary({size})"
        elif pa.types.is_decimal(kind):
            spelled = f"decimal({kind.precision},{min(kind.scale, 38 if self.product == 'MariaDB' else 30)})"
        elif pa.types.is_nested(kind) and self.product == "MariaDB":
            return Column(field.name, "longtext", "json")
        else:
            # MySQL's JSON turns a decimal into a double.
            is_json = pa.types.is_nested(kind) and not has_long_decimal(kind)
            spelled = "json" if is_json else _TYPES.get(kind, "longtext")
        is_text = spelled.startswith(("varchar", "longtext"))
        return Column(field.name, spelled, spelled + f" COLLATE {self._collation}" * is_text)

    def capacity(self, column: Column, kind: pa.DataType) -> Capacity:
        return _capacity(column.type)

    def insert(self, into: str, columns: Sequence[Column], batches: Batches) -> None:
        start = f"INSERT INTO {into} ({self.listed(each.name for each in columns)}) VALUES "
        marks, cursor = ",".join(["%s"] * len(columns)), self._connection.cursor()
        waiting, size = list[str](), 0
        for arrays in batches:
            for values in zip(*(array.to_pylist() for array in arrays), strict=True):
                row = cursor.mogrify(marks, values)
                if waiting and size + len(row) > STATEMENT_CHARACTERS:
                    self._insert(start, waiting)
                    waiting, size = [], 0
                waiting.append(row)
                size += len(row) + 3
        if waiting:
            self._insert(start, waiting)

    def create(self, table: Table, load: Load) -> None:
        """One statement creates and fills the table, so that it appears whole or not at all."""
        self.create_stage(table.columns, [])
        load(self.stage)
        self.run("COMMIT")
        defined = f"({self.defined(table.columns, table.key)}) {_ENGINE} COLLATE = {self._collation}"
        self.run(f"CREATE TABLE {self.target} {defined} {self._comment(table)} SELECT * FROM {self.stage}")

    def rebuild(self, change: Change, sent: Sequence[Column], load: Load) -> None:
        attached = [name for (name,) in self.run(_ATTACHED, *[self._schema, self._name] * 2)]
        if attached and not change.only_adds:
            raise Refused(
                f"{self.product} can't change the columns of {self._name} together with its rows without losing "
                f"{' and '.join(attached)}, so nothing was sent. Change the table first: "
                f"ALTER TABLE {self.target} {', '.join(self._steps(change))}"
            )
        self.create_stage(sent, [])
        load(self.stage)
        names = self.listed(each.name for each in sent)
        if attached:
            self.alter(change)
            self.empty()
            self.run(f"INSERT INTO {self.target} ({names}) SELECT * FROM {self.stage}")
            return
        # Grants and views go by the table's name, and the copy has its indexes.
        try:
            self.run(f"CREATE TABLE {self._new} LIKE {self.target}")
            self.run(f"ALTER TABLE {self._new} {', '.join([*self._steps(change), self._comment(change.after)])}")
            self.run(f"INSERT INTO {self._new} ({names}) SELECT * FROM {self.stage}")
            # A snapshot from before those rows is then told to retry, where it would find the table empty.
            self.run(f"ALTER TABLE {self._new} FORCE")
            self.run(f"RENAME TABLE {self.target} TO {self._old}, {self._new} TO {self.target}")
        finally:
            with suppress(pymysql.Error):
                self._clear_away()

    def alter(self, change: Change) -> None:
        self.run(f"ALTER TABLE {self.target} {', '.join([*self._steps(change), self._comment(change.after)])}")
        self.run("BEGIN")

    def empty(self) -> None:
        """MySQL hides the foreign keys of tables that the user has no right to. Those must not cascade either."""
        if not self._references():
            # A hidden key that restricts gets its say in this trial.
            for sql in ("SAVEPOINT trial", f"DELETE FROM {self.target} LIMIT {TRIAL_ROWS}", "ROLLBACK TO trial"):
                self.run(sql)
            self.run("SET foreign_key_checks = 0")
        super().empty()
        self.run("SET foreign_key_checks = 1")

    def cascades(self) -> list[str]:
        others = [row for row in self._references() if row[:2] != (self._schema, self._name)]
        return sorted({name for _, name, rule in others if rule not in ("RESTRICT", "NO ACTION")})

    def views_on(self, change: Change) -> list[str]:
        """A view's stored text spells out each table and column in full."""
        sql = "SELECT TABLE_NAME, VIEW_DEFINITION FROM information_schema.VIEWS WHERE INSTR(VIEW_DEFINITION, %s)"
        views = self.run(sql, self.target) if change.dropped else []
        return [view for view, text in views if any(f".{self.quoted(name)}" in text for name in change.dropped)]

    def differs(self, column: Column) -> str:
        old, new = (f"{row}.{self.quoted(column.name)}" for row in "ts")
        if column.definition != column.type:
            old, new = (f"CAST({each} AS BINARY)" for each in (old, new))
        return f"NOT ({old} <=> {new})"

    def create_stage(self, columns: Sequence[Column], key: Sequence[Column]) -> None:
        """The stage has an index, since the table may have none and MySQL would then compare all pairs of rows."""
        parts = []
        for column in key[:16]:
            capacity, part = _capacity(column.type), self.quoted(column.name)
            if capacity.family in ("text", "binary"):
                size = capacity.size or (_TINY_CHARACTERS if column.type.startswith("tiny") else KEY_BYTES)
                part += f"({min(size, KEY_BYTES // 4 // len(key))})"
            parts.append(part)
        # Some servers put the present time into a TIMESTAMP that is not declared NULL.
        nullable = [replace(each, definition=f"{each.definition} NULL") for each in columns]
        defined = self.defined(nullable) + (f", INDEX ({', '.join(parts)})" if key else "")
        self.run(f"CREATE TEMPORARY TABLE {self.stage} ({defined}) {_ENGINE}")

    def update(self, names: Sequence[str], matched: str, changed: str) -> None:
        values = ", ".join(f"t.{name} = s.{name}" for name in map(self.quoted, names))
        self.run(f"UPDATE {self.target} AS t JOIN {self.stage} AS s ON {matched} SET {values} WHERE {changed}")

    def insert_new(self, names: Sequence[str], matched: str, key: Sequence[str]) -> None:
        self.run(f"USE {self.quoted(self._schema)}")
        self.run(f"DELETE s FROM {self.target} AS t JOIN {self.stage} AS s ON {matched}")
        self.run(f"INSERT INTO {self.target} ({self.listed(names)}) SELECT {self.listed(names)} FROM {self.stage}")

    def _insert(self, start: str, rows: list[str]) -> None:
        sql = f"{start}({'),('.join(rows)})"
        if len(sql.encode(errors="replace")) >= self._longest_statement:
            raise Rejected(
                f"a row is larger than the server's max_allowed_packet of {self._longest_statement:,} bytes."
            )
        self.run(sql)

    def _steps(self, change: Change) -> list[str]:
        steps = ["DROP PRIMARY KEY"] if change.changes_key and change.before.key else []
        steps += [f"ADD {self.defined([each])}" for each in change.added]
        steps += [f"MODIFY {self.defined([each])}" for each in dict.fromkeys([*change.retyped, *change.freed])]
        steps += [f"DROP {self.quoted(name)}" for name in change.dropped]
        if change.changes_key and change.after.key:
            steps.append(f"ADD PRIMARY KEY ({self.listed(change.after.key)})")
        return steps

    def _comment(self, table: Table) -> str:
        return self._connection.cursor().mogrify("COMMENT = %s", (table.comment,))

    def _references(self) -> list[tuple[Any, ...]]:
        return self.run(_REFERENCES, self._schema, self._name)

    def _tables(self) -> list[str]:
        return [name for (name,) in self.run(f"SHOW TABLES FROM {self.quoted(self._schema)}")]

    def _locate(self) -> bool:
        found = match(self._name, self._tables())
        self._name = found or self._name
        return found is not None

    def _clear_away(self) -> None:
        """A send that was killed while it changed the table's columns has left one of these."""
        for name in {self._own_name("new"), self._own_name("old")}.intersection(self._tables()):
            self.run(f"DROP TABLE {self._in_schema(name)}")

    def _own_name(self, purpose: str) -> str:
        return f"flintbook_{purpose}_{self._place}"

    def _in_schema(self, name: str) -> str:
        return quoted(self._schema, name)

    def _reason(self, message: str) -> str:
        """The row's number counts only within one statement."""
        return re.sub(r" at row \d+$", "", message).replace(self._own_name("rows"), self._name) + "."


def _column(name: str, kind: str, collation: str | None, null: str, _: str, default: object, extra: str) -> Column:
    # A display width says nothing of the values, but tinyint(1) is how MySQL spells a boolean.
    kind = kind if kind == "tinyint(1)" else re.sub(r"^(\w*int)\(\d+\)", r"\1", kind)
    definition = kind + (f" COLLATE {collation}" if collation else "")
    is_generated = bool(re.search("(VIRTUAL|STORED) GENERATED", extra))
    return Column(name, kind, definition, null == "YES", default is not None or "auto_increment" in extra, is_generated)


def _capacity(spelled: str) -> Capacity:
    name = re.split(r"\W", spelled)[0]
    if name in ("enum", "set"):
        # MySQL would take a member in any letter case or order, or by its number.
        members = [re.escape(each.replace("''", "'")) for each in re.findall(r"'((?:[^']|'')*)'", spelled)]
        in_order = "".join(f"({each}(,|$))?" for each in members)
        return Capacity("parsed", only=f"^({'|'.join(members) if name == 'enum' else in_order})$")
    first, second, *_ = *map(int, re.findall(r"\d+", spelled)), None, None
    match name:
        case "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "decimal":
            return Capacity("exact", digits=second or 0, never=_NOT_FINITE)
        case "year":
            return Capacity("exact", digits=0, only=r"^\d{4}$")
        case "float" | "double":
            return Capacity("float", 32 if name == "float" else 64, second, never=_NOT_FINITE)
        case "char" | "varchar" | "tinytext" | "text" | "mediumtext" | "longtext":
            return Capacity("text", first, is_padded=name == "char")
        case "binary" | "varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob":
            return Capacity("binary", first, is_padded=name == "binary")
        case "date":
            return Capacity("date", never=_FAR_YEAR)
        case "datetime" | "timestamp":
            return Capacity("timestamp", digits=first or 0, never=_FAR_YEAR)
        case "time":
            return Capacity("interval", digits=first or 0)
        case "json":
            return Capacity("json", 64)
        case "uuid" | "inet4" | "inet6":
            return Capacity("parsed")
    return Capacity("boolean" if spelled == "bit(1)" else "unknown")
