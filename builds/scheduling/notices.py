"""Users hear once when a schedule gets into trouble, again if the trouble changes, and once when it recovers."""

from django.contrib.auth.models import User

from builds.models import Job, Schedule, ScheduleRun, Status
from builds.scheduling import access, reporting, wording
from builds.specs import digest
from catalog import permissions
from catalog.models import Resource
from catalog.permissions import Role
from notifications import notify

HEADLINES: dict[str, str] = {ScheduleRun.Status.FAILED: "failed", ScheduleRun.Status.REFUSED: "can't run"}
BARRED = "You can no longer view all of its targets, and it runs with your rights."


def tell_of_change(run: ScheduleRun) -> None:
    schedule = run.schedule
    if run.status not in (*ScheduleRun.GOOD, *ScheduleRun.BAD):
        return
    trouble = _trouble(run)
    if not Schedule.objects.filter(pk=schedule.pk).exclude(trouble=trouble).update(trouble=trouble):
        return
    users = _responsible(schedule) | set(schedule.told.all())
    schedule.told.set(users if trouble else [])
    for user in users:
        _tell(user, run)


def _trouble(run: ScheduleRun) -> str:
    """Returns a digest that stays the same while the same jobs fail, or runs are refused for the same reason."""
    if run.status in ScheduleRun.GOOD:
        return ""
    if run.status == ScheduleRun.Status.REFUSED:
        return digest(run.user_id, run.message, run.detail)
    failed = Job.objects.filter(build=run.build_id, status=Status.FAILED).values_list("writes__dataset", flat=True)
    return digest(run.user_id, sorted(map(str, failed)))


def _responsible(schedule: Schedule) -> set[User]:
    """Returns the schedule's owner. If they can no longer mend it, adds the owners of its targets who can."""

    def can_mend(user: User) -> bool:
        return access.visible(user, Role.EDITOR).filter(pk=schedule.pk).exists()

    owner = schedule.saved_by
    if owner and can_mend(owner):
        return {owner}
    first = sorted(schedule.target_ids())[:1]
    heirs = {user for target in first for user in permissions.holders(Role.OWNER, target) if can_mend(user)}
    return heirs | ({owner} if owner else set())


def _tell(user: User, run: ScheduleRun) -> None:
    schedule = run.schedule
    title = f"The schedule “{schedule}” {HEADLINES.get(run.status, 'has recovered')}"
    if not access.visible(user).filter(pk=schedule.pk).exists():
        if user == schedule.saved_by:
            notify([user], title=title, body=BARRED, about=[])
        return
    account = reporting.account(user, run, with_errors=False)
    targets = Resource.objects.filter(pk__in=schedule.target_ids())
    notify(
        [user],
        title=title,
        body=f"It builds {wording.some(targets)} on {schedule.branch}.\n{account.text or 'Everything is up to date.'}",
        url=f"/builds/{run.build_id}" if run.build_id else f"/schedules/{schedule.pk}",
        # A message about what is in the trash is hidden, and that may be the very news.
        about=permissions.allowed_among(user, [*schedule.target_ids(), *account.datasets]),
    )
