"""An upload from the browser is a folder that receives a file in chunks, and keeps what was read from it."""

import errno
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.auth.models import User
from filelock import FileLock

from catalog import resources, uploads
from catalog.models import Transaction
from catalog.uploads import Destination
from common.errors import Conflict, NotFound, Refused
from file_readers.cells import Cells, Column
from file_readers.convert import convert
from file_readers.formats import read_cells
from file_readers.options import Notes, ReadOptions, check_size
from runtime.values import types
from table_queries.paging import PageQuery, page
from table_queries.source import ParquetSource

GONE = "There is no such upload. It may have been canceled, finished or left for over a day."
SAMPLE_ROWS = 50
SAMPLE_CELLS = 50_000


@dataclass(frozen=True)
class Sample:
    columns: list[types.Column]
    rows: list[list[str | None]]
    row_count: int
    notes: Notes


@dataclass(frozen=True)
class _Upload:
    folder: Path
    name: str
    size: int

    @property
    def content(self) -> Path:
        return self.folder / "content"

    def require_whole(self) -> None:
        if (received := self.content.stat().st_size) < self.size:
            raise Conflict(f"Only {received:,} of the file's {self.size:,} bytes have arrived.", received=received)

    def recall(self, what: str, key: object) -> Any:
        """Returns what was noted about a scratch file, if it was made for this key. Otherwise the note is void."""
        note = self.folder / f"{what}.json"
        if note.exists() and (self.folder / f"{what}.parquet").exists():
            noted_key, value = json.loads(note.read_text())
            if noted_key == repr(key):
                return value
        note.unlink(missing_ok=True)
        return None

    def remember(self, what: str, key: object, value: object) -> None:
        # A crash or a full disk must not leave half a note.
        draft = self.folder / f"{what}.draft"
        draft.write_text(json.dumps([repr(key), value], default=str))
        draft.replace(self.folder / f"{what}.json")


def start_upload(user: User, name: str, size: int) -> UUID:
    resources.check_name(name)
    if len(name.encode()) > resources.MAX_NAME_LENGTH:
        raise Refused(f"A file's name can have at most {resources.MAX_NAME_LENGTH} bytes.")
    check_size(size, uploads.size_limit())
    root, upload_id = uploads.uploads_folder(), uuid4()
    if size > shutil.disk_usage(root).free:
        raise Refused("The server's disk has no room for this file.")
    folder = root / str(upload_id)
    folder.mkdir()
    (folder / "content").touch()
    (folder / "upload.json").write_text(json.dumps({"user": user.pk, "name": name, "size": size}))
    return upload_id


def add_chunk(user: User, upload_id: UUID, offset: int, chunk: bytes) -> int:
    """Returns how many bytes have arrived. No byte is written twice, so a retry is harmless."""
    with _locked(user, upload_id) as upload:
        received = upload.content.stat().st_size
        if not 0 <= offset <= received:
            raise Conflict(f"The next chunk starts at byte {received}, not {offset}.", received=received)
        if offset + len(chunk) > upload.size:
            raise Refused(f"The chunk ends past the file's stated size of {upload.size:,} bytes.")
        if new := chunk[received - offset :]:
            with upload.content.open("ab") as file:
                file.write(new)
        return received + len(new)


def preview_upload(user: User, upload_id: UUID, options: ReadOptions, destination: Destination | None) -> Sample:
    with _locked(user, upload_id) as upload:
        head = uploads.check_destination(user, destination) if destination else None
        file, notes = _converted(upload, options, head, bool(destination and destination.append))
        table = ParquetSource([file])
        width = len(table.columns)
        query = PageQuery.model_validate({"limit": min(SAMPLE_ROWS, SAMPLE_CELLS // width), "column_limit": width})
        return Sample(table.columns, page(table, query).rows, table.row_count, notes)


def commit_upload(
    user: User, upload_id: UUID, destination: Destination, options: ReadOptions, raw: bool
) -> Transaction:
    """After a refusal the upload is still there, to be committed another way."""
    with _locked(user, upload_id) as upload:
        upload.require_whole()

        def make(head: Transaction | None) -> tuple[Path, Notes]:
            if not raw:
                return _converted(upload, options, head, destination.append)
            file = upload.folder / "raw" / upload.name
            file.parent.mkdir(exist_ok=True)
            file.unlink(missing_ok=True)
            file.hardlink_to(upload.content)
            return file, Notes()

        head = uploads.check_destination(user, destination)
        transaction = uploads.publish(user, destination, head, make, upload.name, table=not raw)
        shutil.rmtree(upload.folder, ignore_errors=True)
        return transaction


def cancel_upload(user: User, upload_id: UUID) -> None:
    # No lock is taken, so a read that is under way fails at its next file instead of making the user wait.
    shutil.rmtree(_open(user, upload_id).folder, ignore_errors=True)


def _open(user: User, upload_id: UUID) -> _Upload:
    folder = settings.HOME / "uploads" / str(upload_id)
    try:
        facts = json.loads((folder / "upload.json").read_text())
    except FileNotFoundError:
        raise NotFound(GONE) from None
    if facts["user"] != user.pk:
        raise NotFound(GONE)
    return _Upload(folder, facts["name"], facts["size"])


@contextmanager
def _locked(user: User, upload_id: UUID) -> Iterator[_Upload]:
    try:
        with FileLock(_open(user, upload_id).folder / "lock"):
            yield _open(user, upload_id)
    except OSError as error:
        _open(user, upload_id)
        if error.errno == errno.ENOSPC:
            raise Refused("The server's disk is full.") from None
        raise


def _converted(upload: _Upload, options: ReadOptions, head: Transaction | None, append: bool) -> tuple[Path, Notes]:
    upload.require_whole()
    # An append depends only on the columns, so it is not converted again each time that another one lands.
    output, key = upload.folder / "table.parquet", (options, head and (head.columns if append else head.pk), append)
    if (notes := upload.recall("table", key)) is None:
        notes = convert(_cells(upload, options), options, output, uploads.schema_of(head, append), append)
        upload.remember("table", key, notes)
    return output, notes


def _cells(upload: _Upload, options: ReadOptions) -> Cells:
    """Returns the file's cells, which are kept because parsing is slow and a change of type needs none."""
    key = replace(options, types={}, nulls={}, date_order=None, century_start=None)
    if noted := upload.recall("cells", key):
        return Cells(**noted | {"path": Path(noted["path"]), "columns": [Column(**c) for c in noted["columns"]]})
    cells = read_cells(upload.content, upload.name, options, upload.folder, uploads.size_limit())
    if not any(column.decode for column in cells.columns):
        upload.remember("cells", key, asdict(cells))
    return cells
