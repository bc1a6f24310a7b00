from datetime import datetime
from typing import Annotated
from uuid import UUID

from ninja import Query, Router, Schema
from pydantic import Field

from catalog.api.base import Request
from catalog.models import MASTER
from database.snapshot import reads_only
from live.views import live_view
from workbook.access import open_branch
from workbook.api.schemas import EditedOut, describe_edit
from workbook.graph.edits.draft import Ids, Point
from workbook.graph.model import ItemId
from workbook.templating import drafting, library
from workbook.templating.definition import TemplateContent
from workbook.templating.placing import Release

router = Router(tags=["templates"])

VersionNumber = Annotated[int, Field(ge=1, le=10**9)]


class TemplateOut(Schema):
    id: UUID
    title: str
    version: int
    content: TemplateContent
    # The author is null for a template that comes with Flintbook.
    author: str | None
    created_at: datetime | None


class TemplateVersionOut(Schema):
    version: int
    author: str | None
    created_at: datetime


class TemplateSearch(Schema):
    search: Annotated[str, Field(max_length=255)] = ""


class NewTemplate(Schema):
    title: str
    folder_id: UUID
    content: TemplateContent


class NewTemplateVersion(Schema):
    content: TemplateContent
    based_on: int


class TemplateOrigin(Schema):
    ids: Ids


class TemplateUse(Schema):
    template: UUID
    # The parents fill the template's dataset parameters, in order.
    parents: Ids = []
    at: Point | None = None
    since: int | None = None


class TemplateUpdate(Schema):
    node: ItemId
    version: VersionNumber
    since: int | None = None


@router.get("/templates", response=list[TemplateOut])
def search_templates(request: Request, query: Query[TemplateSearch]) -> list[Release]:
    return library.search(request.auth, query.search)


@router.post("/templates", response=TemplateOut)
def create_template(request: Request, body: NewTemplate) -> Release:
    return library.create_template(request.auth, body.title, body.folder_id, body.content)


@router.get("/templates/{id}", response=TemplateOut)
@live_view
def get_template(request: Request, id: UUID, version: int | None = None) -> Release:
    return library.open_template(request.auth, id, version)


@router.get("/templates/{id}/versions", response=list[TemplateVersionOut])
@live_view
def list_template_versions(request: Request, id: UUID) -> list[TemplateVersionOut]:
    rows = library.versions_of(request.auth, id).values_list("number", "author__username", "created_at")
    return [TemplateVersionOut(version=number, author=author, created_at=at) for number, author, at in rows]


@router.post("/templates/{id}/versions", response=TemplateOut)
def save_template_version(request: Request, id: UUID, body: NewTemplateVersion) -> Release:
    return library.save_version(request.auth, id, body.content, body.based_on)


@router.post("/workbooks/{id}/template-draft", response=TemplateContent)
@reads_only
def draft_template(request: Request, id: UUID, body: TemplateOrigin, branch: str = MASTER) -> TemplateContent:
    """Returns what a template of these nodes would hold. Nothing is stored."""
    return drafting.draft(open_branch(request.auth, id, branch).graph, body.ids)


@router.post("/workbooks/{id}/template-nodes", response=EditedOut)
def use_template(request: Request, id: UUID, body: TemplateUse, branch: str = MASTER) -> EditedOut:
    at = (body.at.x, body.at.y) if body.at else None
    return describe_edit(library.use_template(request.auth, id, branch, body.template, body.parents, at), body.since)


@router.post("/workbooks/{id}/template-updates", response=EditedOut)
def change_template_version(request: Request, id: UUID, body: TemplateUpdate, branch: str = MASTER) -> EditedOut:
    """Moves the node, and those that share its parameters, to that version."""
    return describe_edit(library.change_version(request.auth, id, branch, body.node, body.version), body.since)
