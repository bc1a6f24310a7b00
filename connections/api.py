from typing import Annotated
from uuid import UUID

from ninja import Field, Router, Schema

from catalog.api.base import Request
from catalog.models import MASTER
from connections import defining, describing, looking, managing
from connections.definitions import ExportDefinition, SyncDefinition
from connections.describing import ConnectionInfo, ConnectionList, TransferInfo
from connections.managing import ConnectionDraft
from connections.previews import SourcePreview
from database.snapshot import reads_only
from live.views import live_view
from runtime.connectors.protocol import Destination, Listing

router = Router(tags=["connections"])


class NewConnection(ConnectionDraft):
    folder_id: UUID
    name: str


class ConnectionChange(ConnectionDraft):
    version: int


class ConnectionAtPath(ConnectionDraft):
    path: str


class PlacedConnection(Schema):
    connection: ConnectionInfo
    created: bool


class ConnectionTrial(Schema):
    id: UUID | None = None
    draft: ConnectionDraft | None = None


class SourceSearch(Schema):
    search: Annotated[str, Field(max_length=1000)] = ""


class DestinationQuery(Schema):
    definition: ExportDefinition
    export: UUID | None = None


class SyncIn(defining.Placement):
    connection: UUID
    definition: SyncDefinition


class ExportIn(defining.Placement):
    connection: UUID
    sent: UUID
    definition: ExportDefinition
    # The user agrees to write to a table that Flintbook did not create.
    takes_over: bool = False


class DatasetTransfer(Schema):
    transfer: TransferInfo | None


@router.get("/connections", response=ConnectionList)
@live_view
def list_connections(request: Request) -> ConnectionList:
    return describing.list_connections(request.auth)


@router.post("/connections", response=ConnectionInfo)
def create_connection(request: Request, body: NewConnection) -> ConnectionInfo:
    connection = managing.create(request.auth, body.folder_id, body.name, body)
    return describing.describe_connection(request.auth, connection.pk)


@router.post("/paths/connections", response=PlacedConnection)
def put_connection(request: Request, body: ConnectionAtPath) -> PlacedConnection:
    connection, created = managing.put_at(request.auth, body.path, body)
    return PlacedConnection(connection=describing.describe_connection(request.auth, connection.pk), created=created)


@router.post("/connection-tests", response=str)
@reads_only
def test_connection(request: Request, body: ConnectionTrial) -> str:
    return managing.test(request.auth, body.id, body.draft)


@router.get("/connections/{id}", response=ConnectionInfo)
@live_view
def get_connection(request: Request, id: UUID) -> ConnectionInfo:
    return describing.describe_connection(request.auth, id)


@router.put("/connections/{id}", response={204: None})
def change_connection(request: Request, id: UUID, body: ConnectionChange) -> None:
    managing.change(request.auth, id, body, body.version)


@router.post("/connections/{id}/browse", response=Listing)
@reads_only
def browse_connection(request: Request, id: UUID, body: SourceSearch) -> Listing:
    return looking.browse(request.auth, id, body.search)


@router.post("/connections/{id}/preview", response=SourcePreview)
@reads_only
def preview_source(request: Request, id: UUID, body: SyncDefinition) -> SourcePreview:
    return looking.preview(request.auth, id, body)


@router.post("/connections/{id}/destination", response=Destination)
@reads_only
def look_at_destination(request: Request, id: UUID, body: DestinationQuery) -> Destination:
    return looking.destination(request.auth, id, body.definition, body.export)


@router.post("/syncs", response=TransferInfo)
def define_sync(request: Request, body: SyncIn) -> TransferInfo | None:
    sync = defining.define_sync(request.auth, body, body.connection, body.definition)
    return describing.describe_transfer(request.auth, sync.pk)


@router.delete("/syncs/{id}", response={204: None})
def stop_syncing(request: Request, id: UUID) -> None:
    defining.stop_syncing(request.auth, id)


@router.post("/exports", response=TransferInfo)
def define_export(request: Request, body: ExportIn) -> TransferInfo | None:
    export = defining.define_export(request.auth, body, body.connection, body.sent, body.definition, body.takes_over)
    return describing.describe_transfer(request.auth, export.pk)


@router.get("/datasets/{id}/transfer", response=DatasetTransfer)
@live_view
def get_transfer(request: Request, id: UUID, branch: str = MASTER) -> DatasetTransfer:
    return DatasetTransfer(transfer=describing.describe_transfer(request.auth, id, branch))
