"""PostgreSQL takes rows by COPY, and changes a table within the same transaction."""

import hashlib
import re
import select
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
from psycopg.sql import Literal

from runtime.connectors.postgres.session import session
from runtime.connectors.protocol import Listener, Login
from runtime.connectors.sending import writers
from runtime.connectors.sending.values import Capacity
from runtime.connectors.sending.writers import Batches, Change, Column, Load, Locked, Rejected, Table, Writer, no_table
from runtime.connectors.table_names import match
from runtime.refusal import Refused
from runtime.values.text import join, to_text
from runtime.values.types import INSTANT

_TYPES = {
    pa.null(): "text",
    pa.bool_(): "boolean",
    pa.int8(): "smallint",
    pa.int16(): "smallint",
    pa.int32(): "integer",
    pa.int64(): "bigint",
    pa.float32(): "real",
    pa.float64(): "double precision",
    pa.string(): "text",
    pa.binary(): "bytea",
    pa.date32(): "date",
    INSTANT: "timestamp with time zone",
    pa.timestamp("us"): "timestamp without time zone",
    pa.time64("us"): "time without time zone",
    pa.duration("us"): "interval",
}
_NUL, _BEFORE_YEAR_ONE = r"\x00", "^(-|0000)"
_WHOLE = Capacity("exact", digits=0, never="NaN|Inf")
_CAPACITIES = {
    "boolean": Capacity("boolean"),
    "smallint": _WHOLE,
    "integer": _WHOLE,
    "bigint": _WHOLE,
    "real": Capacity("float", 32),
    "double precision": Capacity("float", 64),
    "bytea": Capacity("binary"),
    "date": Capacity("date", never=_BEFORE_YEAR_ONE),
    "json": Capacity("json", never=_NUL),
    "jsonb": Capacity("json", never=_NUL + r"|(^|[^\\])(\\\\)*\\u0000"),
    # These round or cut what they are given.
    "money": Capacity("unknown"),
    "name": Capacity("text", only=r"^[\x01-\x7f]{0,63}$"),
    '"char"': Capacity("text", only=r"^[\x01-\x7f]?$"),
}
# An interval whose last field is one of these drops all that is smaller.
_BELOW_FIELD = {"year": "[1-9]", "month": "[1-9]", "day": " .*[1-9]", "hour": ":.*[1-9]", "minute": ":.*:.*[1-9]"}
_OTHER_KINDS = {"v": "a view", "m": "a materialized view", "f": "a foreign table"}
# A domain stores its values as the type that it is based on.
_COLUMNS = """
WITH RECURSIVE typed AS (
    SELECT attnum, atttypid AS type, atttypmod AS modifier FROM pg_attribute
    WHERE attrelid = %(table)s AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attnum, typbasetype, typtypmod FROM typed JOIN pg_type ON oid = type AND typtype = 'd'
)
SELECT attname, format_type(type, modifier), nullif(attcollation, 0)::regcollation::text, NOT attnotnull,
    atthasdef OR attidentity <> '', attgenerated <> ''
FROM typed JOIN pg_type ON oid = type AND typtype <> 'd' JOIN pg_attribute USING (attnum)
WHERE attrelid = %(table)s ORDER BY attnum
"""
_KEY = """
SELECT conname, attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
WHERE conrelid = %(table)s AND contype = 'p' ORDER BY array_position(conkey, attnum)
"""
_CASCADES = """
WITH RECURSIVE emptied AS (
    SELECT %(table)s::oid AS id UNION SELECT inhrelid FROM pg_inherits JOIN emptied ON inhparent = id
)
SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
WHERE confrelid IN (TABLE emptied) AND conrelid NOT IN (TABLE emptied) AND confdeltype IN ('c', 'n', 'd') ORDER BY 1
"""
_VIEWS = """
SELECT DISTINCT ev_class::regclass::text FROM pg_depend
JOIN pg_rewrite ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
WHERE refobjid = %(table)s AND attname = ANY (%(names)s) ORDER BY 1
"""


@contextmanager
def opened(login: Login, parts: list[str], *, writes: bool) -> Iterator[Writer]:
    with session(login) as connection:
        yield _Writer(connection, parts)


