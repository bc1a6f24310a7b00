from dataclasses import asdict
from typing import Any
from uuid import UUID

from ninja import Field, Router, Schema, Status

from catalog import upload_sessions, uploads
from catalog.api.base import Request
from catalog.models import MASTER
from common.errors import Refused
from file_readers.formats import NotATable
from file_readers.options import Question, ReadOptions

router = Router(tags=["uploads"])

CHUNK_BYTES = 8 * 2**20
BINARY_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}


class NewUpload(Schema):
    name: str
    size: int = Field(ge=0)


class StartedUpload(Schema):
    id: UUID
    chunk_bytes: int


class UploadProgress(Schema):
    received: int


class UploadReading(Schema):
    options: ReadOptions = Field(default_factory=ReadOptions)
    dataset_id: UUID | None = None
    branch: str = MASTER
    append: bool = False


class UploadCommit(UploadReading):
    folder_id: UUID | None = None
    name: str = ""
    raw: bool = False


class UploadChoice(Schema):
    value: str
    label: str


class UploadQuestion(Schema):
    message: str
    option: str
    choices: list[UploadChoice]


class UploadColumn(Schema):
    name: str
    type: str


class UploadOffer(Schema):
    """Another way to read what a note tells of. Its options go on top of those already given."""

    note: str
    label: str
    options: dict[str, Any]


class UploadSample(Schema):
    columns: list[UploadColumn]
    rows: list[list[str | None]]
    row_count: int
    notes: list[str]
    offers: list[UploadOffer]


class UploadPreview(Schema):
    """Holds neither when the file is of no table format."""

    table: UploadSample | None = None
    question: UploadQuestion | None = None


class CommittedUpload(Schema):
    dataset_id: UUID
    transaction_id: UUID
    row_count: int | None


@router.post("/uploads", response=StartedUpload)
def start_upload(request: Request, body: NewUpload) -> StartedUpload:
    return StartedUpload(id=upload_sessions.start_upload(request.auth, body.name, body.size), chunk_bytes=CHUNK_BYTES)


@router.put("/uploads/{uuid:upload_id}/content", response=UploadProgress, openapi_extra=BINARY_BODY)
def add_upload_chunk(request: Request, upload_id: UUID, offset: int) -> UploadProgress:
    # `request.body` would stay in memory until the request is garbage collected.
    return UploadProgress(received=upload_sessions.add_chunk(request.auth, upload_id, offset, request.read()))


@router.post("/uploads/{uuid:upload_id}/preview", response=UploadPreview)
def preview_upload(request: Request, upload_id: UUID, body: UploadReading) -> UploadPreview:
    destination = None
    if body.dataset_id:
        destination = uploads.existing_dataset(request.auth, body.dataset_id, body.branch, body.append)
    try:
        sample = upload_sessions.preview_upload(request.auth, upload_id, body.options, destination)
    except Question as question:
        choices = [UploadChoice(value=value, label=label) for value, label in question.choices.items()]
        return UploadPreview(question=UploadQuestion(message=str(question), option=question.option, choices=choices))
    except NotATable:
        return UploadPreview()
    table = asdict(sample) | {"notes": [*sample.notes], "offers": uploads.list_offers(sample.notes)}
    return UploadPreview(table=UploadSample.model_validate(table))


@router.post("/uploads/{uuid:upload_id}/commit", response=CommittedUpload)
def commit_upload(request: Request, upload_id: UUID, body: UploadCommit) -> CommittedUpload:
    if body.dataset_id:
        destination = uploads.existing_dataset(request.auth, body.dataset_id, body.branch, body.append)
    elif body.folder_id:
        destination = uploads.new_dataset(request.auth, body.folder_id, body.name, body.branch)
    else:
        raise Refused("An upload needs a dataset_id, or a folder_id and a name.")
    made = upload_sessions.commit_upload(request.auth, upload_id, destination, body.options, body.raw)
    return CommittedUpload(dataset_id=made.dataset_id, transaction_id=made.pk, row_count=made.row_count)


@router.delete("/uploads/{uuid:upload_id}", response={204: None})
def cancel_upload(request: Request, upload_id: UUID) -> Status[None]:
    upload_sessions.cancel_upload(request.auth, upload_id)
    return Status(204, None)
