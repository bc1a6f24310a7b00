"""A digest gives a group's state in one message. It is sent on the group's schedule, and when a snooze ends."""

from datetime import datetime

from django.db import transaction
from django.db.models import Min, Q
from django.utils import timezone

from builds.scheduling import cron
from common.alarms import earliest
from health import alerts, checks
from health.measurements import count_of
from health.models import BAD, CheckGroup, Health, Watch
from notifications import notify

LISTED = 30


def next_digest(group: CheckGroup) -> datetime | None:
    if not group.digest_cron:
        return None
    return next(cron.times_after(group.digest_cron, group.digest_zone, timezone.now()), None)


def send_due() -> datetime | None:
    now = timezone.now()
    due = CheckGroup.objects.filter(Q(digest_at__lte=now) | Q(snoozed_until__lte=now))
    for pk in list(due.values_list("pk", flat=True)):
        with transaction.atomic():
            if group := due.filter(pk=pk).first():
                _send(group, now)
    return earliest(*CheckGroup.objects.aggregate(Min("digest_at"), Min("snoozed_until")).values())


def _send(group: CheckGroup, now: datetime) -> None:
    """Watchers got no alerts during a snooze, so at its end they hear what is still failing."""
    woke = group.snoozed_until is not None and group.snoozed_until <= now
    if woke:
        group.snoozed_until, group.snooze_reason = None, ""
    scheduled = group.digest_at is not None and group.digest_at <= now
    if scheduled:
        group.digest_at = next_digest(group)
    group.save()
    if group.snoozed_until:
        return
    for watch in group.resource.watches.select_related("user"):
        if scheduled and watch.digest != Watch.Digest.NEVER:
            _summarise(group, watch, even_if_healthy=watch.digest == Watch.Digest.ALWAYS)
        elif woke and (least := alerts.THRESHOLDS.get(watch.alerts)) and group.checks.filter(alarm__gte=least).exists():
            _summarise(group, watch, even_if_healthy=False)


def _summarise(group: CheckGroup, watch: Watch, *, even_if_healthy: bool) -> None:
    seen = list(checks.visible(watch.user).filter(groups=group).exclude(status=Health.PAUSED).select_related("latest"))
    failing = [check for check in seen if check.status in BAD]
    if not failing and not even_if_healthy:
        return
    lines = [
        f"{alerts.describe(check)}. {alerts.for_any_viewer(check, check.latest.message if check.latest else '')}"
        for check in failing[:LISTED]
    ]
    more = [f"And {len(failing) - LISTED} more."] if len(failing) > LISTED else []
    notify(
        [watch.user],
        title=f"{group}: {len(failing) or 'none'} of {count_of(len(seen), 'check')} failing",
        body="\n".join([*lines, *more]),
        url=f"/health/groups/{group.pk}",
        about=[group.pk, *(check.dataset_branch.dataset_id for check in failing[:LISTED])],
    )
