from uuid import UUID

from ninja import Router, Schema

from catalog.api.base import Request
from live.views import live_view
from notifications import pause
from operations import restoring, versions

router = Router(tags=["operations"])


class ServerPause(Schema):
    paused: bool


@router.get("/pause", response=ServerPause)
@live_view
def get_pause(request: Request) -> ServerPause:
    """Says whether schedules and deliveries wait for an admin, as they do after a restore."""
    return ServerPause(paused=pause.is_on())


@router.delete("/pause", response={204: None})
def resume(request: Request) -> None:
    restoring.resume(request.auth)


@router.delete("/transactions/{id}", response={204: None})
def delete_version(request: Request, id: UUID) -> None:
    versions.delete_version(request.auth, id)
