from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import UUID

from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Router, Schema
from pydantic import Field, ValidationError

from catalog import comparing, data_folder, datasets, downloads, history, permissions
from catalog.api.base import Request
from catalog.api.tables import add_table_routes
from catalog.models import MASTER, Dataset, Transaction
from catalog.permissions import Absence, Role
from common.errors import Refused
from common.validation import explain
from database.snapshot import reads_only
from live.views import live_view
from table_queries import TableView
from table_queries.diff import TableDiff

router = Router()


class TransactionOut(Schema):
    id: UUID
    branch: str
    kind: str
    row_count: int | None
    column_count: int | None
    file_count: int
    size: int
    content_hash: str
    note: str
    job_id: UUID | None
    author: str | None
    created_at: datetime
    # The transaction's files were removed at this time, under the retention.
    expired_at: datetime | None


class DatasetProducer(Schema):
    id: UUID
    name: str
    kind: str
    key: str


class DatasetBranchOut(Schema):
    name: str
    protected: bool


class DatasetOut(Schema):
    id: UUID
    name: str
    role: Role
    takes_uploads: bool
    transfer: Literal["sync", "export"] | None
    producer: DatasetProducer | None
    # This says why a dataset that takes no uploads shows no producer.
    producer_absence: Absence | None
    branches: list[DatasetBranchOut]
    head: TransactionOut | None


class DatasetHistoryEntry(TransactionOut):
    is_head: bool
    rolled_back: bool
    # The transaction added this many bytes to the disk. An append shares the rest of its size with earlier ones.
    added_size: int
    # An owner removed the transaction's files, at `expired_at`.
    deleted: bool


class DatasetHistory(Schema):
    entries: list[DatasetHistoryEntry]
    total: int


class DatasetRollback(Schema):
    transaction_id: UUID
    branch: str = MASTER


class TransactionFile(Schema):
    name: str
    size: int
    sha256: str
    # A raw file has no rows.
    row_count: int | None


class DiffQuery(Schema):
    before: UUID | None
    after: UUID | None
    # The key is a list of column names. Null asks for the suggested key, and an empty list for none.
    key: list[str] | None = Field(None, max_length=32)


@router.get("/datasets/{id}", response=DatasetOut)
@live_view
def get_dataset(request: Request, id: UUID, branch: str = MASTER) -> dict[str, Any]:
    dataset = datasets.open_dataset(request.auth, id)
    producer = permissions.allowed(request.auth).filter(produced=dataset).values("id", "name", "kind").first()
    head = datasets.heads([id], [branch]).get(id)
    return {
        "id": id,
        "name": dataset.resource.name,
        "role": permissions.role_on(request.auth, id),
        "takes_uploads": not dataset.producer_key,
        "transfer": dataset.producer_key if dataset.producer_key in Dataset.TRANSFERS else None,
        "producer": producer and {**producer, "key": dataset.producer_key},
        "producer_absence": None if producer else _producer_absence(request.auth, dataset),
        "branches": list(dataset.branches.filter(published=True).order_by("name")),
        "head": head and _describe(head),
    }


@router.get("/datasets/{id}/history", response=DatasetHistory)
@live_view
def get_dataset_history(
    request: Request,
    id: UUID,
    branch: str = MASTER,
    offset: Annotated[int, Field(ge=0)] = 0,
    limit: Annotated[int, Field(ge=1, le=200)] = 50,
) -> dict[str, Any]:
    entries, total = history.history(request.auth, id, branch, offset, limit)
    described = [
        _describe(entry.transaction)
        | {"is_head": entry.is_head, "rolled_back": entry.rolled_back}
        | {"added_size": entry.transaction.added_size, "deleted": entry.transaction.deleted}
        for entry in entries
    ]
    return {"entries": described, "total": total}


@router.post("/datasets/{id}/rollback", response=TransactionOut)
def roll_back_dataset(request: Request, id: UUID, body: DatasetRollback) -> dict[str, Any]:
    return _describe(history.roll_back(request.auth, id, body.branch, body.transaction_id))


@router.post("/diff", response=TableDiff)
@reads_only
def compare_transactions(request: Request, query: DiffQuery) -> TableDiff:
    return comparing.compare(request.auth, query.before, query.after, query.key)


@router.get("/transactions/{id}/files", response=list[TransactionFile])
def list_transaction_files(request: Request, id: UUID) -> list[dict[str, Any]]:
    files = data_folder.named_files(datasets.open_transaction(request.auth, id))
    return [{"name": name, "size": it.size, "sha256": it.sha256, "row_count": it.row_count} for name, it in files]


@router.get("/transactions/{id}/files/{index}")
def download_transaction_file(request: Request, id: UUID, index: int) -> StreamingHttpResponse:
    return _attachment(downloads.download_file(request.auth, id, index))


@router.get("/transactions/{id}/download")
def download_transaction(
    request: Request, id: UUID, format: downloads.Format = "csv", view: str = "{}"
) -> StreamingHttpResponse:
    """The view is JSON, so that a plain link can hold it."""
    try:
        chosen = TableView.model_validate_json(view)
    except ValidationError as error:
        raise Refused(f"The view must be JSON with `filters` and `sort`. {explain(error.errors())}") from None
    return _attachment(downloads.download_table(request.auth, id, format, chosen))


def _producer_absence(user: User, dataset: Dataset) -> Absence | None:
    if dataset.producer_id:
        return permissions.absences(user, [dataset.producer_id]).get(dataset.producer_id)
    return Absence.DELETED if dataset.producer_key else None


def _table_of(user: User, transaction_id: UUID) -> list[Path]:
    transaction = datasets.open_transaction(user, transaction_id)
    if transaction.columns is None and transaction.file_count:
        raise Refused(f"{transaction.dataset} holds raw files, not a table.")
    return transaction.paths()


add_table_routes(router, "/transactions/{id}/table", _table_of)


def _describe(transaction: Transaction) -> dict[str, Any]:
    copied = ("id", "branch", "kind", "row_count", "content_hash", "note", "job_id", "created_at", "expired_at")
    return {
        **{name: getattr(transaction, name) for name in copied},
        "column_count": None if transaction.columns is None else len(transaction.columns),
        "file_count": transaction.file_count,
        "size": transaction.size,
        "author": transaction.created_by and transaction.created_by.username,
    }


def _attachment(download: downloads.Download) -> StreamingHttpResponse:
    # Under ASGI, Django would collect a synchronous iterator in memory.
    async def stream() -> AsyncIterator[bytes]:
        while (chunk := await sync_to_async(lambda: next(download.chunks, None))()) is not None:
            yield chunk

    headers = {"Content-Disposition": content_disposition_header(True, download.name)}
    return StreamingHttpResponse(stream(), content_type="application/octet-stream", headers=headers)
