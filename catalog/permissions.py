"""Only this module decides whether a user may act, on what, and who else may.

Roles are inherited down folders. On a file with a restriction, they count only for those whom the restriction admits.
"""

from collections.abc import Collection, Iterable
from enum import StrEnum
from functools import lru_cache
from uuid import UUID

from django.contrib.auth.models import Group, User
from django.db.models import Exists, OuterRef, Q, QuerySet

from catalog.models import Ancestry, GroupGrant, Resource, Restriction, UserGrant
from common.errors import Forbidden, NotFound
from database.filters import IsRowOf
from database.prepared import first, prepared


class Role(StrEnum):
    VIEWER = "viewer"
    EDITOR = "editor"
    OWNER = "owner"

    @property
    def and_above(self) -> list["Role"]:
        roles = list(Role)
        return roles[roles.index(self) :]


class Absence(StrEnum):
    """An absence says why a file that something refers to is not there for a user."""

    DELETED = "deleted"
    TRASHED = "trashed"
    HIDDEN = "hidden"

    def of(self, subject: str) -> str:
        fates = {"deleted": "was deleted for good", "trashed": "is in the trash", "hidden": "is not shared with you"}
        return f"{subject} {fates[self]}."


def allowed(user: User, role: Role = Role.VIEWER, *, with_trash: bool = False) -> QuerySet[Resource]:
    """Returns the resources on which the user has at least this role."""
    if not user.is_active:
        return Resource.objects.none()
    return _query_of_allowed(user.pk, user.is_superuser, role, with_trash).all()


@lru_cache(maxsize=1024)
def _query_of_allowed(user_id: int, is_superuser: bool, role: Role, with_trash: bool) -> QuerySet[Resource]:
    """Only the query is kept, and never its answer. Building and compiling it would take half a busy server's time."""
    resources = Resource.objects.all()
    if not with_trash:
        resources = resources.exclude(Ancestry.is_in_trash())
    if not is_superuser:
        in_force = Restriction.objects.filter(lifted=False)
        barring = in_force.exclude(_has_role(user_id, Role.VIEWER, "source")).exclude(former_viewers=user_id)
        resources = resources.filter(_has_role(user_id, role, "pk")).exclude(pk__in=barring.values("resource"))
    return Resource.objects.filter(IsRowOf(resources))


def _has_role(user_id: int, role: Role, field: str) -> Exists:
    """Tests whether a grant reaches the resource that the outer query has in this field."""
    own = UserGrant.objects.filter(user=user_id, permission__codename__in=role.and_above)
    of_groups = GroupGrant.objects.filter(group__user=user_id, permission__codename__in=role.and_above)
    reaching = Q(ancestor__in=own.values("content_object")) | Q(ancestor__in=of_groups.values("content_object"))
    return Exists(Ancestry.objects.filter(reaching, descendant=OuterRef(field)))


@prepared
def _allowed_ids(ids: Collection[UUID | str], *, user: User, role: Role) -> QuerySet[Resource, UUID]:
    return allowed(user, role).filter(pk__in=ids).values_list("pk", flat=True)


@prepared
def _if_viewable(resource_id: UUID | str, *, user: User) -> QuerySet[Resource]:
    return allowed(user).filter(pk=resource_id)


def allowed_among(user: User, ids: Iterable[UUID | str], role: Role = Role.VIEWER) -> set[str]:
    return set(map(str, _allowed_ids(set(ids), user=user, role=role)))


def absences(user: User, ids: Iterable[UUID], role: Role = Role.VIEWER) -> dict[UUID, Absence]:
    """Says why the user can't use the role on some ids. Only someone who otherwise could learns of the trash."""
    wanted = set(ids)
    absent = wanted - set(_allowed_ids(wanted, user=user, role=role))
    if not absent:
        return {}
    existing = Resource.objects.filter(pk__in=absent).values_list("pk", flat=True)
    trashed = allowed(user, role, with_trash=True).filter(pk__in=absent).values_list("pk", flat=True)
    return (
        dict.fromkeys(absent, Absence.DELETED)
        | dict.fromkeys(existing, Absence.HIDDEN)
        | dict.fromkeys(trashed, Absence.TRASHED)
    )


