"""An editor of a connection can look at its tables or files, with no job."""

from pathlib import Path
from uuid import UUID

from django.contrib.auth.models import User

from connections import access, exporting, file_previews
from connections.connector import connecting
from connections.definitions import ExportDefinition, SyncDefinition
from connections.models import Export
from connections.previews import SourcePreview, preview_of
from connections.turns import turn
from runtime.connectors.protocol import Described, Destination, Listing
from runtime.protocol import PREVIEW_ROWS
from table_queries.query import scratch
from table_queries.source import ParquetSource


def browse(user: User, connection_id: UUID, search: str) -> Listing:
    connection = access.open_connection(user, connection_id)
    with turn(user), connecting(connection) as connector:
        return connector.call("browse", Listing, search=search)


def preview(user: User, connection_id: UUID, definition: SyncDefinition) -> SourcePreview:
    connection = access.open_connection(user, connection_id)
    definition.check(connection.address)
    with turn(user), scratch() as name:
        folder = Path(name)
        if definition.files:
            return file_previews.preview(connection, definition, folder)
        with connecting(connection, write=[folder]) as connector:
            described = connector.call("open", Described, selection=definition.selection)
            connector.run("read", folder=folder, limit=PREVIEW_ROWS)
        return preview_of(ParquetSource(sorted(folder.iterdir())), described)


def destination(user: User, connection_id: UUID, definition: ExportDefinition, export_id: UUID | None) -> Destination:
    """Says what stands where an export would write its table. With no id, the export is yet to be made."""
    connection = access.open_connection(user, connection_id)
    definition.check(connection.address)
    if not definition.table:
        return Destination(exists=False)
    with turn(user), connecting(connection) as connector:
        mark = exporting.mark_of(Export(dataset_id=export_id))
        return connector.call("look_at", Destination, table=definition.table, mark=mark)
