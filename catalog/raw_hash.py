"""The content hash of raw files covers their names and checksums, as one JSON list in the order of the names."""

import json
from collections.abc import Sequence

from catalog.models import DataFile
from table_queries.sha256 import Sha256, pack, unpack


def of(files: Sequence[DataFile]) -> tuple[str, str]:
    """Returns the hash, and the state from which it can be resumed."""
    return _finish(Sha256(), "[", files)


def resumed(saved: str, files: Sequence[DataFile]) -> tuple[str, str] | None:
    """Only files whose names all come after the earlier ones can be added to a saved state."""
    state = unpack(saved)
    if state is None or min(file.name for file in files) <= state["last_name"]:
        return None
    return _finish(Sha256(state["stream"]), ", ", files)


def _finish(stream: Sha256, opening: str, files: Sequence[DataFile]) -> tuple[str, str]:
    listing = sorted((file.name, file.sha256) for file in files)
    stream.update((opening + json.dumps(listing)[1:-1]).encode())
    saved = pack({"stream": stream.saved(), "last_name": listing[-1][0]}) if listing else ""
    stream.update(b"]")
    return stream.hexdigest(), saved
