"""A check group is a file in a folder, which is shared, renamed and trashed like any other."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from builds.scheduling import cron
from catalog import permissions, resources
from catalog.permissions import Role
from common.errors import NotFound
from health import alerts, checks, digests
from health.models import CheckGroup, Watch


def visible(user: User) -> QuerySet[CheckGroup]:
    groups = CheckGroup.objects.filter(resource__in=permissions.allowed(user))
    return groups.select_related("resource").order_by("resource__name")


def open_group(user: User, group_id: UUID, role: Role = Role.VIEWER) -> CheckGroup:
    return permissions.require(user, role, group_id, CheckGroup.KIND).check_group


@transaction.atomic
def create_group(
    user: User, name: str, folder_id: UUID, *, description: str = "", digest_cron: str = "", digest_zone: str = "UTC"
) -> CheckGroup:
    """Whoever creates a group watches it."""
    group = CheckGroup.objects.create(resource=resources.create(user, CheckGroup.KIND, name, folder_id))
    alerts.watch(user, group.pk, Watch.Alerts.ALL, Watch.Digest.FAILING)
    return edit_group(user, group.pk, description=description, digest_cron=digest_cron, digest_zone=digest_zone)


@transaction.atomic
def edit_group(user: User, group_id: UUID, *, description: str, digest_cron: str, digest_zone: str) -> CheckGroup:
    group = open_group(user, group_id, Role.EDITOR)
    if digest_cron:
        cron.check(digest_cron, digest_zone, timezone.now())
    group.description, group.digest_cron, group.digest_zone = description, digest_cron, digest_zone
    group.digest_at = digests.next_digest(group)
    group.save()
    return group


@transaction.atomic
def change_members(user: User, group_id: UUID, *, add: Collection[int] = (), remove: Collection[int] = ()) -> None:
    group = open_group(user, group_id, Role.EDITOR)
    named = {*add, *remove}
    if checks.visible(user).filter(pk__in=named).count() != len(named):
        raise NotFound("There is no such check, or you can't view it.")
    group.checks.add(*add)
    group.checks.remove(*remove)


@transaction.atomic
def snooze(user: User, group_id: UUID, period: timedelta, reason: str) -> None:
    """A period of zero ends the snooze. Checks go on running, and blocking."""
    group = open_group(user, group_id, Role.EDITOR)
    if period or group.snoozed_until:
        group.snoozed_until, group.snooze_reason = timezone.now() + period, f"{user.username}: {reason}".rstrip(": ")
        group.save()


def watchers(group: CheckGroup) -> list[str]:
    watches = group.resource.watches.filter(user__in=permissions.holders(Role.VIEWER, group.pk))
    keen = watches.exclude(alerts=Watch.Alerts.NOTHING, digest=Watch.Digest.NEVER)
    return sorted(keen.values_list("user__username", flat=True))
