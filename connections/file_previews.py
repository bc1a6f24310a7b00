"""A preview of files lists those that match, and reads one of them."""

from pathlib import Path

from connections.definitions import SyncDefinition
from connections.models import Connection
from connections.previews import SourcePreview


def preview(connection: Connection, definition: SyncDefinition, folder: Path) -> SourcePreview:
    raise NotImplementedError
