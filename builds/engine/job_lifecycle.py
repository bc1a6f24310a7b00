"""The engine reads and writes a job's state with these functions. They block, so they run on the database thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from builds import hooks
from builds.environments import shared_code
from builds.jobs import queue, reuse, sessions
from builds.jobs.sessions import ModuleKey
from builds.models import UNFINISHED, Job, JobOutput, SparkModule, Status, Waiting
from builds.modules import CacheKey, Input
from builds.planning.increments import Increment, next_increment, takes_whole_batches
from builds.planning.inputs import Heads
from builds.planning.outside_reads import READ_AGAIN
from builds.planning.provenance import Provenance, Read, made_from, mark_of
from builds.planning.staleness import Result
from builds.specs import InputRef, datasets_of
from catalog import datasets, permissions
from catalog.blocking import moves_heads
from catalog.models import Dataset, Transaction
from common.errors import Forbidden, Refused
from database.prepared import first
from database.prepared import prepared as prepared_query
from live import changes
from runtime.protocol import Outcome, Plan


@dataclass(frozen=True)
class PreparedJob:
    """A prepared job has all that the engine needs to run it."""

    job: Job
    user: User
    plan: Plan
    inputs: list[Input]
    provenance: Provenance
    cache_keys: list[CacheKey]
    key: ModuleKey
    module_note: str
    # These are the version of each input by key, and the present version of each of the job's datasets.
    read: dict[str, Transaction]
    heads: list[Transaction | None]
    increment: Increment


def ready(jobs: QuerySet[Job], now: datetime | None = None) -> QuerySet[Job]:
    """Returns the jobs whose parents are done, and whose dataset or console no earlier job still needs."""
    unfinished = jobs.filter(status__in=UNFINISHED)
    own = JobOutput.objects.filter(job=OuterRef(OuterRef("pk"))).values("dataset")
    writers = unfinished.filter(
        writes__dataset__in=own, build__branch=OuterRef("build__branch"), turn__lt=OuterRef("turn")
    )
    parents = unfinished.filter(children=OuterRef("pk"))
    commands = unfinished.filter(
        private=True,
        source=OuterRef("source"),
        key=OuterRef("key"),
        build__user=OuterRef("build__user"),
        turn__lt=OuterRef("turn"),
    )
    return _startable(jobs, now or timezone.now()).exclude(Exists(parents) | Exists(writers) | Exists(commands))


def load(job_id: UUID) -> Job | None:
    return first(_if_startable(job_id, timezone.now()))


def prepare(job: Job) -> PreparedJob:
    user = _authorised(job)
    plan = job.read_plan()
    if plan.save:
        _datasets(job)
    inputs, reads = [], {}
    heads = _heads(job)
    pinned = _present_inputs(job) if plan.keeps_history and _is_overtaken(job, heads) else queue.pinned_inputs(job)
    for ref in job.read_inputs():
        head = pinned.get(ref.key)
        if ref.dataset is None:
            raise Refused(f"The input {ref.name} is not bound to a dataset.")
        if head is None:
            for absence in permissions.absences(user, [ref.dataset]).values():
                raise Refused(absence.of(f"The dataset of {ref.name}"))
            raise Refused(f"The input {ref.name} has no data on {ref.branch or job.build.branch}.")
        raw_names = tuple(head.raw_names())
        files = tuple(head.paths())
        inputs.append(Input(ref.key, str(head.pk), files, raw_names, str(ref.dataset), head.branch, bool(raw_names)))
        reads[ref.key] = Read(transaction=head.pk, content_hash=head.content_hash)
    provenance, cache_keys = Provenance(logic=job.read_logic(), reads=reads), reuse.cache_keys(job, plan, inputs, reads)
    increment = next_increment(provenance.logic, job.read_inputs(), pinned, heads, full=job.full)
    key, note = sessions.place(job, user)
    return PreparedJob(job, user, plan, inputs, provenance, cache_keys, key, note, pinned, heads, increment)


def present_result(prepared: PreparedJob) -> list[Transaction] | None:
    """Returns the heads of the job's datasets, if the job is known to give the same again."""
    heads = _heads(prepared.job)
    results = ((head, _result(prepared, head)) for head in heads if head)
    current = [head for head, result in results if not (result.changes or result.reads_outside)]
    return current if heads and current == heads else None


