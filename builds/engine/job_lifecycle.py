"""The engine reads and writes a job's state with these functions. They block, so they run on the database thread."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from builds import hooks
from builds.jobs import queue, reuse, sessions
from builds.jobs.sessions import ModuleKey
from builds.models import UNFINISHED, Job, SparkModule, Status, Waiting
from builds.modules import CacheKey, Input
from builds.planning.inputs import Heads
from builds.planning.provenance import Provenance, Read, made_from
from builds.planning.staleness import Result
from builds.specs import InputRef
from catalog import datasets, permissions
from catalog.blocking import moves_heads
from catalog.models import Transaction
from common.errors import Forbidden, Refused
from database.prepared import first
from database.prepared import prepared as prepared_query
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


def ready(jobs: QuerySet[Job], now: datetime | None = None) -> QuerySet[Job]:
    """Returns the jobs whose parents are done, and whose dataset or console no earlier job still needs."""
    unfinished = jobs.filter(status__in=UNFINISHED)
    writers = unfinished.filter(
        output=OuterRef("output"), build__branch=OuterRef("build__branch"), turn__lt=OuterRef("turn")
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
    if plan.save and job.output_id is None:
        raise Refused("Its dataset was deleted.")
    inputs, reads = [], {}
    pinned = queue.pinned_inputs(job)
    for ref in job.read_inputs():
        head = pinned.get(ref.key)
        if ref.dataset is None:
            raise Refused(f"The input {ref.name} is not bound to a dataset.")
        if head is None:
            for absence in permissions.absences(user, [ref.dataset]).values():
                raise Refused(absence.of(f"The dataset of {ref.name}"))
            raise Refused(f"The input {ref.name} has no data on {ref.branch or job.build.branch}.")
        raw_names = tuple(file["name"] for file in head.files) if head.columns is None else ()
        inputs.append(Input(ref.key, str(head.pk), tuple(head.paths()), raw_names, str(ref.dataset), head.branch))
        reads[ref.key] = Read(transaction=head.pk, content_hash=head.content_hash)
    provenance, cache_keys = Provenance(logic=job.read_logic(), reads=reads), reuse.cache_keys(job, plan, inputs, reads)
    return PreparedJob(job, user, plan, inputs, provenance, cache_keys, *sessions.place(job, user))


def present_result(prepared: PreparedJob) -> tuple[Transaction | None, bool]:
    """Returns the head of the job's dataset, and whether it was made by the same logic from the same data."""
    job, build = prepared.job, prepared.job.build
    output = InputRef(key=job.key, name=job.name, dataset=job.output_id, own=True)
    head = Heads([output], build.branch, build.fallbacks).of(output)
    hashes = {key: read.content_hash for key, read in prepared.provenance.reads.items()}
    return head, not Result(made_from(head), prepared.provenance.logic, job.read_inputs(), hashes).changes


@transaction.atomic
def skip_if_up_to_date(prepared: PreparedJob) -> bool:
    job, build = prepared.job, prepared.job.build
    # In a home of release 0.1.0, a command may have run its own jobs ahead of those that were left waiting.
    if job.output_id and (newer := _later_successes(job.output_id, build.branch, job.turn)):
        queue.finish(job, Status.SKIPPED, finished_at=None, module=None, transaction=newer[-1].transaction)
        return True
    if build.interactive or build.force:
        return False
    head, is_current = present_result(prepared)
    if not is_current:
        return False
    queue.finish(job, Status.SKIPPED, finished_at=None, module=None, transaction=head)
    return True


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
    job.starts += 1
    return True


@moves_heads
def succeed(prepared: PreparedJob, outcome: Outcome, staged: datasets.Staged | None) -> bool:
    """Commits the dataset and the job's status together. Returns False if the job was canceled first."""
    job = prepared.job
    current = first(_if_still_wanted(job.pk))
    if current is None:
        return False
    written = None
    if staged:
        if current.output is None:
            raise Refused("Its dataset was deleted.")
        written = datasets.commit(
            _users(prepared.user.pk)[0],
            current.output,
            job.build.branch,
            staged,
            producer_id=job.source_id,
            producer_key=job.key,
            job_id=job.pk,
            provenance=prepared.provenance.model_dump(mode="json"),
        )
    queue.finish(job, Status.SUCCEEDED, outcome, transaction=written)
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
            queue.update(job, status=Status.QUEUED, started_at=None, module=None)
    live = SparkModule.objects.filter(state__in=SparkModule.LIVE)
    live.update(state=SparkModule.State.STOPPED, end_reason=reason, stopped_at=timezone.now())


def _startable(jobs: QuerySet[Job], now: datetime) -> QuerySet[Job]:
    return jobs.filter(Q(retry_at=None) | Q(retry_at__lte=now), status=Status.QUEUED)


@prepared_query
def _if_startable(job_id: UUID, now: datetime) -> QuerySet[Job]:
    return _startable(Job.objects.filter(pk=job_id), now).select_related("build__user", "source")


@prepared_query
def _if_still_wanted(job_id: UUID) -> QuerySet[Job]:
    wanted = Job.objects.filter(pk=job_id, status=Status.RUNNING, cancel_requested=False)
    return wanted.select_related("output").only("output")


@prepared_query
def _later_successes(output: UUID, branch: str, turn: int) -> QuerySet[Job]:
    return Job.objects.filter(output=output, build__branch=branch, turn__gt=turn, status=Status.SUCCEEDED)


@prepared_query
def _users(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)


def _authorised(job: Job) -> User:
    user = first(_users(job.build.user_id or 0))
    if user is None or not user.is_active:
        raise Forbidden("The user who started it is no longer active.")
    outputs = {str(job.output_id): job.name} if job.output_id else {}
    queue.check_rights(user, [job.source_id], job.read_inputs(), outputs)
    return user
