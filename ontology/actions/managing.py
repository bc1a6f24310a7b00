"""Actions are saved here, together with who may submit them."""

from contextlib import suppress
from typing import TypeVar
from uuid import UUID

from django.contrib.auth.models import Group, User
from django.db import transaction
from pydantic import BaseModel, Field

from catalog import permissions, resources
from catalog.permissions import Absence, Role
from common.errors import Conflict, Forbidden, NotFound, Refused
from ontology import access
from ontology.actions.forms import ActionForm, Name
from ontology.actions.operands import check_types
from ontology.actions.scope import Scope
from ontology.models import Action, LinkType, Store

MAX_ACTIONS = 100

Grantee = TypeVar("Grantee", User, Group)


class ActionDraft(BaseModel):
    form: ActionForm
    # These users and groups may submit the action, besides those who could make its edits freely.
    users: list[Name] = Field([], max_length=500)
    groups: list[Name] = Field([], max_length=500)


class ActionInfo(ActionDraft):
    id: int
    version: int
    can_submit: bool
    # This says why nobody can submit the action: something that it needs is in the trash, or was deleted.
    problem: str


@transaction.atomic
def create_action(user: User, type_id: UUID, draft: ActionDraft) -> Action:
    store = access.open_type(user, type_id, Role.EDITOR)
    if store.actions.count() >= MAX_ACTIONS:
        raise Refused(f"A type can have at most {MAX_ACTIONS} actions.")
    return _save(user, Action(object_type=store), draft)


@transaction.atomic
def change_action(user: User, action_id: int, draft: ActionDraft, based_on: int) -> Action:
    action = _open_to_change(user, action_id)
    if action.version != based_on:
        raise Conflict(f"{action} was changed since you opened it. Open it again.")
    action.version += 1
    return _save(user, action, draft)


@transaction.atomic
def delete_action(user: User, action_id: int) -> None:
    action = _open_to_change(user, action_id)
    action.delete()


def find(user: User, action_id: int) -> Action:
    action = Action.objects.filter(pk=action_id, object_type__in=access.visible_stores(user, backed=False)).first()
    if action is None:
        raise NotFound("There is no such action, or you can't view it.")
    return action


def is_granted(user: User, action: Action) -> bool:
    return action.users.filter(pk=user.pk).exists() or action.groups.filter(user=user).exists()


def open_to_submit(user: User, action: Action) -> Scope:
    try:
        return _scope(user, action, Role.VIEWER if is_granted(user, action) else Role.EDITOR)
    except Forbidden:
        raise Forbidden(f"To submit {action} you must be granted it, or be an editor of what it changes.") from None


def actions_of(user: User, store: Store) -> list[ActionInfo]:
    return [info for action in store.actions.order_by("pk") if (info := _describe(user, action))]


def _describe(user: User, action: Action) -> ActionInfo | None:
    """A form names properties and values, so it is shown only to those whom none of its types is hidden from."""
    form, can_submit, problem = ActionForm.model_validate(action.form), False, ""
    if not _may_read(user, action, form):
        return None
    try:
        _scope(user, action, Role.VIEWER)
        with suppress(Forbidden):
            can_submit = bool(open_to_submit(user, action))
    except access.Unusable as cause:
        problem = str(cause)
    users, groups = sorted(map(str, action.users.all())), sorted(map(str, action.groups.all()))
    return ActionInfo(
        form=form,
        users=users,
        groups=groups,
        id=action.pk,
        version=action.version,
        can_submit=can_submit,
        problem=problem,
    )


def _may_read(user: User, action: Action, form: ActionForm) -> bool:
    """Nobody knows who could view a deleted type, so a form that names one is for editors, who can mend it."""
    types = _types_behind(form)
    backings = Store.objects.filter(pk__in=types).exclude(backing=None).values_list("backing", flat=True)
    absences = set(permissions.absences(user, [*types, *backings]).values())
    if Absence.HIDDEN in absences:
        return False
    return Absence.DELETED not in absences or permissions.may(user, Role.EDITOR, action.object_type_id)


def _scope(user: User, action: Action, role: Role) -> Scope:
    form = ActionForm.model_validate(action.form)
    try:
        return Scope(user, form, role)
    except NotFound:
        for absence in sorted(set(permissions.absences(user, _types_behind(form)).values()) - {Absence.HIDDEN}):
            raise access.Unusable(absence.of(f"A type that {action} uses")) from None
        raise


def _types_behind(form: ActionForm) -> set[UUID]:
    ends = LinkType.objects.filter(pk__in=form.types).values_list("from_type", "to_type")
    return form.types.union(*ends)


def _open_to_change(user: User, action_id: int) -> Action:
    action = Action.objects.get(pk=find(user, action_id).pk)
    is_shared = action.users.exists() or action.groups.exists()
    access.open_type(user, action.object_type_id, Role.OWNER if is_shared else Role.EDITOR, backed=False)
    return action


def _save(user: User, action: Action, draft: ActionDraft) -> Action:
    # Granting an action shares the right to make its edits, and sharing is for owners.
    role = Role.OWNER if draft.users or draft.groups else Role.EDITOR
    store = access.open_type(user, action.object_type_id, role)
    scope = Scope(user, draft.form, role)
    scope.check()
    check_types(scope)
    if any(str(other) == draft.form.name for other in store.actions.all() if other.pk != action.pk):
        raise Conflict(f"{store} already has an action named {draft.form.name}.")
    action.form = draft.form.model_dump(mode="json")
    action.save()
    action.users.set(_named(User, "username", draft.users))
    action.groups.set(_named(Group, "name", draft.groups))
    if role is Role.OWNER:
        resources.audit(user, "share", store.resource, f"action {action}: {', '.join(draft.users + draft.groups)}")
    return action


def _named(model: type[Grantee], field: str, names: list[str]) -> list[Grantee]:
    found = list(model._default_manager.filter(**{f"{field}__in": names}))
    for name in set(names) - set(map(str, found)):
        raise Refused(f"There is no {model._meta.verbose_name} named {name}.")
    return found
