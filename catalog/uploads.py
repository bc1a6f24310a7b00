"""The command and the browser put a file into a dataset by these same steps."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

import pyarrow as pa
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction as db
from filelock import FileLock

from catalog import datasets, resources, staging
from catalog.blocking import moves_heads
from catalog.models import MASTER, Dataset, Transaction
from catalog.permissions import Role
from common import storage
from common.errors import Conflict, Refused
from file_readers.convert import convert
from file_readers.formats import NotATable, read_cells
from file_readers.options import Notes, ReadOptions, check_size
from table_queries.source import ParquetSource

DEFAULTS = ReadOptions()

# This function makes the file to store, with the types that the given head asks for, and notes on how it was read.
MakeFile = Callable[[Transaction | None], tuple[Path, Notes]]


@dataclass(frozen=True)
class Destination:
    # This finds or creates the dataset inside a database transaction, so a refusal leaves nothing behind.
    dataset: Callable[[], Dataset]
    branch: str
    append: bool


def upload_file(
    user: User,
    file: Path,
    path: str,
    *,
    branch: str = MASTER,
    append: bool = False,
    options: ReadOptions = DEFAULTS,
    raw: bool = False,
) -> Transaction:
    """Replaces or appends to the dataset at `path`, creating what is missing. Its note says what was skipped."""
    destination = at_path(user, path, branch, append)
    head = check_destination(user, destination)
    try:
        if not file.is_file():
            raise Refused(f"There is no file at {file}.")
        check_size(file.stat().st_size, size_limit())
        with TemporaryDirectory(dir=uploads_folder()) as scratch:
            folder = Path(scratch)
            try:
                cells = None if raw else read_cells(file, file.name, options, folder, size_limit())
            except NotATable:
                cells = None
            if cells is None:
                resources.check_name(file.name)

            def make(head: Transaction | None) -> tuple[Path, Notes]:
                if cells is None:
                    return Path(shutil.copyfile(file, folder / file.name)), {}
                table = folder / "table.parquet"
                return table, convert(cells, options, table, schema_of(head, append), append)

            return publish(user, destination, head, make, file.name, table=cells is not None)
    except OSError as error:
        raise Refused(f"{file.name} can't be uploaded: {error.strerror or error}.") from None


def check_destination(user: User, destination: Destination) -> Transaction | None:
    """Refuses, before the slow work, what the commit would refuse. Returns what is replaced or appended to."""
    with db.atomic():
        dataset = destination.dataset()
        datasets.require_writable(user, dataset.pk, destination.branch)
        head = _head(dataset, destination)
        db.set_rollback(True)
    return head


def publish(
    user: User, destination: Destination, head: Transaction | None, make: MakeFile, name: str, *, table: bool
) -> Transaction:
    """Moves the file that `make` gives into the dataset. `name` is what the user calls it.

    Appends to one dataset take turns. One that another write overtakes all the same starts again from the new head.
    """
    while True:
        file, notes = make(head)
        with suppress(datasets.Overtaken), _turn_after(head if destination.append else None):
            if destination.append and head:
                made_for, head = head, datasets.heads([head.dataset_id], [destination.branch]).get(head.dataset_id)
                if head is None or head.columns != made_for.columns:
                    file, notes = make(head)
            staged = datasets.stage([file], table=table, append_to=head if destination.append else None)
            try:
                return _commit(user, destination, staged, "\n".join([f"Uploaded {name}", *notes]))
            finally:
                datasets.discard(staged)
        head = check_destination(user, destination)


def _turn_after(head: Transaction | None) -> AbstractContextManager[object]:
    # Datasets share 256 locks, so that no deleted dataset leaves one behind.
    return FileLock(settings.HOME / "run" / f"append-{str(head.dataset_id)[:2]}.lock") if head else nullcontext()


@moves_heads
def _commit(user: User, destination: Destination, staged: datasets.Staged, note: str) -> Transaction:
    dataset = destination.dataset()
    if destination.append and _head(dataset, destination) != staged.base:
        raise datasets.Overtaken(f"{dataset} changed while this append was prepared.")
    return datasets.commit(user, dataset, destination.branch, staged, note=note)


def existing_dataset(user: User, dataset_id: UUID, branch: str, append: bool) -> Destination:
    return Destination(lambda: datasets.open_dataset(user, dataset_id, Role.EDITOR), branch, append)


def at_path(user: User, path: str, branch: str, append: bool) -> Destination:
    return Destination(lambda: datasets.find_or_create(user, path)[0], branch, append)


def new_dataset(user: User, folder_id: UUID, name: str, branch: str) -> Destination:
    """If a dataset has the name, the refusal carries its id, so that the user can replace it or append."""

    def create() -> Dataset:
        try:
            return datasets.create_dataset(user, name, folder_id)
        except Conflict as clash:
            twins = Dataset.objects.filter(resource__parent=folder_id, resource__name=name, resource__trashed_at=None)
            twin = twins.filter(producer_key="").first()
            raise Conflict(str(clash), dataset_id=twin and twin.pk) from None

    return Destination(create, branch, append=False)


def schema_of(head: Transaction | None, append: bool) -> pa.Schema | None:
    """Returns the types that new rows must have or, in a replacement, should keep."""
    if not (head and head.columns):
        return None
    if append:
        return staging.shape_of(head).schema
    source = ParquetSource(head.paths())
    # A column with no values is text only for want of any. The first batch rules out most.
    empty = {at for at, kind in enumerate(source.schema.types) if kind == pa.string()}
    for batches in (1, None):
        for _, arrays in islice(source.scan(columns := sorted(empty)), batches if empty else 0):
            empty -= {at for at, array in zip(columns, arrays, strict=True) if array.null_count < len(array)}
    return pa.schema(field for at, field in enumerate(source.schema) if at not in empty)


def list_offers(notes: Notes) -> list[dict[str, Any]]:
    return [
        {"note": note, "label": label, "options": options}
        for note, offers in notes.items()
        for label, options in offers.items()
    ]


def size_limit() -> int:
    return settings.MAX_UPLOAD_MB * 2**20


def uploads_folder() -> Path:
    """Returns the folder of uploads in progress, after clearing out those that were abandoned."""
    root = settings.HOME / "uploads"
    root.mkdir(mode=0o700, exist_ok=True)
    for folder in filter(storage.is_abandoned, root.iterdir()):
        shutil.rmtree(folder, ignore_errors=True)
    return root


def _head(dataset: Dataset, destination: Destination) -> Transaction | None:
    head = datasets.heads([dataset.pk], [destination.branch]).get(dataset.pk)
    if destination.append and head is None and dataset.transactions.exists():
        raise Refused(f"{dataset} has nothing on the branch {destination.branch} to append to.")
    return head
