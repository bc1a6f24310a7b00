"""A restriction keeps a file to the viewers of the datasets whose rows it holds. `permissions.allowed` applies it."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from catalog import permissions, resources
from catalog.models import Resource, Restriction
from catalog.permissions import Role
from common.errors import Forbidden, NotFound


@dataclass(frozen=True)
class RestrictionInfo:
    id: int
    # This names the dataset whose viewers are admitted. It is None if that was deleted, or the user can't view it.
    source: str | None
    deleted: bool
    lifted: bool
    can_change: bool


def restrict(resource_id: UUID, source_id: UUID) -> None:
    """Keeps the resource to those who can view the source. The caller checks the user's rights."""
    _pass_on(Restriction.objects.get_or_create(resource_id=resource_id, source_id=source_id)[0])
    for inherited in Restriction.objects.filter(resource=source_id, lifted=False):
        _pass_on(_copy(inherited, resource_id))


def drop_idle(resource_id: UUID) -> None:
    """Ends the restrictions that keep nobody out, when their sources are about to be replaced."""
    with_role = permissions.granted(Role.VIEWER, resource_id)
    for restriction in Restriction.objects.filter(resource=resource_id):
        if not with_role.exclude(pk__in=permissions.admitted_by(restriction)).exists():
            restriction.delete()


def outlive(doomed: QuerySet[Resource]) -> None:
    """Deleting a source must let nobody in, so its restrictions remember who could view it."""
    for restriction in Restriction.objects.filter(source__in=doomed).exclude(resource__in=doomed):
        restriction.former_viewers.set(permissions.admitted_by(restriction).filter(is_superuser=False))


def restrictions_on(user: User, resource_id: UUID) -> list[RestrictionInfo]:
    found = list(
        permissions.require(user, Role.VIEWER, resource_id).restrictions.select_related("source").order_by("pk")
    )
    roles = permissions.roles_on(user, [resource_id, *(row.source_id for row in found if row.source_id)])
    return [
        RestrictionInfo(
            id=row.pk,
            source=str(row.source) if row.source_id in roles else None,
            deleted=row.source_id is None,
            lifted=row.lifted,
            can_change=all(roles.get(pk) is Role.OWNER for pk in (resource_id, row.source_id) if pk),
        )
        for row in found
    ]


@transaction.atomic
def lift(user: User, resource_id: UUID, restriction_id: int, *, lifted: bool) -> None:
    """Lifting a restriction shares the source's rows, so the user must own both the resource and the source."""
    resource = permissions.require(user, Role.OWNER, resource_id)
    info = next((info for info in restrictions_on(user, resource_id) if info.id == restriction_id), None)
    if info is None:
        raise NotFound(f"{resource} has no such restriction.")
    if not info.can_change:
        raise Forbidden(f"This needs the owner role on the dataset whose rows {resource} holds.")
    restriction = resource.restrictions.get(pk=restriction_id)
    restriction.lifted = lifted
    restriction.save(update_fields=["lifted"])
    if not lifted:
        _pass_on(restriction)
    change = "no longer" if lifted else "again"
    resources.audit(user, "share", resource, f"{change} only for viewers of {info.source or 'a deleted dataset'}")


def _pass_on(restriction: Restriction) -> None:
    """Each file has a row for every source above it, however far, so that one query finds who may view it."""
    for below in Restriction.objects.filter(source=restriction.resource_id, lifted=False):
        _copy(restriction, below.resource_id)


def _copy(restriction: Restriction, resource_id: UUID) -> Restriction:
    if restriction.source_id:
        return Restriction.objects.get_or_create(resource_id=resource_id, source_id=restriction.source_id)[0]
    copy = Restriction.objects.create(resource_id=resource_id)
    copy.former_viewers.set(restriction.former_viewers.all())
    return copy