def may(user: User, role: Role, resource_id: UUID | str) -> bool:
    return bool(allowed_among(user, [resource_id], role))


def role_on(user: User, resource_id: UUID | str) -> Role | None:
    return next((role for role in reversed(Role) if may(user, role, resource_id)), None)


def roles_on(user: User, ids: Iterable[UUID]) -> dict[UUID, Role]:
    """Returns the user's highest role on each of these resources, trashed or not."""
    ids = list(ids)
    return {
        pk: role
        for role in Role
        for pk in allowed(user, role, with_trash=True).filter(pk__in=ids).values_list("pk", flat=True)
    }


def grants_reaching(resource_id: UUID) -> list[UserGrant | GroupGrant]:
    """Returns the grants on the resource and on the folders above it."""
    above = Ancestry.objects.filter(descendant=resource_id).values("ancestor")
    return [
        *UserGrant.objects.filter(content_object__in=above).select_related("user", "permission", "content_object"),
        *GroupGrant.objects.filter(content_object__in=above).select_related("group", "permission", "content_object"),
    ]


def grantee(grant: UserGrant | GroupGrant) -> User | Group:
    return grant.user if isinstance(grant, UserGrant) else grant.group


def require(user: User, role: Role, resource_id: UUID | str, *kinds: str) -> Resource:
    """Returns the resource, if it is of one of these kinds and the user has the role on it."""
    resource = first(_if_viewable(resource_id, user=user))
    if resource is None or (kinds and resource.kind not in kinds):
        noun = "folder" if Resource.FOLDER in kinds else kinds[0] if kinds else "file"
        raise NotFound(f"There is no such {noun}, or you can't view it.")
    if role is not Role.VIEWER and not may(user, role, resource.pk):
        raise Forbidden(f"This needs the {role} role on {resource.name}.")
    return resource


def holders(role: Role, resource_id: UUID | str) -> QuerySet[User]:
    """Returns the active users who have at least this role on the resource."""
    users = granted(role, resource_id)
    for restriction in _restrictions_on(resource_id):
        users = users.filter(pk__in=admitted_by(restriction))
    return users


def ordinary_holders(role: Role, resource_id: UUID | str) -> set[int]:
    """Returns the ids of the holders who are not superusers."""
    ids = set(_ordinary_grantees(resource_id, role=role))
    for restriction in _restrictions_on(resource_id):
        ids &= set(admitted_by(restriction).values_list("pk", flat=True))
    return ids


@prepared
def _restrictions_on(resource_id: UUID | str) -> QuerySet[Restriction]:
    return Restriction.objects.filter(resource__pk=resource_id, lifted=False)


@prepared
def _ordinary_grantees(resource_id: UUID | str, *, role: Role) -> QuerySet[User, int]:
    return granted(role, resource_id).filter(is_superuser=False).values_list("pk", flat=True)


def admitted_by(restriction: Restriction) -> QuerySet[User]:
    if restriction.source_id:
        return granted(Role.VIEWER, restriction.source_id)
    return User.objects.filter(Q(is_superuser=True) | Q(pk__in=restriction.former_viewers.all()), is_active=True)


def granted(role: Role, resource_id: UUID | str) -> QuerySet[User]:
    """Returns the active users whom a grant gives at least this role, whatever the resource's restrictions."""
    on_it = {"content_object__descendant_links__descendant": resource_id, "permission__codename__in": role.and_above}
    by_user = UserGrant.objects.filter(**on_it).values("user")
    by_group = User.objects.filter(groups__in=GroupGrant.objects.filter(**on_it).values("group")).values("pk")
    return User.objects.filter(Q(is_superuser=True) | Q(pk__in=by_user) | Q(pk__in=by_group), is_active=True)