def _result(prepared: PreparedJob, head: Transaction) -> Result:
    hashes = {key: read.content_hash for key, read in prepared.provenance.reads.items()}
    return Result(made_from(head), prepared.provenance.logic, prepared.job.read_inputs(), hashes)


@transaction.atomic
def skip_if_up_to_date(prepared: PreparedJob) -> bool:
    job, build = prepared.job, prepared.job.build
    # In a home of release 0.1.0, a command may have run its own jobs ahead of those that were left waiting.
    found = dict(_later_successes(job.pk, build.branch, job.turn)) if job.outputs else {}
    if not found and not _always_runs(prepared):
        found = {head.dataset_id: head.pk for head in present_result(prepared) or ()}
    if found:
        queue.record_transactions(job, found.items())
        queue.finish(job, Status.SKIPPED, finished_at=None, module=None)
    return bool(found)


def _always_runs(prepared: PreparedJob) -> bool:
    """A node that keeps history takes each row once, unless a forced build asks for all rows of its inputs again."""
    job, build, inputs = prepared.job, prepared.job.build, prepared.job.read_inputs()
    if not (prepared.plan.keeps_history and inputs):
        return job.full or build.force or build.interactive
    return job.full or (build.force and takes_whole_batches(prepared.provenance.logic, inputs))


@transaction.atomic
def begin(prepared: PreparedJob, module_id: UUID | None) -> bool:
    """Marks the job as running. Returns False if the job ended while it waited."""
    job = prepared.job
    _authorised(job)
    has_begun = queue.update(
        job,
        status=Status.RUNNING,
        waiting=Waiting.TURN,
        starts=job.starts + 1,
        started_at=timezone.now(),
        module_id=module_id,
        module_note=prepared.module_note if module_id else "",
        provenance=prepared.provenance.model_dump(mode="json"),
    )
    if not has_begun:
        return False
    hooks.guard_job_start(job)
    hooks.job_started(job)
    if prepared.provenance.logic.sends:
        _supersede_last_send(job)
    job.starts += 1
    return True


def _supersede_last_send(job: Job) -> None:
    """This commits before anything is sent, since the job may then be killed, canceled or blocked."""
    for dataset in datasets_of(job.read_outputs()):
        # Each earlier send was superseded by the one after it.
        last = Transaction.objects.filter(dataset=dataset).order_by("created_at").last()
        if last and last.provenance:
            last.provenance |= {"superseded": True}
            last.save(update_fields=["provenance"])


@moves_heads
def succeed(prepared: PreparedJob, outcome: Outcome, staged: Sequence[datasets.Staged]) -> bool:
    """Commits all the datasets and the job's status together. Returns False if the job was canceled or put back."""
    job = prepared.job
    if not _if_still_wanted(job.pk):
        return False
    # A rollback or a merge has moved the position that the job started from.
    continues = outcome.incremental or any(each.base for each in staged)
    if (continues or prepared.plan.keeps_history) and _heads(job) != prepared.heads:
        queue.put_back(job)
        return False
    written = []
    for (key, dataset), head, content in zip(_datasets(job) if staged else (), prepared.heads, staged, strict=True):
        continued = mark_of(head) if head and continues else ""
        made = prepared.provenance.model_copy(update={"query_digest": outcome.query_digest, "continued": continued})
        datasets.commit(
            _users(prepared.user.pk)[0],
            dataset,
            job.build.branch,
            content,
            producer_id=job.source_id,
            producer_key=key,
            job_id=job.pk,
            note=outcome.summary,
            provenance=made.model_dump(mode="json"),
        )
        written.append((dataset.pk, content.id))
    queue.record_transactions(job, written)
    queue.finish(job, Status.SUCCEEDED, outcome)
    return True


@transaction.atomic
def keep_version(prepared: PreparedJob, outcome: Outcome, staged: datasets.Staged) -> bool:
    """Ends the job with no new version, and returns True, if the present one has the same rows and the same logic."""
    job, [head] = prepared.job, _heads(prepared.job)
    if head is None or staged.files or head.content_hash != staged.content_hash or _result(prepared, head).changes:
        return False
    if not _if_still_wanted(job.pk):
        return False
    queue.record_transactions(job, [(head.dataset_id, head.pk)])
    changes.announce(READ_AGAIN)
    queue.finish(job, Status.SUCCEEDED, outcome)
    return True


