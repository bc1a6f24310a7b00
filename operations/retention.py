"""Data, job results and environments expire once nothing has needed them for a while. docs/backup.md has the rules."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from builds.environments.choices import packages_of
from builds.environments.models import Environment
from builds.models import UNFINISHED, Job, JobOutput, JobSpec, SparkModule, Status
from catalog import data_folder
from catalog.models import MASTER, DatasetBranch, Transaction
from common import storage
from database.filters import in_chunks
from ontology.models import Store
from operations import stored_files
from workbook.models import NodeRun


@dataclass(frozen=True)
class Cutoffs:
    """What nothing has needed since its cutoff expires. An upload may be the only copy, so it has its own cutoff."""

    computed: datetime
    uploaded: datetime


def needed() -> set[UUID]:
    """Returns the transactions that something reads now, or is going to."""
    unfinished = Job.objects.filter(status__in=UNFINISHED)
    # A job reads what its parents or its build wrote. If a later job has overtaken it, it passes on that one's result.
    written = JobOutput.objects.values_list("transaction", flat=True)
    awaited = Job.parents.through.objects.filter(from_job__status__in=UNFINISHED).values("to_job")
    first_turn = dict(unfinished.order_by().values_list("writes__dataset").annotate(Min("turn")))
    since = JobOutput.objects.filter(job__turn__gt=min(first_turn.values())) if first_turn else JobOutput.objects.none()
    later = since.values_list("dataset", "job__turn", "transaction")
    # A type that has not seen its dataset's head yet may have to look back for the last good data.
    seen = DatasetBranch.objects.filter(dataset=OuterRef("backing"), name=MASTER, head=OuterRef("checked"))
    behind = Store.objects.exclude(Exists(seen)).values("backing")
    holders = [
        DatasetBranch.objects.values_list("head", flat=True),
        written.filter(job__build__status__in=UNFINISHED),
        written.filter(job__in=awaited),
        (pk for dataset, turn, pk in later if turn > first_turn.get(dataset, turn)),
        Store.objects.values_list("source", flat=True),
        Transaction.objects.filter(dataset__in=behind).values_list("pk", flat=True),
        (UUID(pin) for pins in unfinished.values_list("pins", flat=True) for pin in pins.values()),
        storage.pinned(),
    ]
    return {pk for holder in holders for pk in holder if pk}


@transaction.atomic
def note_unused(now: datetime) -> None:
    """Starts the clock of what has been let go since the last collection, and stops that of what is needed again."""
    held = needed()
    counting = set(stored_files.unexpired().exclude(unused_since=None).values_list("pk", flat=True))
    others = set(stored_files.unexpired().filter(unused_since=None).values_list("pk", flat=True))
    for batch in in_batches(counting & held):
        batch.update(unused_since=None)
    for batch in in_batches(others - held):
        batch.update(unused_since=now)


def overdue_transactions(now: datetime, cutoffs: Cutoffs) -> set[UUID]:
    """Returns what may expire, except transactions whose files all stay anyway, such as those before an append."""
    held = needed()
    # A job may commit again the files that its dataset had when it started.
    started = dict(
        Job.objects.filter(status=Status.RUNNING).order_by("-started_at").values_list("writes__dataset", "started_at")
    )
    old: dict[UUID, set[UUID]] = defaultdict(set)
    for pk, dataset, since, job in stored_files.unexpired().values_list("pk", "dataset", "unused_since", "job_id"):
        cutoff = cutoffs.computed if job else cutoffs.uploaded
        if pk not in held and (since or now) <= min(cutoff, started.get(dataset) or cutoff):
            old[dataset].add(pk)
    return {pk for dataset, candidates in old.items() for pk in data_folder.freeing_space(dataset, candidates)}


def earliest_reader(now: datetime) -> datetime:
    """Whoever is at work on a dataset's files got their paths after this time. A download has its pin instead."""
    oldest = Job.objects.filter(status__in=UNFINISHED).aggregate(at=Min("build__created_at"))["at"]
    return min(oldest or now, now - timedelta(seconds=storage.ABANDONED_AFTER_SECONDS))


@transaction.atomic
def expire_transactions(overdue: set[UUID], now: datetime, cutoffs: Cutoffs) -> int:
    """The overdue transactions were chosen without the write lock, so some may have come back into use."""
    batches = in_batches(overdue - needed())
    computed = Q(job_id__isnull=False, unused_since__lte=cutoffs.computed)
    old = computed | Q(job_id=None, unused_since__lte=cutoffs.uploaded)
    return sum(batch.filter(old).update(expired_at=now) for batch in batches)


def overdue_jobs(cutoff: datetime, expiring: set[UUID]) -> set[UUID]:
    """A job's results stay while a node shows them, and as long as the data that it made."""
    shown = NodeRun.objects.values("job")
    # A job that was canceled while it waited for a retry has a log, and no time of its own.
    ended = Q(finished_at__lte=cutoff) | Q(finished_at=None, starts__gt=0, build__finished_at__lte=cutoff)
    old = Job.objects.filter(ended, expired_at=None).exclude(pk__in=shown)
    makers = {job for pk, job in stored_files.unexpired().values_list("pk", "job_id").iterator() if pk not in expiring}
    return set(old.values_list("pk", flat=True)) - makers


def expire_jobs(overdue: set[UUID], now: datetime) -> int:
    return sum(Job.objects.filter(pk__in=ids).update(expired_at=now) for ids in in_chunks(overdue))


def environments_in_use(cutoff: datetime) -> set[str]:
    users = [
        JobSpec.objects.all(),
        Job.objects.filter(Q(status__in=UNFINISHED) | Q(pk__in=NodeRun.objects.values("job"))),
        SparkModule.objects.filter(Q(state__in=SparkModule.LIVE) | Q(stopped_at__gt=cutoff)),
    ]
    fresh = Environment.objects.filter(Q(state=Environment.State.INSTALLING) | Q(locked_at__gt=cutoff))
    named = (rows.order_by().values_list("environment", flat=True).distinct() for rows in users)
    return set(fresh.values_list("pk", flat=True)).union(*(map(packages_of, ids) for ids in named))


def in_batches(ids: set[UUID]) -> Iterator[QuerySet[Transaction]]:
    return (Transaction.objects.filter(pk__in=chunk) for chunk in in_chunks(ids))
