"""The backend allows one writer at a time, and its columns give back exactly what they were given."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg
from django.db import OperationalError, transaction
from django.db.backends.postgresql import base, features, operations
from psycopg.types.numeric import Int8

from common.errors import Refused
from database.postgres import locks
from database.postgres.text import with_any_text
from database.snapshot import require_writable

INTEGERS = [kind for kind in base.DatabaseWrapper.data_types if kind.endswith(("IntegerField", "AutoField"))]
WRITES = ("INSERT", "UPDATE", "DELETE")
FENCED_OUT = "FL001"

# Each statement sees all that was committed before it, and so all that was committed before the lock was granted.
BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
TAKE_WRITE_LOCK = f"SELECT pg_advisory_xact_lock({locks.WRITE})"
# The server itself fails the transaction, which frees its locks even if the client is frozen.
PASS_FENCE = f"""DO $$ BEGIN
    PERFORM pg_advisory_xact_lock_shared({locks.ENGINE_WRITING});
    IF pg_try_advisory_xact_lock_shared({{key}}) THEN RAISE SQLSTATE '{FENCED_OUT}'; END IF;
END $$"""


class Features(features.DatabaseFeatures):
    # The write lock covers every row.
    has_select_for_update = False


class Operations(operations.DatabaseOperations):
    integerfield_type_map = dict.fromkeys(INTEGERS, Int8)

    def integer_field_range(self, internal_type: Any) -> tuple[int, int]:
        return 0 if internal_type.startswith("Positive") else -(2**63), 2**63 - 1

    def adapt_json_value(self, value: Any, encoder: Any) -> str:
        return json.dumps(value, cls=encoder)


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = Features
    ops_class = Operations
    pool: Any
    # jsonb would sort keys, rewrite numbers and refuse NUL.
    data_types = {
        **base.DatabaseWrapper.data_types,
        **dict.fromkeys(INTEGERS, "bigint"),
        **dict.fromkeys(["CharField", "SlugField", "JSONField"], "text"),
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._execute)

    def get_connection_params(self) -> dict[str, Any]:
        params = super().get_connection_params()
        return params | {"context": with_any_text(params["context"])}

    def get_new_connection(self, conn_params: Any) -> Any:
        """Replaces dead connections at once after PostgreSQL restarts. The pool's own check pauses after each."""
        session = super().get_new_connection(conn_params)
        if not self.pool:
            return session
        try:
            self.pool.check_connection(session)
        except psycopg.OperationalError:
            self.pool.putconn(session)
            self.pool.check()
            return super().get_new_connection(conn_params)
        return session

    def connect_apart(self) -> psycopg.Connection[Any]:
        """Opens a session outside the pool, for locks that last as long as the session does."""
        return psycopg.connect(**self.get_connection_params(), autocommit=True)

    def _start_transaction_under_autocommit(self) -> None:
        """Django calls this for the outermost atomic block."""
        require_writable(BEGIN)
        fence = locks.fence_in_force()
        steps = [BEGIN, PASS_FENCE.format(key=fence.key), TAKE_WRITE_LOCK] if fence else [BEGIN, TAKE_WRITE_LOCK]
        with self.wrap_database_errors:
            try:
                self.connection.execute("; ".join(steps))
            except BaseException as error:
                with suppress(psycopg.Error):
                    self.connection.rollback()
                if fence and getattr(error, "sqlstate", None) == FENCED_OUT:
                    fence.closed.set()
                    raise locks.LeaseLost from None
                raise

    def _execute(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        try:
            if self.in_atomic_block or not sql.startswith(WRITES):
                return execute(sql, *arguments)
            with transaction.atomic(self.alias):
                return execute(sql, *arguments)
        except OperationalError as error:
            if isinstance(error.__cause__, psycopg.errors.ProgramLimitExceeded):
                raise Refused("A key or a name is too long for the database, which takes 2,600 bytes.") from error
            raise
