from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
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


class UploadDestination(Schema):
    dataset_id: UUID | None = None
    # In place of an id, this names a dataset that is created, with its folders, if it is missing.
    path: str | None = None
    branch: str = MASTER
    append: bool = False


class NewUpload(Schema):
    name: str
    size: int = Field(ge=0)
    # If a destination is given, what the commit would refuse is refused before the file is sent.
    destination: UploadDestination | None = None


class StartedUpload(Schema):
    id: UUID
    chunk_bytes: int


class UploadProgress(Schema):
    received: int


class UploadReading(UploadDestination):
    options: ReadOptions = Field(default_factory=ReadOptions)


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
    """An offer is another way to read what a note describes. Its options go on top of those already given."""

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
    """A preview holds neither a table nor a question when the file is of no table format."""

    table: UploadSample | None = None
    question: UploadQuestion | None = None


class CommittedUpload(Schema):
    dataset_id: UUID
    transaction_id: UUID
    kind: str
    file_count: int
    # These two fields are null for raw files.
    row_count: int | None
    columns: list[dict[str, Any]] | None


@router.post("/uploads", response=StartedUpload)
def start_upload(request: Request, body: NewUpload) -> StartedUpload:
    if body.destination and (destination := _destination(request.auth, body.destination)):
        uploads.check_destination(request.auth, destination)
    return StartedUpload(id=upload_sessions.start_upload(request.auth, body.name, body.size), chunk_bytes=CHUNK_BYTES)


@router.put("/uploads/{uuid:upload_id}/content", response=UploadProgress, openapi_extra=BINARY_BODY)
def add_upload_chunk(request: Request, upload_id: UUID, offset: int) -> UploadProgress:
    # `request.body` would stay in memory until the request is garbage collected.
    return UploadProgress(received=upload_sessions.add_chunk(request.auth, upload_id, offset, request.read()))


@router.post("/uploads/{uuid:upload_id}/preview", response=UploadPreview)
def preview_upload(request: Request, upload_id: UUID, body: UploadReading) -> UploadPreview:
    destination = _destination(request.auth, body)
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
    destination = _destination(request.auth, body)
    if destination is None:
        if not body.folder_id:
            raise Refused("An upload needs a dataset_id, a path, or a folder_id and a name.")
        destination = uploads.new_dataset(request.auth, body.folder_id, body.name, body.branch)
    made = upload_sessions.commit_upload(request.auth, upload_id, destination, body.options, body.raw)
    return CommittedUpload(
        dataset_id=made.dataset_id,
        transaction_id=made.pk,
        kind=made.kind,
        file_count=made.file_count,
        row_count=made.row_count,
        columns=made.columns,
    )


@router.delete("/uploads/{uuid:upload_id}", response={204: None})
def cancel_upload(request: Request, upload_id: UUID) -> Status[None]:
    upload_sessions.cancel_upload(request.auth, upload_id)
    return Status(204, None)


def _destination(user: User, given: UploadDestination) -> uploads.Destination | None:
    if given.dataset_id:
        return uploads.existing_dataset(user, given.dataset_id, given.branch, given.append)
    return None if given.path is None else uploads.at_path(user, given.path, given.branch, given.append)
