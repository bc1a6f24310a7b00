"""Rights on a schedule follow its targets: to see it you must view them all, and to change it, edit them all."""

from collections.abc import Collection
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

from builds.models import Schedule
from builds.scheduling.triggers import Trigger
from catalog import permissions
from catalog.models import Resource
from catalog.permissions import Role
from common.errors import Forbidden, NotFound
from database.filters import among


def visible(user: User, role: Role = Role.VIEWER) -> QuerySet[Schedule]:
    # A target in the trash still counts, or nobody could mend the schedule.
    allowed = permissions.allowed(user, role, with_trash=True).filter(pk=OuterRef("dataset"))
    barred = Schedule.targets.through.objects.filter(~Exists(allowed), schedule=OuterRef("pk"))
    return Schedule.objects.exclude(Exists(barred))


def require(user: User, schedule_id: UUID, role: Role = Role.VIEWER) -> Schedule:
    schedule = visible(user).filter(pk=schedule_id).first()
    if schedule is None:
        raise NotFound("There is no such schedule, or you can't view it.")
    if not visible(user, role).filter(pk=schedule_id).exists():
        raise Forbidden(f"This needs the {role} role on every target of {schedule}.")
    return schedule


def require_watchable(user: User, trigger: Trigger) -> None:
    """Requires the right to view what a trigger watches, since a firing reveals a change. Deleted things pass."""
    datasets = Resource.objects.filter(pk__in=trigger.datasets)
    if datasets.exclude(pk__in=permissions.allowed(user, with_trash=True)).exists():
        raise NotFound("A trigger names a dataset that you can't view.")
    if Schedule.objects.filter(pk__in=trigger.schedules).exclude(pk__in=visible(user)).exists():
        raise NotFound("A trigger names a schedule that you can't view.")


def names(user: User, datasets: Collection[UUID], schedules: Collection[UUID]) -> dict[UUID, str]:
    """Returns the names of those that the user can view, and a stand-in for each deleted dataset."""
    existing = Resource.objects.filter(among("pk", datasets)).values_list("pk", flat=True)
    gone = dict.fromkeys(set(datasets) - set(existing), "a deleted dataset")
    viewable = permissions.allowed(user, with_trash=True).filter(among("pk", datasets), kind=Resource.DATASET)
    followed = visible(user).filter(pk__in=schedules)
    return gone | dict(viewable.values_list("pk", "name")) | dict(followed.values_list("pk", "name"))
