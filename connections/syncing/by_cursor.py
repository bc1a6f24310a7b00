"""A sync with a cursor reads what is new, and appends it or merges it by a key."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from builds.jobs.executors import Made, Work
from builds.jobs.increment_notes import REBUILD_TO_ACCEPT
from catalog import datasets, schemas, staging
from catalog.datasets import Staged
from catalog.models import Transaction
from common.errors import Refused
from connections import bookmarks
from connections.connector import Connector, connecting
from connections.definitions import SyncDefinition
from connections.models import Connection
from connections.syncing import new_rows, wording
from connections.syncing.positions import Position
from runtime.connectors.protocol import Described
from runtime.connectors.relations import can_order
from runtime.connectors.table_names import column_named
from runtime.connectors.tallies import Tally
from runtime.protocol import Outcome
from table_queries.hashing import content_hash
from table_queries.key_matching import keyed
from table_queries.source import ParquetSource


def sync(work: Work, connection: Connection, definition: SyncDefinition) -> Made:
    with connecting(connection, work, write=[work.folder]) as connector:
        reading = _Reading(work, connector, definition)
        read, now = reading.fetch()
    rows, base = reading.rows(), reading.base
    position = reading.position.after(now, read, rows)
    work.log(f"Read {wording.rows(rows.row_count)} from the source.")
    new = reading.unknown_among(rows) if base else rows
    work.stop_if_canceled()
    if reading.key:
        staged = datasets.stage_merge(new.paths, base, reading.key)
    else:
        staged = datasets.stage(new.paths, append_to=base, widen=True)
    position.last_read = reading.read_hash if base else staged.content_hash
    bookmarks.save(work, staged, position)
    summary = _summary(work.head, base, staged, new.row_count)
    return Outcome(returned="table", summary=summary, incremental=bool(base), why_in_full=work.why_in_full), staged


class _Reading:
    """All of one sync's reads see the source at one moment."""

    def __init__(self, work: Work, connector: Connector, definition: SyncDefinition) -> None:
        self._work, self._connector = work, connector
        self._described = connector.call("open", Described, selection=definition.selection)
        self._folder = work.folder / "read"
        self._folder.mkdir()
        connector.run("read", folder=self._folder, limit=0)
        source, names = self.rows(), self._described.names
        cursor = column_named(definition.cursor, names)
        self.key = list(dict.fromkeys(column_named(name, names) for name in definition.key))
        if not can_order(source.schema.field(cursor).type):
            kind = source.columns[source.index_of(cursor)]["type"]
            raise Refused(f"The cursor {cursor} has the type {kind}. Choose a number, a date, a timestamp or text.")
        # The types of a version without rows may be guesses, and no row is lost with them.
        self.base = bookmarks.continued(work) if work.head and work.head.row_count else None
        self._stored = self._require_fit(self.base, source) if self.base else names
        saved = bookmarks.find(work, self.base, Position) if self.base else None
        complete = saved.complete if saved and not self.key else self._stored
        # These columns tell one row from another. With none, only all of a row's values do.
        has_own_key = set(self._described.primary_key) <= set(complete)
        self._identity = self.key or (self._described.primary_key if has_own_key else [])
        summed = [
            name for name in dict.fromkeys([cursor, *self._identity]) if can_order(source.schema.field(name).type)
        ]
        # A merge reads all rows again to fill in a new column.
        self._fills_in = bool(self.key) and len(names) > len(self._stored)
        is_valid = saved and (saved.cursor, saved.summed) == (cursor, summed) and not self._fills_in
        self.position = saved if saved and is_valid else Position(cursor=cursor, summed=summed, complete=complete)
        self.read_hash = ""

    def rows(self) -> ParquetSource:
        """Returns all that has been read so far."""
        return ParquetSource(sorted(self._folder.iterdir()))

    def fetch(self) -> tuple[list[int], Mapping[int, Tally]]:
        """Returns the spans that it read, and the source's tallies."""
        position = self.position
        if not position.bounds:
            self._connector.run("read", folder=self._folder, expected_rows=self._described.estimated_rows)
            return position.numbers, {}
        asked = {"cursor": position.cursor, "bounds": position.bounds, "summed": position.summed}
        now = self._connector.call("tally", dict[int, Tally], **asked)
        self._read(read := [position.top], now)
        # A late row's key may in turn be that of a row in a span that has not been read.
        while differing := [each for each in position.differing(now, self._moved(len(read))) if each not in read]:
            self._work.log("Rows have come late or were deleted, so the rows around them are read again.")
            self._read(differing, now)
            read += differing
        return read, now

    def unknown_among(self, rows: ParquetSource) -> ParquetSource:
        cursor = self.position.cursor
        if self._fills_in:
            return rows
        if self._is_known:
            return new_rows.copy_of(rows, np.array([], np.int64), self._place("new"))
        if self.key:
            # Of two rows with one key, whichever was read last would otherwise win.
            with keyed(rows, self.key):
                places = new_rows.not_among(rows, self._stored_like(rows, self.key, "known"), self._stored)
        elif self._identity:
            identity = list(dict.fromkeys([cursor, *self._identity]))
            places = new_rows.not_among(rows, self._stored_like(rows, identity, "known"), identity)
        else:
            known = self._stored_like(rows, [cursor], "known")
            places = new_rows.not_among(rows, known, self.position.complete, cursor)
        return new_rows.copy_of(rows, places, self._place("new"))

    def _read(self, numbers: list[int], now: Mapping[int, Tally]) -> None:
        self._connector.run(
            "read_spans",
            folder=self._folder,
            cursor=self.position.cursor,
            spans=list(map(self.position.span, numbers)),
            expected_rows=sum(now.get(number, Tally()).count for number in numbers),
        )
        self.read_hash = content_hash(self.rows())

    @property
    def _is_known(self) -> bool:
        return bool(self.read_hash) and self.read_hash == self.position.last_read

    def _moved(self, spans_read: int) -> dict[int, Tally]:
        """Tallies the stored rows whose keys have been read."""
        if not self.key or (self._is_known and spans_read == 1):
            return {}
        return self.position.tally(self._stored_like(self.rows(), self.key, f"moved {spans_read}"))

    def _stored_like(self, rows: ParquetSource, columns: list[str], name: str) -> ParquetSource:
        assert self.base
        return new_rows.stored_like(rows, self.base, columns, self._place(name))

    def _place(self, name: str) -> Path:
        return self._work.folder / name

    @staticmethod
    def _require_fit(base: Transaction, source: ParquetSource) -> list[str]:
        """Returns the names of the stored columns."""
        shape = staging.shape_of(base)
        try:
            schemas.require_fit(shape, schemas.Shape(source.schema, source.columns), widen=True)
        except schemas.SchemaChanged as change:
            raise Refused(f"{change} {REBUILD_TO_ACCEPT}") from None
        return shape.schema.names


def _summary(head: Transaction | None, base: Transaction | None, staged: Staged, taken: int) -> str:
    if base is None:
        said = f"It read {wording.rows(taken)}."
    elif staged.content_hash == base.content_hash:
        return wording.NOTHING_NEW
    else:
        added = (staged.row_count or 0) - (base.row_count or 0)
        verb = "changed" if staged.columns == base.columns else "read again"
        said = f"It added {wording.rows(added)}" + f", and {verb} {taken - added:,}" * (taken > added) + "."
    return " ".join([said, *wording.of_columns(head, staged)])
