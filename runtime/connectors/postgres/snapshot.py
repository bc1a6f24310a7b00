"""Rows stream from PostgreSQL through ADBC, in one transaction that can't write and is never committed."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager

import adbc_driver_manager as adbc
import adbc_driver_postgresql
import psycopg
import pyarrow as pa
from psycopg.sql import quote

from runtime.connectors.postgres import failures
from runtime.connectors.postgres.session import settings_of, way_of
from runtime.connectors.protocol import Login
from runtime.refusal import Refused

BATCH_BYTES = 4 * 2**20
LOCK_PATIENCE = "1s"
_LOCK_NOT_AVAILABLE = "55P03"
# Only built-in types are ever sent, so the driver need not load the database's own.
_BUILT_IN_TYPES = {"adbc.postgresql.type_resolver_mode": "builtin"}
_SETTINGS = {
    # A scan would otherwise start wherever another is, and give the same rows in a new order.
    "synchronize_seqscans": "off",
    # Compiling a tally's many comparisons takes longer than it saves.
    "jit": "off",
}


class Snapshot:
    def __init__(self, login: Login, beside: psycopg.Connection, closing: ExitStack) -> None:
        """Logs in once more to the server that `beside` has reached, until `closing` ends."""
        self._login, self._settings = login, settings_of(beside) | _SETTINGS
        try:
            database = closing.enter_context(adbc_driver_postgresql.connect(way_of(login, beside), _BUILT_IN_TYPES))
            self._connection = closing.enter_context(adbc.AdbcConnection(database))
        except adbc.Error as error:
            raise failures.of_login(login, str(error)) from None

    def begin(self, locking: str) -> bool:
        """Fixes the state that all reads see, and runs a query for its locks. Returns False if it has to wait."""
        settings = (self._settings | {"lock_timeout": LOCK_PATIENCE}).items()
        with self._explaining():
            self._run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            self._run("SELECT " + ", ".join(f"set_config('{name}', {quote(value)}, true)" for name, value in settings))
            try:
                self._run(locking)
            except adbc.Error as error:
                if error.sqlstate != _LOCK_NOT_AVAILABLE:
                    raise
                self._run("ROLLBACK")
                return False
            self._run("SET LOCAL lock_timeout TO DEFAULT")
        return True

    def stream(self, query: str) -> Generator[pa.RecordBatch, None, None]:
        with self._explaining(), adbc.AdbcStatement(self._connection) as statement:
            statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(BATCH_BYTES)})
            statement.set_sql_query(query)
            with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
                yield from reader

    def _run(self, sql: str) -> None:
        with adbc.AdbcStatement(self._connection) as statement:
            statement.set_sql_query(sql)
            statement.execute_update()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (adbc.Error, OSError, pa.ArrowException) as error:
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> Refused:
        """An error amid the rows has no SQLSTATE, so only another statement shows whether the server is still there."""
        try:
            self._run("SELECT")
        except adbc.Error as later:
            if later.sqlstate != psycopg.errors.InFailedSqlTransaction.sqlstate:
                return failures.lost(self._login)
        said = str(error).partition("\n")[0].split(":  ", 1)[-1]
        return failures.of_statement(self._login, getattr(error, "sqlstate", None) or "", said)
