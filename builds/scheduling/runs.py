"""One run of a schedule, from its build's start to its outcome."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from builds import batch, signals
from builds.models import Build, Schedule, ScheduleRun
from builds.scheduling import access, watching, wording
from builds.scheduling.triggers import Trigger
from catalog.errors import Forbidden, NotFound, Refused

Status = ScheduleRun.Status
KEPT_RUNS = 1000


def start(schedule: Schedule, trigger: Trigger, cause: str, chain: list[str]) -> None:
    try:
        with transaction.atomic():
            build, note = _build(schedule, trigger)
    except Refused as refusal:
        record(schedule, Status.REFUSED, cause, _explain(schedule, refusal), chain)
    else:
        record(schedule, Status.RUNNING if build else Status.SKIPPED, cause, note, chain, build)


def record(
    schedule: Schedule, status: Status, cause: str, message: str, chain: Sequence[str] = (), build: Build | None = None
) -> None:
    now = timezone.now()
    run = schedule.runs.create(
        status=status,
        cause=cause,
        message=message,
        chain=list(chain),
        build=build,
        started_at=now,
        finished_at=None if build else now,
    )
    for oldest in schedule.runs.order_by("-pk")[KEPT_RUNS : KEPT_RUNS + 1]:
        schedule.runs.filter(pk__lte=oldest.pk).exclude(status=Status.RUNNING).delete()
    if status not in (Status.RUNNING, Status.IGNORED):
        _announce(run)


def build_finished(build: Build, **_: Any) -> None:
    run = ScheduleRun.objects.filter(build=build, status=Status.RUNNING).select_related("schedule").first()
    if run is None:
        return
    counts = dict(build.jobs.order_by().values_list("status").annotate(Count("pk")))
    run.status = Status.SKIPPED if counts.keys() == {"skipped"} else build.status
    run.message = f"{wording.outcome(counts)} {run.message}".strip()
    run.finished_at = build.finished_at
    run.save(update_fields=["status", "message", "finished_at"])
    _announce(run)


def _build(schedule: Schedule, trigger: Trigger) -> tuple[Build | None, str]:
    user = schedule.saved_by
    if user is None or not user.is_active:
        raise Forbidden("That user is no longer active.")
    access.require_watchable(user, trigger)
    request = watching.request_of(schedule)
    entries = batch.preview(user, request)
    blocked = sum(entry.status == "blocked" for entry in entries)
    note = f"Out-of-date ancestors that {user.username} may not build were left out: {blocked}." if blocked else ""
    if not any(entry.status == "planned" for entry in entries):
        return None, note
    return batch.submit(user, request, entries), note


def _explain(schedule: Schedule, refusal: Refused) -> str:
    """A refusal is worded for the user who builds, and can name what the schedule's other readers can't view."""
    who = schedule.saved_by.username if schedule.saved_by else "a deleted user"
    mend = f"It runs with the rights of {who}, who last saved it. Save it to run it with yours."
    if isinstance(refusal, batch.Circular):
        return "Some of its datasets are built from each other, so none can come first. Edit it to see which."
    if isinstance(refusal, NotFound):
        return f"A target or a trigger's dataset or schedule is in the trash, or can no longer be viewed. {mend}"
    if isinstance(refusal, Forbidden):
        return f"The build is not allowed: a right is missing, the user is inactive or a branch is protected. {mend}"
    return str(refusal)


def _announce(run: ScheduleRun) -> None:
    # It may have been triggered meanwhile, and others may follow it.
    waiting = Q(pk=run.schedule_id) | Q(follows=run.schedule_id, paused=False)
    Schedule.objects.filter(waiting).update(look_at=timezone.now())
    signals.schedule_run_finished.send(ScheduleRun, run=run)