class _Writer(Writer):
    product, stage = "PostgreSQL", "pg_temp.flintbook_rows"

    def __init__(self, connection: psycopg.Connection, parts: list[str]) -> None:
        self._connection, self._name = connection, parts[-1]
        self._id: int | None = None
        # Frozen rows show in every snapshot, where an older one would otherwise find a new table empty.
        self._freezes = False
        if len(parts) == 1:
            self._schemas = self.run("SELECT current_schemas(false)::text[]")[0][0]
        else:
            known = [name for (name,) in self.run("SELECT nspname FROM pg_namespace")]
            self._schemas = list(filter(None, [match(parts[0], known)]))
        if not self._schemas:
            missing = f"no schema {parts[0]}" if parts[1:] else "no schema that this user may use by default"
            raise Refused(f"The database has {missing}. Create it, or name another as in schema.table.")
        self._schema = self._schemas[0]
        self._longest = int(self.run("SHOW max_identifier_length")[0][0])

    @property
    def target(self) -> str:
        return f"{self.quoted(self._schema)}.{self.quoted(self._name)}"

    def run(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        cursor = self._connection.execute(sql, values or None)
        return cursor.fetchall() if cursor.description else []

    def find(self) -> Table | None:
        if not self._locate():
            return None
        about = "SELECT obj_description(oid, 'pg_class'), reltuples FROM pg_class WHERE oid = %(table)s"
        [(comment, rows)] = self.run(about, table=self._id)
        columns = [
            Column(name, kind, kind + (f" COLLATE {collation}" if collation else ""), *flags)
            for name, kind, collation, *flags in self.run(_COLUMNS, table=self._id)
        ]
        key = [name for _, name in self.run(_KEY, table=self._id)]
        return Table(columns, key, comment or "", int(rows) if rows >= 0 else None)

    @contextmanager
    def writing(self, listener: Listener) -> Iterator[None]:
        place = hashlib.sha256(f"flintbook {self._schemas[0]}.{self._name}".casefold().encode()).digest()
        turn, seconds = int.from_bytes(place[:8], signed=True), writers.TURN_SECONDS
        try:
            # Each statement must see what the send before this one committed.
            self.run("BEGIN ISOLATION LEVEL READ COMMITTED")
            if not self.run(f"SELECT pg_try_advisory_xact_lock({turn})")[0][0]:
                listener.log(writers.WAITING)
                self.run(f"SET LOCAL lock_timeout = '{seconds}s'")
                self.run(f"SELECT pg_advisory_xact_lock({turn})")
            seconds = writers.LOCK_SECONDS
            # With row_security off, a policy that hides rows is an error, and can't leave half of them behind.
            self.run(f"SET LOCAL lock_timeout = '{seconds}s'; SET LOCAL row_security = off")
            self.run("SET CONSTRAINTS ALL DEFERRED")
            if self._locate():
                self.run(f"LOCK TABLE {self.target} IN SHARE ROW EXCLUSIVE MODE")
            yield
            self.run("COMMIT")
        except psycopg.errors.LockNotAvailable:
            raise Locked(seconds) from None
        except (psycopg.DataError, psycopg.IntegrityError, psycopg.errors.RaiseException) as error:
            told = error.diag
            place_in_copy = re.search(r"^COPY .*?, line \d+, (column .*)", told.context or "", re.MULTILINE)
            said = [told.message_primary or str(error), told.message_detail, place_in_copy and f"In {place_in_copy[1]}"]
            raise Rejected(" ".join(f"{each.rstrip('.')}." for each in said if each)) from None

    def is_too_long(self, name: str) -> bool:
        return len(name.encode()) > self._longest

    def column_for(self, field: pa.Field, key: Sequence[pa.Field]) -> Column:
        return Column(field.name, _type_for(field.type), _type_for(field.type))

    def capacity(self, column: Column, kind: pa.DataType) -> Capacity:
        return _capacity(column.type)

    def insert(self, into: str, columns: Sequence[Column], batches: Batches) -> None:
        names, wire = self.listed(each.name for each in columns), self._connection.pgconn
        with self._connection.cursor().copy(f"COPY {into} ({names}) FROM STDIN (FREEZE {self._freezes})") as copy:
            for arrays in batches:
                copy.write(_lines(arrays, columns))
                # The driver would otherwise hold all that a slow server has yet to read.
                while wire.flush():
                    select.select([wire.socket], [wire.socket], [])
        if into == self.stage:
            self.run(f"ANALYZE {into}")

    def create(self, table: Table, load: Load) -> None:
        self.run(f"CREATE TABLE {self.target} ({self.defined(table.columns)})")
        self._freezes = True
        load(self.target)
        self._finish(table, adds_key=True)

    def rebuild(self, change: Change, sent: Sequence[Column], load: Load) -> None:
        """Old rows can't show under new columns. So readers wait, and then every snapshot sees the new rows."""
        if change.only_adds:
            self.alter(change)
            self.empty()
        else:
            self.run(f"TRUNCATE {self.target}")
            for each in change.retyped:
                self.run(f"ALTER TABLE {self.target} ALTER {self.quoted(each.name)} TYPE {each.type} USING NULL")
            self.alter(change)
            self._freezes = True
        load(self.target)

    def alter(self, change: Change) -> None:
        steps = []
        if change.changes_key and change.before.key:
            steps.append(f"DROP CONSTRAINT {self.quoted(self.run(_KEY, table=self._id)[0][0])}")
            steps += [f"ALTER {self.quoted(each.name)} DROP NOT NULL" for each in change.freed]
        steps += [f"ADD {self.defined([each])}" for each in change.added]
        steps += [f"DROP {self.quoted(name)}" for name in change.dropped]
        for step in steps:
            self.run(f"ALTER TABLE {self.target} {step}")
        self._finish(change.after, adds_key=change.changes_key)

    def cascades(self) -> list[str]:
        return [name for (name,) in self.run(_CASCADES, table=self._id)]

    def views_on(self, change: Change) -> list[str]:
        names = [*change.dropped, *(each.name for each in change.retyped)]
        return [name for (name,) in self.run(_VIEWS, table=self._id, names=names)]

    def differs(self, column: Column) -> str:
        name = self.quoted(column.name)
        return f't.{name}::text COLLATE "C" IS DISTINCT FROM s.{name}::text COLLATE "C"'

    def update(self, names: Sequence[str], matched: str, changed: str) -> None:
        values = ", ".join(f"{name} = s.{name}" for name in map(self.quoted, names))
        self.run(f"UPDATE {self.target} AS t SET {values} FROM {self.stage} AS s WHERE {matched} AND {changed}")

    def insert_new(self, names: Sequence[str], matched: str, key: Sequence[str]) -> None:
        self.run(
            f"INSERT INTO {self.target} ({self.listed(names)}) OVERRIDING SYSTEM VALUE SELECT {self.listed(names)} "
            f"FROM {self.stage} AS s WHERE NOT EXISTS (SELECT FROM {self.target} AS t WHERE {matched})"
        )

    def _locate(self) -> bool:
        sql = """SELECT relname, pg_class.oid, relkind FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE nspname = %(schema)s AND relkind NOT IN ('i', 'I')"""
        for schema in self._schemas:
            there = {name: about for name, *about in self.run(sql, schema=schema)}
            if name := match(self._name, there):
                self._id, kind = there[name]
                if kind not in "rp":
                    raise no_table(name, _OTHER_KINDS.get(kind, "a sequence or a type"))
                self._schema, self._name = schema, name
                return True
        return False

    def _finish(self, table: Table, *, adds_key: bool) -> None:
        if adds_key and table.key:
            self.run(f"ALTER TABLE {self.target} ADD PRIMARY KEY ({self.listed(table.key)})")
        self.run(f"COMMENT ON TABLE {self.target} IS {Literal(table.comment).as_string(self._connection)}")


def _type_for(kind: pa.DataType) -> str:
    """An array of arrays is JSON, since PostgreSQL's own must all have one length."""
    if pa.types.is_list(kind) and not pa.types.is_nested(kind.value_type):
        return f"{_type_for(kind.value_type)}[]"
    if pa.types.is_decimal(kind):
        return f"numeric({kind.precision},{kind.scale})"
    return _TYPES.get(kind, "jsonb")


def _capacity(spelled: str) -> Capacity:
    if spelled.endswith("[]"):
        return Capacity("array", element=_capacity(spelled.removesuffix("[]")))
    sizes = re.search(r"\((?:(\d+),)?(-?\d+)\)", spelled)
    name, last = (spelled.replace(sizes[0], ""), int(sizes[2])) if sizes else (spelled, None)
    match name.split():
        case ["numeric"]:
            return Capacity("exact", digits=last)
        case ["text"] | ["bpchar"] | ["character", *_]:
            return Capacity("text", last, is_padded=name == "character", never=_NUL)
        case ["timestamp", *_]:
            return Capacity("timestamp", digits=last, never=_BEFORE_YEAR_ONE)
        case ["time", "without", *_]:
            return Capacity("time", digits=last)
        case ["interval", *fields]:
            return Capacity("interval", digits=last, never=_BELOW_FIELD.get("".join(fields[-1:]), ""))
    return _CAPACITIES.get(name, Capacity("parsed", never=_NUL))


def _lines(arrays: list[pa.Array], columns: Sequence[Column]) -> memoryview:
    cells = []
    for array, column in zip(arrays, columns, strict=True):
        texts = _texts(array, column.type)
        if not pa.types.is_primitive(array.type):
            texts = _escaped(texts, {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
        cells.append(texts.fill_null("\\N"))
    lines = join(pc.binary_join_element_wise(*cells, "\t"), "\n")
    return memoryview(lines.buffers()[2])[: pc.sum(pc.binary_length(lines)).as_py()]


def _texts(array: pa.Array, spelled: str) -> pa.Array:
    if pa.types.is_list(array.type):
        elements = join('"', _escaped(_texts(array.values, spelled), {"\\": "\\\\", '"': '\\"'}), '"')
        lists = pa.ListArray.from_arrays(array.offsets, elements.fill_null("NULL"), mask=array.is_null())
        return join("{", pc.binary_join(lists, ","), "}")
    if pa.types.is_binary(array.type):
        return pc.binary_replace_slice(to_text(array), 0, 1, "\\")
    if spelled.startswith("interval"):
        # PostgreSQL gives the days and the time a sign each.
        return pc.replace_substring_regex(to_text(array), r"^-(\d+) ", r"-\1 -")
    return to_text(array)


def _escaped(texts: pa.Array, escapes: dict[str, str]) -> pa.Array:
    data = bytes(texts.buffers()[2] or b"")
    for letter, escape in escapes.items():
        if letter.encode() in data:
            texts = pc.replace_substring(texts, letter, escape)
    return texts
