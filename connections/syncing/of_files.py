"""A sync of files loads each one once, and again when it has changed."""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa

from builds.jobs.executors import Made, Work
from builds.specs import digest
from catalog import datasets, growth, staging
from catalog.datasets import Staged
from catalog.models import Transaction
from catalog.uploads import size_limit
from common.errors import Refused
from connections import bookmarks
from connections.connector import LOOK_SECONDS, Connector, connecting
from connections.definitions import HOW_FILES_ARE_READ, SyncDefinition
from connections.models import Connection
from connections.syncing import ledgers, wording
from connections.syncing.file_columns import Columns
from connections.syncing.file_loading import Loader, copies_in
from connections.syncing.ledgers import Entry, Ledger
from file_readers.options import Question
from runtime.connectors.parts import write_parts
from runtime.connectors.stores.store import Fetched, Found, Matches
from runtime.connectors.table_names import column_named
from runtime.protocol import Outcome, Progress
from table_queries.source import ParquetSource

MAX_NOTES = 200
MAX_CHOICES = 10


def sync(work: Work, connection: Connection, definition: SyncDefinition) -> Made:
    continued = bookmarks.continued(work)
    before = (continued and ledgers.find(work, continued)) or Ledger()
    base = continued if before.entries else None
    answers = digest(definition.model_dump(mode="json", include=HOW_FILES_ARE_READ, exclude_defaults=True))
    copies_in(work.folder).mkdir()
    with connecting(connection, work, write=[copies_in(work.folder)]) as connector:
        matches = connector.call("match", Matches, files=definition.files)
        work.log(f"Files that match {definition.files}: {len(matches.files):,}.")
        fetch, heard = partial(_fetch, connector), partial(_show_progress, work)
        loader = Loader(definition, dict(before.entries), matches.files, fetch, work.folder, heard)
        loader.forget(before.entries if before.answers != answers else ())
        with _stopping_readers(work):
            columns = _load(loader, definition, base)
    if not columns.schema.names:
        raise Refused(" ".join([_why_nothing(definition, matches, loader), *_of_the_rest(matches, loader)]))
    for name in (*definition.as_text, *definition.answers.types, *definition.answers.nulls):
        column_named(name, columns.schema.names)
    notes = (f"{name}: {note}" for name, reading in loader.readings.items() for note in reading.notes)
    for note in islice(notes, MAX_NOTES):
        work.log(note)
    after = Ledger(loader.entries, answers)
    staged = _stage(work, base, before, after, loader, columns)
    if after != before or staged.files:
        ledgers.save(work, staged, after)
    summary = [*_of_changes(before.entries, loader), *wording.of_columns(work.head, staged)]
    said = " ".join([*summary, *_of_the_rest(matches, loader)])
    return Outcome(returned="table", summary=said, incremental=bool(base), why_in_full=work.why_in_full), staged


def _fetch(connector: Connector, copies: list[tuple[Found, Path]]) -> list[Fetched | None]:
    return connector.call("fetch", list[Fetched | None], copies=copies, limit=size_limit())


