"""PostgreSQL's catalogue says which tables there are, and what their columns and types are."""

from dataclasses import dataclass
from typing import cast

import psycopg
from psycopg.sql import Identifier

from runtime.connectors import table_names
from runtime.connectors.postgres.column_types import SourceType
from runtime.connectors.protocol import MAX_LISTED, Listed, Listing
from runtime.refusal import Refused

_KINDS = {"r": "table", "p": "table", "v": "view", "m": "materialized view", "f": "foreign table"}
_TABLES = """
SELECT c.oid, nspname, relname, relkind, reltuples::int8,
    nspname = ANY(current_schemas(true)) AND pg_table_is_visible(c.oid),
    NOT relispartition AND nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
        AND has_any_column_privilege(c.oid, 'SELECT')
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind::text = ANY(%s) ORDER BY nspname, relname
"""
# A table's key does not bind the tables that inherit from it, whose rows are read with its own.
_COLUMNS = """
SELECT attname, has_column_privilege(attrelid, attnum, 'SELECT'), array_position(conkey, attnum)
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p' AND (relkind = 'p' OR NOT relhassubclass)
WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
# Each step goes from a domain to its base, or from an array to its elements. The last step is the answer.
_TYPES = """
WITH RECURSIVE steps(place, type, modifier, is_array, depth) AS (
    SELECT place, type, modifier, false, 0
    FROM unnest(%s::oid[], %s::int4[]) WITH ORDINALITY AS given(type, modifier, place)
  UNION ALL
    SELECT place, coalesce(element.oid, t.typbasetype), greatest(modifier, t.typtypmod),
        is_array OR element.oid IS NOT NULL, depth + 1
    FROM steps JOIN pg_type t ON t.oid = type
        LEFT JOIN pg_type element ON element.oid = t.typelem AND element.typarray = t.oid AND NOT is_array
    WHERE t.typtype = 'd' OR element.oid IS NOT NULL
)
SELECT DISTINCT ON (place) first_value(format_type(type, modifier)) OVER (PARTITION BY place ORDER BY depth),
    CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname ELSE '' END, modifier, is_array
FROM steps JOIN pg_type ON oid = type ORDER BY place, depth DESC
"""


@dataclass(frozen=True)
class Table:
    oid: int
    schema: str
    name: str
    kind: str
    # The count is 0 or less for a view, and until the table has been analyzed.
    counted: int
    # Its name alone leads to it.
    is_on_path: bool
    # The user may read it, and it is neither a partition nor the system's.
    is_listed: bool

    @property
    def spelled(self) -> str:
        return table_names.spelled([self.name] if self.is_on_path else [self.schema, self.name])

    @property
    def quoted(self) -> str:
        return Identifier(self.schema, self.name).as_string()

    @property
    def estimated_rows(self) -> int | None:
        return self.counted if self.counted > 0 else None


def listing(connection: psycopg.Connection, search: str) -> Listing:
    found = [each for each in _tables(connection) if each.is_listed and search.casefold() in each.spelled.casefold()]
    found.sort(key=lambda table: not table.is_on_path)
    entries = [Listed(table.spelled, _KINDS[table.kind], table.estimated_rows) for table in found[:MAX_LISTED]]
    return Listing(entries, has_more=len(found) > MAX_LISTED)


def table_named(connection: psycopg.Connection, wanted: str) -> Table:
    *qualifier, name = table_names.parts_of(wanted)
    tables = _tables(connection)
    schema = table_names.match(qualifier[0], {table.schema for table in tables}) if qualifier else None
    within = {table.name: table for table in tables if (table.schema == schema if qualifier else table.is_on_path)}
    if found := table_names.match(name, within):
        return within[found]
    elsewhere = [table.spelled for table in tables if table.name.casefold() == name.casefold()]
    raise Refused(f"There is no table {wanted}." + "".join(f" Did you mean {other}?" for other in elsewhere[:1]))


def readable_columns(connection: psycopg.Connection, table: Table) -> tuple[list[str], list[str]]:
    """Returns the columns that the user may read, and the primary key if they hold all of it."""
    columns = connection.execute(_COLUMNS, [table.oid]).fetchall()
    readable = [name for name, is_readable, _ in columns if is_readable]
    key = [name for _, name in sorted((place, name) for name, _, place in columns if place)]
    return readable, key if set(key) <= set(readable) else []


def result_columns(connection: psycopg.Connection, query: str) -> list[tuple[str, str, SourceType]]:
    """Runs a query, and returns each column's name, PostgreSQL's name for its type, and that type."""
    result = cast(psycopg.pq.abc.PGresult, connection.execute(query).pgresult)
    places = range(result.nfields)
    types = connection.execute(_TYPES, [list(map(result.ftype, places)), list(map(result.fmod, places))]).fetchall()
    return [((result.fname(at) or b"").decode(), types[at][0], SourceType(*types[at][1:])) for at in places]


def money_scale(connection: psycopg.Connection) -> int:
    """The number of decimals goes by the database's currency."""
    [(scale,)] = connection.execute("SELECT scale(0::money::numeric)")
    return int(scale)


def _tables(connection: psycopg.Connection) -> list[Table]:
    return [Table(*row) for row in connection.execute(_TABLES, [list(_KINDS)])]
