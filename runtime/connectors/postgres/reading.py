"""This module is the `Database` for PostgreSQL."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psycopg
from psycopg.sql import Identifier

from runtime.connectors import table_names
from runtime.connectors.postgres import catalogue, user_queries
from runtime.connectors.postgres.column_types import reading_of
from runtime.connectors.postgres.relation import Column, PostgresRelation, Source
from runtime.connectors.postgres.session import session
from runtime.connectors.postgres.snapshot import Snapshot
from runtime.connectors.protocol import Listing, Login, Selection
from runtime.connectors.relations import Relation


def test(login: Login) -> str:
    with session(login) as connection:
        version = (connection.info.parameter_status("server_version") or "").partition(" ")[0]
        if not connection.pgconn.ssl_in_use:
            return f"PostgreSQL {version} answered, without TLS."
        unverified = login.address.options.get("sslmode") == "require"
        return f"PostgreSQL {version} answered, over TLS{' that is not verified' * unverified}."


def tables(login: Login, search: str) -> Listing:
    with session(login) as connection:
        return catalogue.listing(connection, search)


@contextmanager
def opened(login: Login, selection: Selection) -> Iterator[Relation]:
    with ExitStack() as closing:
        with session(login) as connection:
            query = "" if selection.table else user_queries.enclosed(connection, selection.query)
            snapshot = Snapshot(login, connection, closing)
            source = _begin(connection, snapshot, query, selection)
            encoding = connection.info.parameter_status("server_encoding") or ""
        yield PostgresRelation(snapshot, source, encoding)


def _begin(connection: psycopg.Connection, snapshot: Snapshot, query: str, selection: Selection) -> Source:
    """The session that describes the source holds its locks until the snapshot has its own.

    A snapshot from before a TRUNCATE or an ALTER would find the table empty. If one of those gets in line between the
    two sessions, all three would wait for ever, so it is let through and the source is described anew.
    """
    connection.read_only, connection.isolation_level = True, psycopg.IsolationLevel.READ_COMMITTED
    while True:
        with connection.transaction(force_rollback=True):
            source = _describe(connection, query, selection)
            if snapshot.begin(_without_rows(source.query)):
                return source


def _describe(connection: psycopg.Connection, query: str, selection: Selection) -> Source:
    key, estimated_rows = list[str](), None
    if selection.table:
        table = catalogue.table_named(connection, selection.table)
        # This locks the table before its columns are listed.
        connection.execute(f"SELECT FROM {table.quoted} LIMIT 0")
        readable, key = catalogue.readable_columns(connection, table)
        query = f"(SELECT {', '.join(Identifier(name).as_string() for name in readable)} FROM {table.quoted})"
        estimated_rows = table.estimated_rows
    found, money_scale = catalogue.result_columns(connection, _without_rows(query)), catalogue.money_scale(connection)
    as_text = {table_names.column_named(wanted, [name for name, _, _ in found]) for wanted in selection.as_text}
    columns = [Column(name, said, reading_of(kind, money_scale, as_text=name in as_text)) for name, said, kind in found]
    return Source(query, columns, key, estimated_rows)


def _without_rows(query: str) -> str:
    return f"SELECT * FROM {query} AS source LIMIT 0"
