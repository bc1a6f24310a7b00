"""Activity checks measure what has happened to a dataset's branch: its jobs, builds, schedules and writes.

Each function gives the present measurement, or None if there is nothing to measure, and earlier values, newest first.
Messages hold no error text and no names, since those follow other permissions than the dataset's.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice, pairwise, takewhile
from uuid import UUID

from django.db.models import Q, QuerySet

from builds.models import UNFINISHED, Job, Status
from builds.scheduling.models import Schedule, ScheduleRun
from catalog.models import Transaction
from health.measurements import Measurement, duration, moment
from health.models import Check

HISTORY = 51
GOOD = (Status.SUCCEEDED, Status.SKIPPED)

Observed = tuple[Measurement | None, list[float]]


@dataclass(frozen=True)
class Write:
    id: UUID
    previous: UUID | None
    at: datetime
    content_hash: str
    row_count: int | None


def writes(check: Check) -> Iterator[Write]:
    """Yields what the branch holds and has held, newest first, without what was rolled back."""
    rows = Transaction.objects.filter(dataset=check.dataset_branch.dataset_id).order_by("-created_at")
    wanted = check.head and check.head.pk
    seen: dict[UUID, Write] = {}
    # The rows are read in pages, since an open cursor would pin SQLite's snapshot.
    offset, size = 0, 2 * HISTORY
    while wanted and (
        page := rows.values_list("pk", "previous", "created_at", "content_hash", "row_count")[offset:][:size]
    ):
        seen |= {row[0]: Write(*row) for row in page}
        offset, size = offset + size, 2 * size
        while wanted in seen:
            yield seen[wanted]
            wanted = seen[wanted].previous


def job_status(check: Check) -> Observed:
    ended = _jobs(check).filter(status__in=[*GOOD, Status.FAILED]).values_list("status", flat=True)
    return _streak("job", [status == Status.FAILED for status in ended[:HISTORY]]), []


def build_status(check: Check) -> Observed:
    """Unlike the job's status, the build's also fails when something upstream kept the job from running."""
    jobs = _jobs(check).filter(build__interactive=False).exclude(build__status__in=UNFINISHED)
    ended = jobs.filter(Q(status__in=GOOD) | Q(build__status=Status.FAILED)).values_list("status", flat=True)
    return _streak("build", [status not in GOOD for status in ended[:HISTORY]]), []


def schedule_status(check: Check) -> Observed:
    streaks = []
    for schedule in Schedule.objects.filter(targets=check.dataset_branch.dataset_id, branch=check.dataset_branch.name):
        runs = schedule.runs.filter(status__in=[*ScheduleRun.GOOD, *ScheduleRun.BAD]).order_by("-pk")
        recent = list(runs.values_list("pk", "status")[:HISTORY])
        measurement = _streak("scheduled run", [status in ScheduleRun.BAD for _, status in recent])
        streaks.append(replace(measurement, run=recent[0][0]) if measurement and measurement.failed else measurement)
    return max(filter(None, streaks), key=lambda measurement: measurement.value or 0, default=None), []


def job_seconds(check: Check) -> list[float]:
    times = _jobs(check).filter(status=Status.SUCCEEDED).values_list("started_at", "finished_at")[:HISTORY]
    return [(end - start).total_seconds() for start, end in times if start and end]


def build_duration(check: Check) -> Observed:
    seconds = job_seconds(check)
    return Measurement(f"The last job took {duration(seconds[0])}.", seconds[0]) if seconds else None, seconds[1:]


def running_job(check: Check) -> Observed:
    start = _jobs(check).filter(status=Status.RUNNING).values_list("started_at", flat=True).first()
    return Measurement(f"A job has been running since {moment(start)}.", since=start) if start else None, job_seconds(
        check
    )


def time_since_updated(check: Check) -> Observed:
    updates = _changes(writes(check)) if check.rule.ignore_empty else writes(check)
    times = [write.at for write in islice(updates, HISTORY)]
    if not times:
        return Measurement("It has never been updated.", since=check.created_at), []
    gaps = [(later - earlier).total_seconds() for later, earlier in pairwise(times)]
    return Measurement(f"It was last updated at {moment(times[0])}.", since=times[0]), gaps


def _changes(chain: Iterator[Write]) -> Iterable[Write]:
    write = next(chain, None)
    while write:
        before = next(chain, None)
        if write.row_count != 0 and (before is None or before.content_hash != write.content_hash):
            yield write
        write = before


def _jobs(check: Check) -> QuerySet[Job]:
    checked = check.dataset_branch
    return Job.objects.filter(writes__dataset=checked.dataset_id, build__branch=checked.name).order_by("-turn")


def _streak(noun: str, failures: list[bool]) -> Measurement | None:
    """The measured value is how many of the latest have failed in a row."""
    if not failures:
        return None
    count = len(list(takewhile(bool, failures)))
    if count > 1:
        return Measurement(f"The last {count} {noun}s failed.", count, failed=True)
    return Measurement(f"The last {noun} {'failed' if count else 'succeeded'}.", count, failed=bool(count))
