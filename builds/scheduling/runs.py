"""These functions record each run of a schedule, from its build's start to its outcome."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from builds import hooks
from builds.jobs import queue
from builds.models import Build, Schedule, ScheduleRun
from builds.planning import batch
from builds.scheduling import notices, refusals, watching, wording
from builds.scheduling.triggers import Trigger
from catalog.models import Resource
from common.errors import Refused
from database.prepared import first, prepared

Status = ScheduleRun.Status
KEPT_RUNS = 1000
# A plan's reasons for leaving something out map to a run's words. Every reader sees those, so they name no dataset.
LEFT_OUT = {
    queue.NEEDS_CONNECTION: "Syncs and exports whose connection {user} may not use were left out",
    queue.ONLY_MASTER_SENDS: "Exports were left out, since only a build of master sends anything",
}
NOT_BUILDABLE = "Ancestors that {user} may not build were left out, though they may be out of date"


def start(
    schedule: Schedule, trigger: Trigger, cause: str, chain: list[str], *, again: bool = False, in_reach: bool = True
) -> None:
    """Starts a run, or with `again` retries a refused one. Unless `in_reach`, it only records why it can't run."""
    try:
        with transaction.atomic():
            user = refusals.require_runnable(schedule, trigger)
            if not in_reach:
                raise refusals.out_of_reach(schedule)
            build, note = _build(schedule, user)
    except Refused as refusal:
        refuse(schedule, cause, *refusals.explain(schedule, refusal), chain=chain, again=again)
    else:
        record(schedule, Status.RUNNING if build else Status.SKIPPED, cause, note, chain=list(chain), build=build)


def refuse(
    schedule: Schedule, cause: str, message: str, detail: str = "", *, chain: Sequence[str] = (), again: bool
) -> None:
    """Records a refused run. Another try adds to the history only if the reason is new."""
    last = schedule.last_refusal()
    if not (again and last and (last.message, last.detail) == (message, detail)):
        record(schedule, Status.REFUSED, cause, message, detail=detail, chain=list(chain))


def record(schedule: Schedule, status: Status, cause: str, message: str, **fields: Any) -> None:
    now = timezone.now()
    run = schedule.runs.create(
        status=status,
        cause=cause,
        message=message,
        user=schedule.saved_by,
        started_at=now,
        finished_at=None if status == Status.RUNNING else now,
        **fields,
    )
    for oldest in schedule.runs.order_by("-pk")[KEPT_RUNS : KEPT_RUNS + 1]:
        schedule.runs.filter(pk__lte=oldest.pk).exclude(status=Status.RUNNING).delete()
    if status not in (Status.RUNNING, Status.IGNORED):
        _announce(run)


@prepared
def _running_with(build_id: int) -> QuerySet[ScheduleRun]:
    return ScheduleRun.objects.filter(build=build_id, status=Status.RUNNING).select_related("schedule")


def build_finished(build: Build) -> None:
    run = first(_running_with(build.pk))
    if run is None:
        return
    counts = dict(build.jobs.order_by().values_list("status").annotate(Count("pk")))
    run.status = Status.SKIPPED if counts.keys() == {"skipped"} else build.status
    run.message = f"{wording.outcome(counts)} {run.message}".strip()
    run.finished_at = build.finished_at
    run.save(update_fields=["status", "message", "finished_at"])
    _announce(run)


def _build(schedule: Schedule, user: User) -> tuple[Build | None, str]:
    request = watching.request_of(schedule)
    entries = batch.preview(user, request)
    left_out = Counter(LEFT_OUT.get(entry.reason, NOT_BUILDABLE) for entry in entries if entry.status == "blocked")
    notes = [f"{words.format(user=user.username)}: {count}." for words, count in sorted(left_out.items())]
    if unmade := set(schedule.target_ids()) - {entry.dataset for entry in entries}:
        notes.append(f"No saved node or sync makes {wording.some(Resource.objects.filter(pk__in=unmade))} any more.")
    planned = any(entry.status == "planned" for entry in entries)
    return batch.submit(user, request, entries) if planned else None, " ".join(notes)


def _announce(run: ScheduleRun) -> None:
    # The schedule may have been triggered meanwhile, and other schedules may follow it.
    waiting = Q(pk=run.schedule_id) | Q(follows=run.schedule_id, paused=False)
    Schedule.objects.filter(waiting).update(look_at=timezone.now())
    notices.tell_of_change(run)
    hooks.schedule_run_finished(run)
