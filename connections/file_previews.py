"""A preview of files lists those that match, and shows one of them as the sync would read it."""

from functools import partial
from itertools import accumulate, islice, takewhile
from pathlib import Path, PurePosixPath

from catalog.api.uploads import UploadChoice, UploadOffer, UploadQuestion
from catalog.staging import require_regular
from catalog.uploads import list_offers
from connections.connector import Connector, connecting
from connections.definitions import SyncDefinition
from connections.models import Connection
from connections.previews import SourcePreview, preview_of
from connections.syncing import wording
from connections.syncing.file_columns import Columns
from connections.syncing.file_loading import Loader, copies_in
from file_readers.formats import DELIMITED, JSON_LINES
from file_readers.options import Question
from runtime.connectors.parts import write_parts
from runtime.connectors.protocol import Listed
from runtime.connectors.stores.store import Fetched, Found, Matches
from table_queries.source import ParquetSource

LISTED_FILES = 100
# A page waits, so it reads no more than this. It takes the newest files, as a build's question comes from a new one.
READ_FILES, READ_BYTES = 50, 32 * 2**20


def preview(connection: Connection, definition: SyncDefinition, folder: Path) -> SourcePreview:
    copies_in(folder).mkdir()
    with connecting(connection, write=[copies_in(folder)]) as connector:
        matches = connector.call("match", Matches, files=definition.files)
        cut: set[str] = set()
        loader = Loader(definition, {}, sample := _sample(matches.files), partial(_fetch, connector, cut), folder)
        try:
            loader.settle()
        except Question as question:
            choices = [UploadChoice(value=value, label=label) for value, label in question.choices.items()]
            asked = UploadQuestion(message=str(question), option=question.option, choices=choices)
            shown = SourcePreview(shown=str(question.extra["file"]), question=asked)
        else:
            shown = _table(loader, definition, folder)
    shown.files = [Listed(file.name, "file", size=file.size) for file in matches.files[:LISTED_FILES]]
    shown.file_count = len(matches.files)
    if cut or len(sample) < len(matches.files) or loader.waiting:
        shown.estimated_rows = None
    remarks = {
        "Only the start was read of": sorted(cut - loader.waiting),
        "Too large to preview, though a build reads it": sorted(cut & loader.waiting),
        wording.WAITING: sorted(loader.waiting - cut),
        wording.LEFT_OUT: matches.left_out,
    }
    shown.notes += [f"{what}: {wording.some(names)}." for what, names in remarks.items() if names]
    return shown


def _sample(files: list[Found]) -> list[Found]:
    newest = sorted(files, key=lambda file: (file.modified, file.name), reverse=True)[:READ_FILES]
    fitting = takewhile(READ_BYTES.__ge__, accumulate(file.size or 0 for file in newest))
    return sorted(newest[: max(1, len(list(fitting)))], key=lambda file: file.name)


def _fetch(connector: Connector, cut: set[str], copies: list[tuple[Found, Path]]) -> list[Fetched | None]:
    """The start of a text file is cut back to whole lines. That of any other format can't be read."""
    results = connector.call("fetch", list[Fetched | None], copies=copies, limit=READ_BYTES, cuts=True)
    for at, ((file, copy), fetched) in enumerate(zip(copies, results, strict=True)):
        if fetched and fetched.is_cut:
            cut.add(file.name)
            require_regular([copy])
            start = copy.read_bytes()[: READ_BYTES // 8]
            is_text = PurePosixPath(fetched.read_as).suffix.lower() in DELIMITED | JSON_LINES and b"\0" not in start
            copy.write_bytes(_whole_lines(start))
            results[at] = fetched if is_text else None
    return results


def _whole_lines(start: bytes) -> bytes:
    """A line break within quotes ends no row, so the text ends at the last one that follows an even number of them."""
    lines = start.splitlines(keepends=True)[:-1]
    quotes = accumulate(line.count(b'"') for line in lines)
    return b"".join(lines[: max((at for at, count in enumerate(quotes, 1) if count % 2 == 0), default=len(lines))])


def _table(loader: Loader, definition: SyncDefinition, folder: Path) -> SourcePreview:
    columns, readings = Columns(loader.entries, definition), loader.readings
    if not columns.schema.names:
        return SourcePreview()
    name = max(readings, key=lambda name: (readings[name].rows > 0, name))
    (parts := folder / "parts").mkdir()
    shown = preview_of(
        ParquetSource(write_parts(columns.schema, islice(columns.of_reading(name, readings[name]), 1), parts))
    )
    # Another file's note may say why a column of this one is text.
    notes = readings[name].notes | {
        f"{other}: {note}": offers
        for other, reading in readings.items()
        for note, offers in reading.notes.items()
        if other != name and offers and note not in readings[name].notes
    }
    notes = dict(islice(notes.items(), LISTED_FILES))
    shown.shown, shown.estimated_rows = name, sum(reading.rows for reading in readings.values())
    shown.notes, shown.offers = list(notes), [UploadOffer(**offer) for offer in list_offers(notes)]
    return shown