def end(job: Job, status: Status, outcome: Outcome | None = None) -> None:
    """Ends a job without a result. One that never ran keeps no times and no module."""
    ran = Job.objects.filter(pk=job.pk, started_at__isnull=False).exists()
    if ran:
        queue.finish(job, status, outcome)
    else:
        queue.finish(job, status, outcome, finished_at=None, module=None)


def confirm_cancel(job: Job) -> None:
    """Records that a job's work has stopped. If nobody canceled it, the engine is stopping and `recover` ends it."""
    if Job.objects.filter(pk=job.pk, cancel_requested=True).exists():
        end(job, Status.CANCELED)


@transaction.atomic
def recover(reason: str) -> None:
    """Ends or queues again the jobs that an earlier engine had under way, and marks its modules as stopped."""
    touched = Job.objects.filter(status__in=UNFINISHED).exclude(
        status=Status.QUEUED, module=None, build__status=Status.QUEUED
    )
    interrupted = Job.objects.filter(build__in=touched.values("build"), status__in=UNFINISHED)
    for job in interrupted.select_related("build").defer("plan"):
        if job.cancel_requested:
            end(job, Status.CANCELED)
        elif job.build.interactive:
            end(job, Status.FAILED, queue.failure(reason))
        else:
            queue.put_back(job)
    live = SparkModule.objects.filter(state__in=SparkModule.LIVE)
    live.update(state=SparkModule.State.STOPPED, end_reason=reason, stopped_at=timezone.now())


def _startable(jobs: QuerySet[Job], now: datetime) -> QuerySet[Job]:
    return jobs.filter(Q(retry_at=None) | Q(retry_at__lte=now), status=Status.QUEUED)


@prepared_query
def _if_startable(job_id: UUID, now: datetime) -> QuerySet[Job]:
    return _startable(Job.objects.filter(pk=job_id), now).select_related("build__user", "source")


@prepared_query
def _if_still_wanted(job_id: UUID) -> QuerySet[Job, UUID]:
    return Job.objects.filter(pk=job_id, status=Status.RUNNING, cancel_requested=False).values_list("pk", flat=True)


@prepared_query
def _later_successes(job_id: UUID, branch: str, turn: int) -> QuerySet[JobOutput, tuple[Any, Any]]:
    own = JobOutput.objects.filter(job=job_id).values("dataset")
    later = JobOutput.objects.filter(dataset__in=own, job__turn__gt=turn, job__status=Status.SUCCEEDED)
    return later.filter(job__build__branch=branch).order_by("job__turn").values_list("dataset", "transaction")


def _heads(job: Job) -> list[Transaction | None]:
    refs = [InputRef(key=each.key, name=each.name, dataset=each.dataset, own=True) for each in job.read_outputs()]
    return list(map(Heads(refs, job.build.branch, job.build.fallbacks).of, refs))


def _is_overtaken(job: Job, heads: list[Transaction | None]) -> bool:
    """Another job has since written the branch that this one falls back on. No older batch may follow that."""
    return any(head and head.branch != job.build.branch and head.created_at > job.created_at for head in heads)


def _present_inputs(job: Job) -> dict[str, Transaction]:
    refs = job.read_inputs()
    return Heads(refs, job.build.branch, job.build.fallbacks).by_key(refs)


def _datasets(job: Job) -> list[tuple[str, Dataset]]:
    """Returns each output's key and dataset."""
    outputs, existing = job.read_outputs(), {each.dataset_id: each.dataset for each in _outputs(job.pk)}
    if not outputs or len(existing) < len(outputs):
        raise Refused("The dataset of one of its outputs was deleted." if existing else "Its dataset was deleted.")
    return [(each.key, existing[each.dataset]) for each in outputs if each.dataset]


@prepared_query
def _outputs(job_id: UUID) -> QuerySet[JobOutput]:
    return JobOutput.objects.filter(job=job_id).select_related("dataset")


@prepared_query
def _users(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)


def _authorised(job: Job) -> User:
    user = first(_users(job.build.user_id or 0))
    if user is None or not user.is_active:
        raise Forbidden("The user who started it is no longer active.")
    queue.check_rights(user, [job.source_id], job.read_inputs(), job.read_outputs())
    shared_code.require_usable(user, [job.environment])
    return user
