from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import Router, Schema
from pydantic import Base64Bytes, Field

from catalog import permissions, resources
from catalog.api.base import Request
from catalog.models import MASTER, Resource
from catalog.permissions import Role
from exchange import archives, exporting, importing, linking
from workbook.access import open_branch

router = Router(tags=["import and export"])


class SentFile(Schema):
    path: str
    content: Base64Bytes


class ImportIn(Schema):
    name: str
    folder_id: UUID
    # The browser sends one zip, or a folder's pipeline and .yml files.
    files: Annotated[list[SentFile], Field(max_length=archives.MAX_FILES)]
    # The choice is one of the `choices` that a refusal listed.
    choice: str | None = None
    # Saved nodes go to a new folder of this name beside the workbook. With no name, they stay in its own folder.
    datasets_folder: str = ""


class LinkedInput(Schema):
    node: str
    name: str
    path: str


class ImportOut(Schema):
    id: UUID
    nodes: int
    placeholders: int
    linked: list[LinkedInput]
    notes: list[str]


class Placeholder(Schema):
    node: str
    name: str
    last_path: str | None
    # The suggestion is a dataset that has the input's rid, last path or name.
    suggestion: UUID | None
    suggestion_path: str | None


@router.post("/imports", response=ImportOut)
def import_workbook(request: Request, body: ImportIn) -> ImportOut:
    permissions.require(request.auth, Role.EDITOR, body.folder_id, *Resource.CONTAINERS)
    export = archives.read_sent({file.path: file.content for file in body.files}, body.choice)
    imported = importing.import_as_new(request.auth, export, body.name, body.folder_id, body.datasets_folder)
    opened = imported.opened
    return ImportOut(
        id=opened.workbook.pk,
        nodes=len(opened.graph.nodes),
        placeholders=len(imported.placeholders),
        linked=[
            LinkedInput(node=key, name=opened.graph.nodes[key].name, path=path) for key, path in imported.linked.items()
        ],
        notes=imported.notes,
    )


@router.get("/workbooks/{id}/placeholders", response=list[Placeholder])
def list_placeholders(request: Request, id: UUID, branch: str = MASTER) -> list[Placeholder]:
    opened = open_branch(request.auth, id, branch)
    nodes = linking.placeholders(opened.graph)
    found = linking.suggestions_for(request.auth, opened.workbook.resource, nodes)
    paths = resources.visible_paths(request.auth, found.values())
    return [
        Placeholder(
            node=node.id,
            name=node.name,
            last_path=node.last_path,
            suggestion=found.get(node.id),
            suggestion_path=paths[found[node.id]] if node.id in found else None,
        )
        for node in nodes
    ]


@router.get("/workbooks/{id}/export")
def export_workbook(request: Request, id: UUID, branch: str = MASTER) -> HttpResponse:
    """Returns a zip of the export format's files."""
    opened = open_branch(request.auth, id, branch)
    headers = {"Content-Disposition": content_disposition_header(True, f"{opened.workbook}.zip")}
    return HttpResponse(archives.zipped(exporting.export_files(opened)), "application/zip", headers=headers)
