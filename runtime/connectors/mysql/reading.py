"""MySQL's and MariaDB's tables and queries are read here."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import pyarrow as pa
import pymysql

from runtime.connectors.mysql import catalogue, user_queries
from runtime.connectors.mysql.column_types import column_of
from runtime.connectors.mysql.dialect import MySQLDialect
from runtime.connectors.mysql.failures import of_statement
from runtime.connectors.mysql.session import quoted, rows_of, session
from runtime.connectors.mysql.snapshot import Snapshot
from runtime.connectors.mysql.streaming import streamed
from runtime.connectors.protocol import Listed, Listing, Login, Selection
from runtime.connectors.relations import Relation
from runtime.connectors.rowwise import listing
from runtime.connectors.table_names import column_named, spelled


def test(login: Login) -> str:
    with session(login) as connection:
        [(version,)] = rows_of(connection, "SELECT VERSION()")
        [(_, tls)] = rows_of(connection, "SHOW SESSION STATUS LIKE 'Ssl_version'")
    product = "MariaDB" if "MariaDB" in version else "MySQL"
    checks = {
        "require": ", with a certificate that was not verified",
        "verify-ca": ", with a name that was not verified",
    }
    way = f"over {tls}{checks.get(login.address.options.get('sslmode', ''), '')}" if tls else "without TLS"
    return f"Connected to {product} {version.partition('-')[0]} as {login.address.user}, {way}."


def tables(login: Login, search: str) -> Listing:
    with session(login) as connection:
        found = catalogue.tables_in(connection, login.address.path)
    entries = [Listed(spelled([each.name]), "view" if each.is_view else "table", each.estimated_rows) for each in found]
    return listing(entries, search)


@contextmanager
def opened(login: Login, selection: Selection) -> Iterator[Relation]:
    with session(login) as connection:
        yield _Relation(connection, login, selection)


class _Relation(MySQLDialect, Relation):
    def __init__(self, connection: pymysql.Connection, login: Login, selection: Selection) -> None:
        self._connection, self._login, database = connection, login, login.address.path
        table = catalogue.find(connection, database, selection.table) if selection.table else None
        self._snapshot = Snapshot(connection, database, table or selection.query)
        self.from_clause = table.sql if table else user_queries.as_table(connection, selection.query)
        self.primary_key = catalogue.primary_key(connection, table) if table else []
        self.estimated_rows = table.estimated_rows if table else None
        declared = catalogue.declared_types(connection, table) if table else {}
        driver: Any = connection
        driver.query(f"SELECT {', '.join(map(quoted, declared)) or '*'} FROM {self.from_clause} LIMIT 0")
        self.columns = {field.name: column_of(field) for field in driver._result.fields}
        for name in {column_named(wanted, list(self.columns)) for wanted in selection.as_text}:
            self.columns[name] = self.columns[name].as_text()
        self.schema = pa.schema([(name, column.kind) for name, column in self.columns.items()])
        self.source_types = [declared.get(name, column.source_type) for name, column in self.columns.items()]

    def batches(self, condition: str = "", limit: int | None = None) -> Iterator[pa.RecordBatch]:
        columns = self.columns.values()
        sql = f"SELECT {', '.join(column.value for column in columns)} FROM {self.from_clause}"
        sql += (f" WHERE {condition}" if condition else "") + ("" if limit is None else f" LIMIT {limit:d}")
        # A preview does not wait for the checksum of a whole table.
        with self._explaining(), self._snapshot.reading() if limit is None else nullcontext():
            for texts in streamed(self._connection, sql):
                arrays = [column.converted(text) for column, text in zip(columns, texts, strict=True)]
                yield pa.record_batch(arrays, schema=self.schema)

    def numbers(self, sql: str) -> list[tuple[int, ...]]:
        with self._explaining(), self._snapshot.reading():
            return [tuple(map(int, row)) for row in rows_of(self._connection, sql)]

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """The session outlasts each call to the connector, so its own wording of an error would come too late."""
        try:
            yield
        except pymysql.Error as error:
            raise of_statement(error, self._login) from None
