from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.contrib.auth.models import Group
from ninja import Field, Query, Router, Schema

from catalog import browsing, dependents, moving, resources, restrictions, sharing, trash
from catalog.api.base import Request
from catalog.models import Resource
from catalog.permissions import Role
from database.snapshot import reads_only
from live import changes
from live.views import live_view

router = Router(tags=["files"])

MAX_AT_ONCE = 10_000
# No name holds a NUL, and PostgreSQL refuses to look for one.
Text = Annotated[str, Field(max_length=255, pattern=r"^[^\x00]*$")]


class ResourceLink(Schema):
    id: UUID
    kind: str
    name: str


class ResourceInfo(ResourceLink):
    # An export's kind is "dataset".
    is_export: bool
    role: Role
    # These three fields hold only the folders that the user can view.
    parent: UUID | None
    ancestors: list[ResourceLink]
    path: str
    created_by: str | None
    trashed_at: datetime | None
    visited_at: datetime | None


class ListedResource(ResourceInfo):
    # Each edit changes this time, so the live view of an open file leaves it out.
    updated_at: datetime


class ResourcePage(Schema):
    items: list[ListedResource]
    total: int


class ResourceQuery(Schema):
    place: browsing.Place | UUID = "all"
    search: Text = ""
    kinds: list[Text] = Field([], max_length=20)
    order: browsing.Order = "name"
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(200, ge=1, le=1000)


class NewProject(Schema):
    name: str
    usual_folders: bool = True


class NewFolder(Schema):
    name: str
    folder_id: UUID


class NewResourceName(Schema):
    name: str


class ResourceIds(Schema):
    ids: list[UUID] = Field(max_length=MAX_AT_ONCE)


class ResourceMove(ResourceIds):
    folder_id: UUID
    # If this is true, the datasets that the files produce move too, where they would be left behind.
    with_datasets: bool = False


class ResourceRestore(ResourceIds):
    name: str | None = None


class DependentsQuery(ResourceIds):
    # If a branch is given, only that branch of the workbooks or datasets is meant.
    branch: Text | None = None
    # The files are about to be moved to this folder.
    folder_id: UUID | None = None


class FileDependents(dependents.Dependents):
    # With `with_datasets`, the move would bring this many datasets along.
    left_behind: int


class Grantee(Schema):
    name: Text
    is_group: bool = False


class RoleChange(Grantee):
    role: Role | None


class RestrictionChange(Schema):
    lifted: bool


class SharedRight(Schema):
    name: str
    is_group: bool
    role: Role
    inherited: bool
    source: ResourceLink | None


def _info(entry: browsing.Entry) -> dict[str, object]:
    resource = entry.resource
    return {
        "id": resource.pk,
        "kind": resource.kind,
        "name": resource.name,
        "is_export": entry.is_export,
        "role": entry.role,
        "parent": entry.ancestors[-1].pk if entry.ancestors else None,
        "ancestors": entry.ancestors,
        "path": resources.chain_path([*entry.ancestors, resource]),
        "created_by": resource.created_by.username if resource.created_by else None,
        "updated_at": resource.updated_at,
        "trashed_at": resource.trashed_at,
        "visited_at": getattr(resource, "visited_at", None),
    }


@router.get("/resources", response=ResourcePage)
@live_view
def list_resources(request: Request, query: Query[ResourceQuery]) -> dict[str, object]:
    entries, total = browsing.browse(request.auth, **query.model_dump())
    return {"items": [_info(entry) for entry in entries], "total": total}


@router.get("/paths", response=ResourceLink)
def find_by_path(request: Request, path: str, kinds: Query[list[Text]] = []) -> Resource:  # noqa: B006
    """Finds what is at `/Project/folder/name`. Given `kinds`, it refuses anything else."""
    return resources.resolve(request.auth, path, *kinds)


@router.post("/projects", response=ResourceLink)
def create_project(request: Request, body: NewProject) -> Resource:
    return resources.create_project(request.auth, body.name, resources.USUAL_FOLDERS if body.usual_folders else ())


@router.post("/folders", response=ResourceLink)
def create_folder(request: Request, body: NewFolder) -> Resource:
    return resources.create(request.auth, Resource.FOLDER, body.name, body.folder_id)


@router.post("/resources/dependents", response=FileDependents)
@reads_only
def list_dependents(request: Request, body: DependentsQuery) -> FileDependents:
    found = dependents.before_changing(request.auth, body.ids, body.branch)
    left_behind = moving.left_behind(request.auth, body.ids, body.folder_id).count() if body.folder_id else 0
    return FileDependents(**dict(found), left_behind=left_behind)


@router.post("/resources/move", response={204: None})
def move_resources(request: Request, body: ResourceMove) -> None:
    (moving.move_with_datasets if body.with_datasets else moving.move)(request.auth, body.ids, body.folder_id)


@router.post("/resources/trash", response={204: None})
def trash_resources(request: Request, body: ResourceIds) -> None:
    trash.trash(request.auth, body.ids)


@router.post("/resources/restore", response={204: None})
def restore_resources(request: Request, body: ResourceRestore) -> None:
    trash.restore(request.auth, body.ids, body.name)


@router.post("/resources/delete", response={204: None})
def delete_resources(request: Request, body: ResourceIds) -> None:
    trash.delete_for_good(request.auth, body.ids)


@router.get("/resources/{resource_id}", response=ResourceInfo)
@live_view
def get_resource(request: Request, resource_id: UUID) -> dict[str, object]:
    changes.only_about()
    return _info(browsing.look_at(request.auth, resource_id))


@router.patch("/resources/{resource_id}", response=ResourceLink)
def rename_resource(request: Request, resource_id: UUID, body: NewResourceName) -> Resource:
    return moving.rename(request.auth, resource_id, body.name)


@router.post("/resources/{resource_id}/visit", response={204: None})
def record_visit(request: Request, resource_id: UUID) -> None:
    browsing.record_visit(request.auth, resource_id)


@router.get("/resources/{resource_id}/rights", response=list[SharedRight])
@live_view
def list_rights(request: Request, resource_id: UUID) -> list[sharing.Right]:
    return sharing.rights_on(request.auth, resource_id)


@router.put("/resources/{resource_id}/rights", response={204: None})
def share_resource(request: Request, resource_id: UUID, body: RoleChange) -> None:
    sharing.share(request.auth, resource_id, body.name, body.role, is_group=body.is_group)


@router.get("/resources/{resource_id}/restrictions", response=list[restrictions.RestrictionInfo])
@live_view
def list_restrictions(request: Request, resource_id: UUID) -> list[restrictions.RestrictionInfo]:
    return restrictions.restrictions_on(request.auth, resource_id)


@router.put("/resources/{resource_id}/restrictions/{id}", response={204: None})
def change_restriction(request: Request, resource_id: UUID, id: int, body: RestrictionChange) -> None:
    restrictions.lift(request.auth, resource_id, id, lifted=body.lifted)


@router.get("/grantees", response=list[Grantee])
def suggest_grantees(request: Request, search: Query[Text]) -> list[Grantee]:
    return [Grantee(name=str(found), is_group=isinstance(found, Group)) for found in sharing.suggest_grantees(search)]
