"""What MySQL's catalog says of tables is looked up here."""

from dataclasses import dataclass

import pymysql

from runtime.connectors.mysql.session import quoted, rows_of
from runtime.connectors.table_names import match, parts_of
from runtime.refusal import Refused


@dataclass(frozen=True)
class Table:
    database: str
    name: str
    is_view: bool
    estimated_rows: int | None
    # A table in an engine such as MyISAM shows each statement its latest rows.
    lacks_snapshots: bool

    @property
    def sql(self) -> str:
        return quoted(self.database, self.name)


def tables_in(connection: pymysql.Connection, database: str) -> list[Table]:
    """Lists those that the user has some right to."""
    sql = """
        SELECT table_name, table_type, table_rows, transactions
        FROM information_schema.tables LEFT JOIN information_schema.engines USING (engine) WHERE table_schema = %s
    """
    return [
        Table(database, name, "VIEW" in kind, None if "VIEW" in kind else rows, transactions == "NO")
        for name, kind, rows, transactions in rows_of(connection, sql, database)
        if kind != "SEQUENCE"
    ]


def databases(connection: pymysql.Connection) -> list[str]:
    return [name for (name,) in rows_of(connection, "SELECT schema_name FROM information_schema.schemata")]


def find(connection: pymysql.Connection, own_database: str, wanted: str) -> Table:
    *others, name = parts_of(wanted)
    database = (match(others[0], databases(connection)) or others[0]) if others else own_database
    tables = {table.name: table for table in tables_in(connection, database)}
    if (found := match(name, tables)) is None:
        raise Refused(f"The database {database} has no table {name}, or the user has no right to it.")
    return tables[found]


def declared_types(connection: pymysql.Connection, table: Table) -> dict[str, str]:
    """Also names, in their order, the invisible columns that `*` leaves out."""
    rows = rows_of(connection, f"SHOW COLUMNS FROM {table.sql}")
    return {name: kind.decode() if isinstance(kind, bytes) else kind for name, kind, *_ in rows}


def primary_key(connection: pymysql.Connection, table: Table) -> list[str]:
    sql = """
        SELECT column_name FROM information_schema.statistics
        WHERE table_schema = %s AND table_name = %s AND index_name = 'PRIMARY' ORDER BY seq_in_index
    """
    return [name for (name,) in rows_of(connection, sql, table.database, table.name)]


def definition(connection: pymysql.Connection, view: Table) -> str:
    """It is empty unless the user has the right SHOW VIEW."""
    sql = "SELECT view_definition FROM information_schema.views WHERE table_schema = %s AND table_name = %s"
    return "".join(text or "" for (text,) in rows_of(connection, sql, view.database, view.name))
