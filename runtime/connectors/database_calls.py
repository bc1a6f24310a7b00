"""The server can ask these things of a connector to a database."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import cast

import pyarrow as pa

from runtime.connectors.parts import write_parts
from runtime.connectors.protocol import Described, Destination, Listener, Listing, Login, Selection, Span
from runtime.connectors.relations import Database, Relation, named_twice
from runtime.connectors.tallies import Cursor, Tally
from runtime.refusal import Refused

PACKAGES = {"postgresql": "postgres", "mysql": "mysql", "sqlite": "sqlite"}


class DatabaseCalls:
    _relation: Relation

    def __init__(self, login: Login, listener: Listener, closing: ExitStack) -> None:
        self._login, self._listener, self._closing = login, listener, closing

    def test(self) -> str:
        return self._database.test(self._login)

    def browse(self, search: str) -> Listing:
        return self._database.tables(self._login, search)

    def open(self, selection: Selection) -> Described:
        """Starts the one consistent read that `read` and `tally` then share."""
        self._relation = opened = self._closing.enter_context(self._database.opened(self._login, selection))
        names = opened.schema.names
        if not names:
            raise Refused("The source has no columns.")
        # Spark takes names that differ only in letter case for the same.
        for name, count in Counter(map(str.lower, names)).items():
            if count > 1:
                raise named_twice(name)
        return Described(names, opened.source_types, opened.primary_key, opened.estimated_rows)

    def read(self, folder: Path, expected_rows: int | None = None, limit: int | None = None) -> None:
        self._write(self._relation.batches(limit=limit), folder, expected_rows)

    def read_spans(self, folder: Path, cursor: str, spans: list[Span], expected_rows: int | None) -> None:
        self._write(self._relation.batches(self._cursor(cursor).within(spans)), folder, expected_rows)

    def tally(self, cursor: str, bounds: list[str], summed: list[str]) -> dict[int, Tally]:
        sql = self._cursor(cursor).tally(self._relation.from_clause, bounds, summed)
        return {span: Tally(count, checksum) for span, count, checksum in self._relation.numbers(sql)}

    def look_at(self, table: str, mark: str) -> Destination:
        from runtime.connectors.sending import rules

        return rules.look_at(self._login, table, mark)

    def send(self, files: list[Path], table: str, key: list[str], mark: str, takes_over: bool) -> None:
        from runtime.connectors.sending import rules

        rules.send(self._login, self._listener, files, table, key, mark, takes_over)

    @property
    def _database(self) -> Database:
        """Only the driver that is needed gets loaded."""
        return cast(Database, import_module(f"runtime.connectors.{PACKAGES[self._login.address.kind]}.reading"))

    def _cursor(self, name: str) -> Cursor:
        return Cursor(self._relation, self._relation.schema.field(name))

    def _write(self, batches: Iterator[pa.RecordBatch], folder: Path, expected_rows: int | None) -> None:
        def counted() -> Iterator[pa.RecordBatch]:
            done = 0
            for batch in batches:
                yield batch
                self._listener.progress(done := done + len(batch), expected_rows or 0)

        write_parts(self._relation.schema, counted(), folder)
