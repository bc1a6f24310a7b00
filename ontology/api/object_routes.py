from uuid import UUID

from ninja import Router, Schema
from pydantic import Field

from catalog.api.base import Request
from live.views import live_view
from ontology import access, editing, reading
from ontology.actions import submitting
from ontology.changes import MAX_EDITS
from ontology.models import Submission

router = Router()


class ObjectEdits(Schema):
    edits: list[editing.ObjectEdit] = Field(max_length=MAX_EDITS)


class EditsApplied(Schema):
    # This is the submission to undo. It is None if nothing changed.
    submission: UUID | None
    count: int


@router.post("/object-types/{id}/search", response=reading.ObjectPage)
@live_view
def search_objects(request: Request, id: UUID, body: reading.ObjectQuery) -> reading.ObjectPage:
    return reading.search(access.open_type(request.auth, id), body)


@router.get("/object-types/{id}/object", response=reading.FoundObject)
@live_view
def get_object(request: Request, id: UUID, key: str) -> reading.FoundObject:
    return reading.get(access.open_type(request.auth, id), key)


@router.get("/link-types/{id}/objects", response=reading.ObjectPage)
@live_view
def list_linked(request: Request, id: UUID, side: reading.LinkSide, key: str, offset: int = 0) -> reading.ObjectPage:
    return reading.linked(access.open_link(request.auth, id), side, key, max(offset, 0))


@router.post("/object-types/{id}/edits", response=EditsApplied)
def edit_objects(request: Request, id: UUID, body: ObjectEdits) -> EditsApplied:
    return _applied(editing.edit_objects(request.auth, id, body.edits))


@router.post("/link-types/{id}/edits", response=EditsApplied)
def edit_links(request: Request, id: UUID, body: editing.LinkEdits) -> EditsApplied:
    return _applied(editing.edit_links(request.auth, id, body))


@router.post("/actions/{id}/submit", response=EditsApplied)
def submit_action(request: Request, id: int, body: submitting.ActionArguments) -> EditsApplied:
    return _applied(submitting.submit(request.auth, id, body))


@router.post("/submissions/{id}/undo", response=EditsApplied)
def undo_edits(request: Request, id: UUID) -> EditsApplied:
    return _applied(editing.undo(request.auth, id))


@router.get("/ontology/{id}/history", response=editing.EditHistory)
@live_view
def list_edits(request: Request, id: UUID, key: str | None = None, before: int | None = None) -> editing.EditHistory:
    return editing.history(request.auth, id, key, before)


def _applied(submission: Submission | None) -> EditsApplied:
    if submission is None:
        return EditsApplied(submission=None, count=0)
    return EditsApplied(submission=submission.pk, count=submission.edits.count())
