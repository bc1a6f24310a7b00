"""Watchers hear of a check once when it starts to fail, and once when it recovers."""

from collections import defaultdict
from urllib.parse import urlencode
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from builds.scheduling.reporting import Account, account_by_name
from catalog import permissions
from catalog.models import MASTER
from catalog.permissions import Role
from health.models import BAD, Alarm, Check, Health, Watch
from health.verdicts import Verdict
from notifications import notify
from notifications.models import Webhook

THRESHOLDS: dict[str, Alarm] = {Watch.Alerts.ALL: Alarm.MODERATE, Watch.Alerts.CRITICAL: Alarm.CRITICAL}
HEADLINES: dict[str, str] = {
    Health.BLOCKED: "Blocked a bad batch",
    Health.FAILING: "Failing",
    Health.ERROR: "Failing",
    Health.PASSING: "Recovered",
}
CLEARED = "The blocked batch was never written, and nothing has been since. The data from before it passes."


@transaction.atomic
def watch(user: User, resource_id: UUID, alerts: str = Watch.Alerts.ALL, digest: str = Watch.Digest.NEVER) -> None:
    resource = permissions.require(user, Role.VIEWER, resource_id, "dataset", "check_group")
    Watch.objects.update_or_create(user=user, resource=resource, defaults={"alerts": alerts, "digest": digest})


def watch_of(user: User, resource_id: UUID) -> Watch:
    permissions.require(user, Role.VIEWER, resource_id, "dataset", "check_group")
    return Watch.objects.filter(user=user, resource=resource_id).first() or Watch(alerts=Watch.Alerts.NOTHING)


def tell_of_change(check: Check, verdict: Verdict) -> int:
    """Returns the check's alarm from now on."""
    before, alarm = check.alarm, _alarm(check, verdict)
    if alarm == before:
        return alarm
    # The watchers who are told are those whose threshold was crossed, upwards or downwards.
    crossed = range(min(before, alarm) + 1, max(before, alarm) + 1)
    headline, message = HEADLINES[check.status], for_any_viewer(check, verdict.message)
    if check.batch_owed and not alarm:
        headline, message = "Cleared by hand", CLEARED
    headline += " (critical)" if alarm == Alarm.CRITICAL else ""
    users = [user for user, threshold in _watchers(check).items() if threshold in crossed]
    hooks = list(Webhook.objects.select_related("user")) if Alarm.MODERATE in crossed else []
    run = check.latest.run if check.latest else None
    audiences: dict[Account, set[User]] = defaultdict(set)
    for user in {*users, *(hook.user for hook in hooks)}:
        audiences[account_by_name(user, run, with_errors=False) if run else Account()].add(user)
    for account, audience in audiences.items():
        parts = [message, account.text, check.read().notes if alarm else ""]
        notify(
            audience.intersection(users),
            title=f"{headline}: {describe(check)}",
            body="\n\n".join(filter(None, parts)),
            url=f"/datasets/{check.dataset_branch.dataset_id}?"
            + urlencode({"tab": "health", "branch": check.dataset_branch.name, "check": check.pk}),
            about=[check.dataset_branch.dataset_id, *account.datasets],
            webhooks=[hook for hook in hooks if hook.user in audience],
        )
    return alarm


def describe(check: Check) -> str:
    return f"{check} on {check.dataset_branch.dataset}" + (
        "" if check.dataset_branch.name == MASTER else f" ({check.dataset_branch.name})"
    )


def for_any_viewer(check: Check, message: str) -> str:
    return (
        "The Health tab has the details for those who can view both datasets." if check.rule.other_dataset else message
    )


def _alarm(check: Check, verdict: Verdict) -> int:
    if check.status not in BAD:
        return Alarm.NONE if check.status == Health.PASSING else check.alarm
    repeats = check.rule.escalate_after
    critical = check.read().critical or (repeats is not None and (verdict.value or 0) >= repeats)
    return max(check.alarm, Alarm.CRITICAL if critical else Alarm.MODERATE)


def _watchers(check: Check) -> dict[User, Alarm]:
    """A group that is snoozed silences its watchers, also those who watch the dataset too."""
    watches = Watch.objects.filter(
        Q(resource=check.dataset_branch.dataset_id) | Q(resource__in=check.groups.values("pk")), alerts__in=THRESHOLDS
    )
    snoozed = set(check.groups.filter(snoozed_until__gt=timezone.now()).values_list("pk", flat=True))
    valid = [one for one in watches.select_related("user") if permissions.may(one.user, Role.VIEWER, one.resource_id)]
    silenced = {one.user for one in valid if one.resource_id in snoozed}
    keenest_last = sorted(valid, key=lambda one: -THRESHOLDS[one.alerts])
    return {one.user: THRESHOLDS[one.alerts] for one in keenest_last if one.user not in silenced}
