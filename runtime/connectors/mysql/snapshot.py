"""All the reads of a table or a query see one state, also in an engine that has no snapshots."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pymysql

from runtime.connectors.mysql import catalogue
from runtime.connectors.mysql.catalogue import Table
from runtime.connectors.mysql.failures import lacks_right
from runtime.connectors.mysql.session import rows_of
from runtime.refusal import Refused


class Snapshot:
    """A table with no snapshots is locked. Where it can't be, a read fails if it has changed since the first."""

    def __init__(self, connection: pymysql.Connection, database: str, read: Table | str) -> None:
        """`read` is a table, or the text of a query."""
        self._connection, self._reads, self._first = connection, 0, list[tuple[Any, ...]]()
        self._watched = _lacking_snapshots(connection, database, read)
        # The transaction starts at the first statement, and takes its snapshot only once it holds the table. One that
        # was taken sooner would show a table that is swapped in meanwhile as empty.
        rows_of(connection, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.autocommit(False)
        # This stops the clock for NOW(). MariaDB's secure_timestamp may forbid it.
        with suppress(pymysql.OperationalError):
            rows_of(connection, "SET timestamp = @@timestamp")
        # Locking a view would hold up the writers of its other tables too.
        if isinstance(read, Table) and not read.is_view:
            if self._watched and self._locks(read):
                self._watched = []
            rows_of(connection, f"SELECT 1 FROM {read.sql} LIMIT 1")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One statement sees one state in every engine, so the first read needs no check."""
        if not self._reads:
            self._first = self._checksums()
        self._reads += 1
        yield
        if self._reads > 1 and (changed := [row[0] for row in self._checksums() if row not in self._first]):
            raise Refused(
                f"The table {changed[0]} changed while it was read, and its engine keeps no snapshots. Build again, "
                "move it to InnoDB, or sync the table itself, as a user with the right LOCK TABLES."
            )

    def _locks(self, table: Table) -> bool:
        with suppress(pymysql.OperationalError):
            rows_of(self._connection, f"LOCK TABLES {table.sql} READ")
            return True
        return False

    def _checksums(self) -> list[tuple[Any, ...]]:
        sums = list[tuple[Any, ...]]()
        for table in self._watched:
            try:
                sums += rows_of(self._connection, f"CHECKSUM TABLE {table.sql}")
            except pymysql.Error as error:
                if not lacks_right(error):
                    raise
        return sums


def _lacking_snapshots(connection: pymysql.Connection, database: str, read: Table | str) -> list[Table]:
    """The server does not say what a query or a view reads, so each table whose name occurs in its text counts."""
    if isinstance(read, Table) and not read.is_view:
        return [read] if read.lacks_snapshots else []
    texts = [catalogue.definition(connection, read) if isinstance(read, Table) else read]
    unlisted, unnamed, found = (
        set(catalogue.databases(connection)) - {"information_schema"},
        set[Table](),
        list[Table](),
    )
    while texts:
        text = texts.pop().casefold()
        for name in [name for name in unlisted if name == database or _occurs(name, text)]:
            unlisted.remove(name)
            unnamed.update(catalogue.tables_in(connection, name))
        for table in [table for table in unnamed if _occurs(table.name, text)]:
            unnamed.remove(table)
            texts += [catalogue.definition(connection, table)] if table.is_view else []
            found += [table] if table.lacks_snapshots else []
    return found


def _occurs(name: str, text: str) -> bool:
    spelling = name.casefold().replace("`", "``")
    return spelling in text and bool(re.search(rf"(?<!\w){re.escape(spelling)}(?!\w)", text))
