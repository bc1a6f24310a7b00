"""Editors change objects freely here, authors undo their edits, and the history lists them."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import BaseModel, Field

from catalog.permissions import Role
from common.errors import Conflict, NotFound, Refused
from ontology import access, keys, log, reading
from ontology.actions import managing
from ontology.changes import MAX_EDITS, Changes, Draft
from ontology.models import Submission
from ontology.overlay import DELETED, UNEDITED
from ontology.values import Values, key_parts

HISTORY_PAGE = 50


class ObjectEdit(BaseModel):
    operation: Literal["create", "modify", "delete", "reset"]
    key: str
    # The edit is based on this version. Only an object that does not exist has none.
    version: str | None = None
    values: Values = {}


class LinkEdits(BaseModel):
    """Each pair is a key of the link's first type and one of its second."""

    link: Annotated[list[tuple[str, str]], Field(max_length=MAX_EDITS)] = []
    unlink: Annotated[list[tuple[str, str]], Field(max_length=MAX_EDITS)] = []


class LoggedEdit(BaseModel):
    position: int
    submission: UUID
    author: str
    at: datetime
    action: str
    # An object has one key here, and a link has two.
    keys: list[str]
    operation: str
    before: Values
    after: Values
    deleted: bool
    # An edit can be undone if it is the user's own, and the object's latest.
    can_undo: bool


class EditHistory(BaseModel):
    edits: list[LoggedEdit]
    more: bool


@transaction.atomic
def edit_objects(user: User, type_id: UUID, edits: list[ObjectEdit]) -> Submission | None:
    store, changes = access.open_type(user, type_id, Role.EDITOR), Changes(user)
    drafts = changes.drafts(store, (edit.key for edit in edits))
    changes.require_seen(
        store,
        [(draft.key, edit.version) for edit, draft in zip(edits, drafts, strict=True) if _needs_object(edit, draft)],
    )
    for edit, draft in zip(edits, drafts, strict=True):
        if edit.operation == "create":
            changes.create(store, edit.key, edit.values)
        elif edit.version is None and draft.found:
            raise Refused(f"To {edit.operation} an object, name the version of it that you saw.")
        elif edit.operation == "modify":
            changes.modify(store, edit.key, edit.values)
        elif edit.operation == "delete":
            changes.delete(store, edit.key)
        else:
            changes.reset(store, edit.key)
    return changes.commit()


def _needs_object(edit: ObjectEdit, draft: Draft) -> bool:
    """A reset also serves for an object that is deleted."""
    return edit.operation in ("modify", "delete") or (edit.operation == "reset" and draft.found is not None)


@transaction.atomic
def edit_links(user: User, link_id: UUID, edits: LinkEdits) -> Submission | None:
    link, changes = access.open_link(user, link_id, Role.EDITOR), Changes(user)
    changes.set_links(link, edits.unlink, linked=False)
    changes.set_links(link, edits.link, linked=True)
    return changes.commit()


@transaction.atomic
def undo(user: User, submission_id: UUID) -> Submission | None:
    """Undoes a submission for its author, unless one of its objects was edited since. The log keeps both."""
    submission = Submission.objects.filter(pk=submission_id, author=user).first()
    if submission is None:
        raise NotFound("There is no such edit of yours.")
    action = submission.action
    role = Role.VIEWER if action and managing.is_granted(user, action) else Role.EDITOR
    changes = Changes(user)
    for store_id in submission.edits.order_by("store").values_list("store", flat=True).distinct():
        store = access.open_store(user, store_id, role)
        logged = dict(submission.edits.filter(store=store).values_list("key", "position"))
        drafts = changes.drafts(store, logged)
        if [draft.state.position for draft in drafts] != list(logged.values()):
            raise Conflict("It can't be undone, because what it changed has been edited since.")
        earlier = keys.states_of(store, [draft.key for draft in drafts], min(logged.values()) - 1)
        changes.restore(store, {draft.key: earlier.get(draft.key, UNEDITED) for draft in drafts}, "undo")
    return changes.commit(action, undoes=submission)


def history(user: User, store_id: UUID, key: str | None = None, before: int | None = None) -> EditHistory:
    """Returns the edits before a position, newest first."""
    store = access.open_store(user, store_id, backed=key is not None)
    is_backed = not access.lack_of(user, store)
    edits = store.edits.filter(position__lt=before or store.position + 1).select_related("submission")
    if key is not None:
        edits = edits.filter(key__in=keys.in_log(store, [reading.key_of(store, key)] if len(store.key) == 1 else [key]))
    listed = list(edits.order_by("-position")[: HISTORY_PAGE + 1])
    states = log.states_of(store, {edit.key for edit in listed}, store.position)

    def shown(values: Values) -> Values:
        return {name: values[name] for name in store.columns if name in values and name not in store.key}

    lines = [
        LoggedEdit(
            position=edit.position,
            submission=edit.submission_id,
            author=edit.submission.author_name,
            at=edit.submission.at,
            action=edit.submission.action_name,
            keys=key_parts(edit.key, len(store.key)),
            operation=edit.operation,
            before=shown(edit.before),
            after=shown(edit.after),
            deleted=edit.mode == DELETED and states[edit.key].position == edit.position,
            can_undo=is_backed and edit.submission.author_id == user.pk and states[edit.key].position == edit.position,
        )
        for edit in listed[:HISTORY_PAGE]
    ]
    return EditHistory(edits=lines, more=len(listed) > HISTORY_PAGE)