def _show_progress(work: Work, done: int, total: int) -> None:
    work.stop_if_canceled()
    # The rows have yet to be written when the last file has been read.
    work.report(Progress(90 * done // total, 100))


@contextmanager
def _stopping_readers(work: Work) -> Iterator[None]:
    """A reader can take minutes over one file and knows nothing of jobs, so a cancel empties the files under it."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(LOOK_SECONDS):
            for file in work.folder.rglob("*") if work.canceled.is_set() else ():
                with suppress(OSError):
                    os.close(os.open(file, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK))

    (watching := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        done.set()
        watching.join()
        work.stop_if_canceled()


def _load(loader: Loader, definition: SyncDefinition, base: Transaction | None) -> Columns:
    stored = staging.shape_of(base).schema if base else pa.schema([])
    try:
        while True:
            loader.settle()
            columns = Columns(loader.entries, definition)
            kept = {name: entry.layout for name, entry in loader.entries.items() if name not in loader.readings}
            wanting = {layout for layout in set(kept.values()) if columns.need_the_file(layout, stored)}
            loader.forget(name for name, layout in kept.items() if layout in wanting)
            if not loader.load():
                return columns
    except Question as question:
        choices = (
            f"--answer {question.option}={value}" + f" ({label})" * (label != value)
            for value, label in islice(question.choices.items(), MAX_CHOICES)
        )
        raise Refused(
            f"{question} Answer in the sync's settings, or run `flintbook sync` again with {' or '.join(choices)}."
        ) from None


def _can_append(base: Transaction, before: Ledger, after: Ledger, loader: Loader, schema: pa.Schema) -> bool:
    """An append may add columns, if it has rows to bring them."""
    stored = staging.shape_of(base).schema
    if before.answers != after.answers or before.entries.keys() & loader.readings.keys():
        return False
    has_rows = any(reading.rows for reading in loader.readings.values())
    wanted = [(field.name, field.type) for field in schema][: len(stored) if has_rows else None]
    return wanted == [(field.name, field.type) for field in stored]


def _stage(
    work: Work, base: Transaction | None, before: Ledger, after: Ledger, loader: Loader, columns: Columns
) -> Staged:
    def written(names: Iterable[str], stored: _StoredRows) -> list[Path]:
        (folder := work.folder / "parts").mkdir()
        return write_parts(columns.schema, batches(names, stored), folder)

    def batches(names: Iterable[str], stored: _StoredRows) -> Iterator[pa.RecordBatch]:
        for name in names:
            pieces = stored.take(before.entries[name].rows if name in before.entries else 0)
            if name in loader.readings:
                deque(pieces, 0)
                own = columns.of_reading(name, loader.readings[name])
            else:
                own = (columns.fitted(name, after.entries[name].layout, arrays) for arrays in pieces)
            for batch in own:
                work.stop_if_canceled()
                yield batch

    if base and _can_append(base, before, after, loader, columns.schema):
        new = [name for name in after.entries if name not in before.entries and after.entries[name].rows]
        if not new:
            return datasets.again(base)
        return datasets.stage(written(new, _StoredRows([])), append_to=base, widen=True)
    staged = datasets.stage(written(after.entries, _StoredRows(base.paths() if base else [])))
    return growth.recognised(staged, work.head) if work.head else staged


class _StoredRows:
    """This class hands out a version's rows from first to last, by the keys of a layout."""

    def __init__(self, paths: list[Path]) -> None:
        table = ParquetSource(paths)
        self._keys, self._batches = [name.casefold() for name in table.schema.names], table.batches()
        self._rest: list[pa.Array] = []

    def take(self, count: int) -> Iterator[dict[str, pa.Array]]:
        while count:
            if not (self._rest and len(self._rest[0])):
                self._rest = next(self._batches)
            piece, self._rest = [each[:count] for each in self._rest], [each[count:] for each in self._rest]
            count -= len(piece[0])
            yield dict(zip(self._keys, piece, strict=True))


def _why_nothing(definition: SyncDefinition, matches: Matches, loader: Loader) -> str:
    if not matches.files:
        return f"No file matches {definition.files}."
    return "There is nothing to load yet." if loader.waiting else f"Each file that matches {definition.files} is empty."


def _of_changes(before: Mapping[str, Entry], loader: Loader) -> list[str]:
    sentences = []
    for verb, kind, is_known in (("loaded", "new ", False), ("reloaded", "", True)):
        if names := [name for name in loader.readings if (name in before) == is_known]:
            rows = wording.rows(sum(loader.entries[name].rows for name in names))
            sentences.append(f"It {verb} {rows} from {_files(names, kind)}.")
    return sentences or ([] if loader.waiting else [wording.UNCHANGED])


def _of_the_rest(matches: Matches, loader: Loader) -> list[str]:
    rest = {wording.WAITING: sorted(loader.waiting), wording.LEFT_OUT: matches.left_out}
    return [f"{what}: {wording.some(names)}." for what, names in rest.items() if names]


def _files(names: list[str], kind: str) -> str:
    return f"the {kind}file {names[0]}" if len(names) == 1 else f"{len(names):,} {kind}files"
