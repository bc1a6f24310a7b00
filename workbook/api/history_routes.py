from datetime import datetime
from uuid import UUID

from ninja import Router, Schema

from catalog.api.base import Request
from catalog.models import MASTER
from live.views import live_view
from workbook import history, revisions
from workbook.access import open_branch
from workbook.api.schemas import EditedOut, describe_edit
from workbook.graph.model import Item

router = Router(tags=["workbooks"])

PAGE_SIZE = 50


class RevisionOut(Schema):
    id: int
    summary: str
    author: str | None
    created_at: datetime


class RevisionPage(Schema):
    revisions: list[RevisionOut]
    # A client passes `next` as `before` to get the next page.
    next: int | None


class ItemChange(Schema):
    before: Item | None
    after: Item | None


class Save(Schema):
    id: int
    created_at: datetime


class LeftOut(Schema):
    """These items of a merge's source lost a conflict. Each is compared with what the merge made of it."""

    revision: int
    changes: list[ItemChange]


class RevisionChanges(Schema):
    # The revision is compared with this earlier one.
    before: int | None
    changes: list[ItemChange]
    # History lists these saves as one revision. They come oldest first, and end with the revision itself.
    saves: list[Save]
    left_out: LeftOut | None


class Undo(Schema):
    revision: int
    since: int | None = None


class Restore(Undo):
    # The item is the id of a node or of global code. Null restores the whole workbook.
    item: str | None = None


@router.get("/workbooks/{id}/revisions", response=RevisionPage)
@live_view
def list_revisions(request: Request, id: UUID, branch: str = MASTER, before: int | None = None) -> RevisionPage:
    """Lists revisions newest first, also those before the fork. One author's burst of one edit is listed once."""
    rows = revisions.leading_to(open_branch(request.auth, id, branch).branch, before, PAGE_SIZE + 1).values_list(
        "pk", "summary", "author__username", "created_at"
    )
    page = [RevisionOut(id=pk, summary=text, author=name, created_at=at) for pk, text, name, at in rows]
    return RevisionPage(revisions=page[:PAGE_SIZE], next=page[PAGE_SIZE - 1].id if len(page) > PAGE_SIZE else None)


@router.get("/workbooks/{id}/revisions/{revision}", response=RevisionChanges)
def get_revision(request: Request, id: UUID, revision: int) -> RevisionChanges:
    found = revisions.find(open_branch(request.auth, id, MASTER).workbook, revision)
    old, new = revisions.load(found.before_burst).items, revisions.load(found).items
    changes = [
        ItemChange(before=old.get(key), after=new.get(key)) for key in {**new, **old} if old.get(key) != new.get(key)
    ]
    saves = [Save(id=save.pk, created_at=save.created_at) for save in revisions.burst_of(found)]
    left_out = None
    if lost := history.left_out(found):
        source, items = lost
        left_out = LeftOut(revision=source, changes=[ItemChange(before=new.get(i.id), after=i) for i in items])
    return RevisionChanges(before=found.before_burst_id, changes=changes, saves=saves, left_out=left_out)


@router.post("/workbooks/{id}/undo", response=EditedOut)
def undo(request: Request, id: UUID, body: Undo, branch: str = MASTER) -> EditedOut:
    """Takes back one revision. To redo, undo the revision that this made."""
    return describe_edit(history.undo(request.auth, id, branch, body.revision), body.since)


@router.post("/workbooks/{id}/restore", response=EditedOut)
def restore(request: Request, id: UUID, body: Restore, branch: str = MASTER) -> EditedOut:
    return describe_edit(history.restore(request.auth, id, branch, body.revision, body.item), body.since)
