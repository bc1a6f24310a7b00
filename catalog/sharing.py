"""Sharing gives and takes roles, and says where each role comes from."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import Case, Expression, Q, When
from guardian.shortcuts import assign_perm

from catalog import permissions, resources
from catalog.models import GroupGrant, Resource, UserGrant
from catalog.permissions import Role
from common.errors import Refused
from database.ordering import natural

MAX_SUGGESTIONS = 20


@dataclass(frozen=True)
class Right:
    name: str
    is_group: bool
    role: Role
    inherited: bool
    # The source is None if the role comes from a folder that the asking user can't view.
    source: Resource | None


def rights_on(user: User, resource_id: UUID | str) -> list[Right]:
    resource = permissions.require(user, Role.VIEWER, resource_id)
    visible = set(resources.visible_ancestors(user, [resource.pk])[resource.pk])
    rights = [
        Right(
            name=str(permissions.grantee(grant)),
            is_group=isinstance(permissions.grantee(grant), Group),
            role=Role(grant.permission.codename),
            inherited=grant.content_object != resource,
            source=grant.content_object if grant.content_object in visible else None,
        )
        for grant in permissions.grants_reaching(resource.pk)
    ]
    return sorted(rights, key=lambda right: (right.inherited, right.name.casefold(), right.role))


def suggest_grantees(text: str) -> list[User | Group]:
    """A name that was typed in full comes first, so that it is never left out."""
    users = User.objects.filter(is_active=True, username__icontains=text).order_by(*_exact_first("username", text))
    groups = Group.objects.filter(name__icontains=text).order_by(*_exact_first("name", text))
    return [*users[:MAX_SUGGESTIONS], *groups[:MAX_SUGGESTIONS]]


@transaction.atomic
def share(user: User, resource_id: UUID | str, name: str, role: Role | None, *, is_group: bool = False) -> None:
    """Sets the role given on this very resource; None takes it away. Inherited roles stay."""
    resource = permissions.require(user, Role.OWNER, resource_id)
    grantee = (Group.objects.filter(name=name) if is_group else User.objects.filter(username=name)).first()
    if grantee is None:
        raise Refused(f"There is no {'group' if is_group else 'user'} named {name}.")
    if resource.kind == Resource.HOME and grantee == resource.created_by and role is not Role.OWNER:
        raise Refused("A user always owns their home folder.")
    had_owner = _has_owner(resource)
    set_role(user, resource, grantee, role)
    if resource.kind == Resource.PROJECT and had_owner and not _has_owner(resource):
        raise Refused(f"{name} is the last owner of {resource.name}. Add another owner first.")


def set_role(user: User, resource: Resource, grantee: User | Group, role: Role | None) -> None:
    """Sets the grantee's role on the resource. The caller checks the user's rights."""
    if isinstance(grantee, Group):
        resource.group_grants.filter(group=grantee).delete()
    else:
        resource.user_grants.filter(user=grantee).delete()
    if role:
        assign_perm(role.value, grantee, resource)
    noun = "group" if isinstance(grantee, Group) else "user"
    resources.audit(user, "share", resource, f"{noun} {grantee}: {role or 'none'}")


@transaction.atomic
def take_over_ownerless(heir: User) -> None:
    """Makes the user the owner of each project whose owners have all left. The caller checks rights."""
    for project in Resource.objects.filter(~_owned(), kind=Resource.PROJECT):
        set_role(heir, project, heir, Role.OWNER)


def _exact_first(field: str, text: str) -> list[Expression]:
    return [Case(When(Q((f"{field}__iexact", text)), then=0), default=1), natural(field)]


def _has_owner(project: Resource) -> bool:
    return Resource.objects.filter(_owned(), pk=project.pk).exists()


def _owned() -> Q:
    by_user = UserGrant.objects.filter(permission__codename=Role.OWNER, user__is_active=True)
    by_group = GroupGrant.objects.filter(permission__codename=Role.OWNER, group__user__is_active=True)
    return Q(pk__in=by_user.values("content_object")) | Q(pk__in=by_group.values("content_object"))
