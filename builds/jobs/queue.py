"""The queue in the database accepts jobs and makes every change to their status."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.trust import is_trusted
from builds import hooks
from builds.environments import shared_code
from builds.jobs import executors, reuse
from builds.models import UNFINISHED, Build, Job, JobOutput, Status, Waiting
from builds.modules import sandbox_available
from builds.planning.inputs import Heads
from builds.specs import InputRef, Output, Spec, datasets_of
from catalog import permissions
from catalog.models import MASTER, Transaction
from catalog.permissions import Absence, Role
from common import dag
from common.errors import Forbidden, Refused
from database.filters import MAX_QUERY_PARAMETERS
from database.prepared import prepared
from live import changes, events
from runtime.protocol import Failure, Outcome

MAX_JOBS_IN_BUILD = 100_000
MAX_UNFINISHED_BUILDS = 500
NEEDS_CONNECTION = "A sync or an export runs only for an editor of its connection."
ONLY_MASTER_SENDS = "Only a build of master sends anything."
ABORTED_WITH_BUILD = "It was stopped, because another job failed and the build aborts on failure."


@transaction.atomic
def accept(
    user: User,
    specs: Sequence[Spec],
    parents: Mapping[int, Iterable[int]],
    *,
    branch: str,
    fallbacks: Sequence[str],
    interactive: bool,
    skipped: Collection[int] = (),
    joined: Collection[tuple[int, UUID]] = (),
    **options: object,
) -> Build:
    """Queues the specs, parents first, and pins their outside inputs.

    `parents` and `skipped` hold indexes. `joined` pairs an index with a parent in an earlier build. The options are
    further fields of the build.
    """
    if len(specs) > MAX_JOBS_IN_BUILD:
        raise Refused(f"A build can have at most {MAX_JOBS_IN_BUILD:,} jobs.")
    if Build.objects.filter(user=user, status__in=UNFINISHED).count() >= MAX_UNFINISHED_BUILDS:
        raise Refused(f"You have {MAX_UNFINISHED_BUILDS} runs under way. Wait for some, or cancel them.")
    refs = {ref for spec in specs for ref in spec.inputs}
    check_rights(user, {spec.source for spec in specs}, refs, [output for spec in specs for output in spec.outputs])
    shared_code.require_usable(user, {spec.environment for spec in specs})
    if branch != MASTER and any(spec.logic.sends for spec in specs):
        raise Refused(ONLY_MASTER_SENDS)
    build = Build(user=user, interactive=interactive, branch=branch, fallbacks=list(fallbacks), **options)
    hooks.guard_build(build, specs)
    heads = Heads(refs, branch, fallbacks)
    writers = writers_under_way(branch)
    build.save()
    jobs = Job.objects.bulk_create(
        Job(
            build=build,
            turn=build.pk * MAX_JOBS_IN_BUILD + index,
            pins={ref.key: str(head.pk) for ref in spec.inputs if (head := heads.of(ref))},
            status=Status.SKIPPED if index in skipped else Status.QUEUED,
            private=spec.plan.console is not None,
            full=spec.full,
            **Job.columns(spec),
        )
        for index, spec in enumerate(specs)
    )
    JobOutput.objects.bulk_create(
        JobOutput(job=job, dataset_id=dataset)
        for job, spec in zip(jobs, specs, strict=True)
        for dataset in datasets_of(spec.outputs)
    )
    links = {(jobs[child].pk, jobs[parent].pk) for child, above in parents.items() for parent in above}
    links |= {(jobs[child].pk, parent) for child, parent in joined}
    build.joined.add(*{parent for _, parent in joined})
    # A job waits for an input that is being rebuilt. Reading the old one could put older data over newer.
    for job, spec in zip(jobs, specs, strict=True):
        followed = (ref.dataset for ref in spec.inputs if ref.dataset and ref.follows(branch))
        links |= {(job.pk, writer) for dataset in followed for writer in writers.get(dataset, ())}
    links.update(reuse.runs_to_await(build, jobs, specs))
    link = Job.parents.through
    link.objects.bulk_create(link(from_job_id=child, to_job_id=parent) for child, parent in links)
    _settle(build, [job.pk for job in jobs])
    return build


def writers_under_way(branch: str) -> dict[UUID, list[UUID]]:
    """Returns each dataset's unfinished jobs. Any of them may be the last to succeed."""
    writers = defaultdict(list)
    for output, job in _writers(branch):
        writers[output].append(job)
    return dict(writers)


@prepared
def _writers(branch: str) -> QuerySet[JobOutput, tuple[Any, UUID]]:
    under_way = JobOutput.objects.filter(job__status__in=UNFINISHED, job__build__branch=branch)
    return under_way.order_by("job__turn").values_list("dataset", "job")


def pinned_inputs(job: Job) -> dict[str, Transaction]:
    """Returns each input as this build or an awaited job wrote it, or else as it was when the job was accepted."""
    refs = [ref for ref in job.read_inputs() if ref.follows(job.build.branch)]
    written = dict(_written_before(job.pk, job.build_id, [ref.dataset for ref in refs if ref.dataset]))
    pins = {key: UUID(pin) for key, pin in job.pins.items()}
    pins |= {ref.key: written[ref.dataset] for ref in refs if ref.dataset in written}
    found = {each.pk: each for each in _transactions(pins.values())}
    return {key: found[pin] for key, pin in pins.items() if pin in found}


@prepared
def _written_before(job_id: UUID, build_id: int, datasets: Collection[UUID]) -> QuerySet[JobOutput, tuple[Any, Any]]:
    parents = Job.parents.through.objects.filter(from_job=job_id).values("to_job")
    earlier = Job.objects.filter(Q(build=build_id) | Q(pk__in=parents))
    written = JobOutput.objects.filter(job__in=earlier.values("pk"), dataset__in=datasets, transaction__isnull=False)
    return written.order_by("job__turn").values_list("dataset", "transaction")


@prepared
def _transactions(ids: Collection[UUID]) -> QuerySet[Transaction]:
    return Transaction.objects.filter(pk__in=ids)


def require_trust(user: User) -> None:
    if (settings.SPARK_MASTER or not sandbox_available()) and not is_trusted(user):
        place = "This server runs code on a cluster, which" if settings.SPARK_MASTER else "This server"
        raise Forbidden(f"{place} has no sandbox, so only users whom an admin has marked as trusted may run code.")


def unusable(user: User, sources: Collection[UUID]) -> dict[UUID, Absence]:
    """Returns those of the sources that are connections which the user may not use."""
    connections = executors.reaching_outside(sources)
    return permissions.absences(user, connections, Role.EDITOR) if connections else {}


def check_rights(user: User, sources: Collection[UUID], inputs: Iterable[InputRef], outputs: Iterable[Output]) -> None:
    """Checks rights when a job is accepted, and again when it starts."""
    if executors.run_code(sources):
        require_trust(user)
    for absence in unusable(user, sources).values():
        raise Forbidden(NEEDS_CONNECTION if absence is Absence.HIDDEN else absence.of("Its connection"))
    names = {ref.dataset: ref.name for ref in inputs if ref.dataset}
    for dataset, absence in permissions.absences(user, names).items():
        # A dataset that was deleted for good is a placeholder, and fails only the jobs that read it.
        if absence is not Absence.DELETED:
            raise Forbidden(absence.of(f"The dataset of {names[dataset]}"))
    written = datasets_of(outputs)
    for dataset, absence in permissions.absences(user, written, Role.EDITOR).items():
        what = f"dataset of {written[dataset]}"
        raise Forbidden(f"You can't edit the {what}." if absence is Absence.HIDDEN else absence.of(f"The {what}"))


@transaction.atomic
def update(job: Job, **fields: Any) -> bool:
    """Changes a job, and returns True, unless it has finished."""
    with _only_concerning(job):
        is_changed = bool(Job.objects.filter(pk=job.pk, status__in=UNFINISHED).update(**fields))
        if is_changed and "status" in fields:
            Build.objects.filter(pk=job.build_id, status=Status.QUEUED).update(status=Status.RUNNING)
    return is_changed


@transaction.atomic
def finish(job: Job, status: Status, outcome: Outcome | None = None, *, fate: str = "failed", **fields: Any) -> None:
    """Ends a job, once, unless it failed with a retry left. Unless it left a result, its descendants end with it.

    `fate` is the word that the descendants' messages use for a job that failed.
    """
    build = job.build
    if status == Status.FAILED and build.retries and _queue_again(job, outcome):
        return
    if status == Status.CANCELED and build.abort_on_failure and build.jobs.filter(status=Status.FAILED).exists():
        status, outcome = Status.ABORTED, failure(ABORTED_WITH_BUILD)
    fields = {"status": status, "finished_at": timezone.now(), **Job.outcome_columns(outcome), **fields}
    with _only_concerning(job):
        if not Job.objects.filter(pk=job.pk, status__in=UNFINISHED).update(**fields):
            return
    changed = [job.pk]
    if status == Status.CANCELED:
        changed += _end_descendants(build, changed, status, f"{job.name} was canceled")
    elif status == Status.FAILED:
        changed += _end_descendants(build, changed, Status.ABORTED, f"{job.name} {fate}")
        changed += _abort(build) if build.abort_on_failure else []
    hooks.job_finished(*_without_plan(job.pk))
    _settle(build, changed)


@prepared
def _without_plan(job_id: UUID) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id).select_related("build").defer("plan")


def failure(message: str, column: object = None) -> Outcome:
    return Outcome(failure=Failure(message, column=column if isinstance(column, str) else None))


@transaction.atomic
def request_cancel(jobs: QuerySet[Job]) -> None:
    """A job that has not started ends now. The engine stops the others."""
    chosen = Job.objects.filter(pk__in=jobs.order_by().values("pk"), status__in=UNFINISHED)
    for build in Build.objects.filter(pk__in=chosen.values("build")):
        own = chosen.filter(build=build)
        # The chosen jobs may just have ended with a job that their build had joined.
        if not (changed := list(own.values_list("pk", flat=True))):
            continue
        waiting = dict(own.filter(status=Status.QUEUED).values_list("pk", "name"))
        own.update(cancel_requested=True)
        build.jobs.filter(status=Status.QUEUED, cancel_requested=True).update(status=Status.CANCELED, module=None)
        name = next(iter(waiting.values())) if len(waiting) == 1 else "a job before it"
        changed += _end_descendants(build, waiting, Status.CANCELED, f"{name} was canceled")
        _settle(build, changed)


def work_of(user_id: int | None) -> str:
    """Names a user's own jobs, builds and modules to `live.changes`."""
    return f"work of {user_id}"


def _only_concerning(job: Job) -> AbstractContextManager[None]:
    return changes.narrowed(job.pk, job.source_id, work_of(job.build.user_id))


def _queue_again(job: Job, outcome: Outcome | None) -> bool:
    """Queues a failed job for a retry. Until then the job is only a row, so it holds no slot and survives a restart."""
    current = Job.objects.filter(pk=job.pk, status__in=UNFINISHED, cancel_requested=False)
    attempts = current.values_list("failed_attempts", flat=True).first()
    if attempts is None or len(attempts) >= job.build.retries:
        return False
    now, message = timezone.now(), outcome.failure.message if outcome and outcome.failure else ""
    put_back(
        job,
        waiting=Waiting.RETRY,
        retry_at=now + timedelta(seconds=job.build.retry_wait_seconds),
        failed_attempts=[*attempts, {"finished_at": now.isoformat(), "message": message}],
    )
    return True


def put_back(job: Job, **fields: Any) -> None:
    """Queues a job that has started, so that it starts anew."""
    update(job, status=Status.QUEUED, started_at=None, module=None, tasks_done=0, tasks_total=0, **fields)


def record_transactions(job: Job, transactions: Iterable[tuple[UUID, UUID | None]]) -> None:
    """Notes the transaction of each dataset that the job wrote, or found to be up to date."""
    with _only_concerning(job):
        for dataset, written in transactions:
            JobOutput.objects.filter(job=job.pk, dataset=dataset).update(transaction=written)


def _end_descendants(build: Build, ended: Collection[UUID], status: Status, because: str) -> list[UUID]:
    if not ended:
        return []
    links = Job.parents.through.objects.filter(from_job__build=build, from_job__status=Status.QUEUED)
    children = defaultdict(list)
    for child, parent in links.values_list("from_job", "to_job"):
        children[parent].append(child)
    below = list(dag.reachable(children, ended))
    reason = asdict(failure(f"It did not run, because {because}."))
    for start in range(0, len(below), MAX_QUERY_PARAMETERS):
        Job.objects.filter(pk__in=below[start : start + MAX_QUERY_PARAMETERS]).update(status=status, outcome=reason)
    for later in Build.objects.filter(status__in=UNFINISHED, joined__build=build).distinct():
        lost = {*ended, *below}.intersection(later.joined.values_list("pk", flat=True))
        if changed := _end_descendants(later, lost, status, because):
            _settle(later, changed)
    return below


def _abort(build: Build) -> list[UUID]:
    """Aborts the build's queued jobs, and asks the engine to stop those that are running."""
    changed = list(build.jobs.filter(status__in=UNFINISHED).values_list("pk", flat=True))
    reason = asdict(failure(ABORTED_WITH_BUILD))
    build.jobs.filter(status=Status.QUEUED).update(status=Status.ABORTED, outcome=reason, module=None)
    build.jobs.filter(status=Status.RUNNING).update(cancel_requested=True)
    return changed


@prepared
def _any_unfinished(build_id: int) -> QuerySet[Job, UUID]:
    return Job.objects.filter(build=build_id, status__in=UNFINISHED).order_by().values_list("pk", flat=True)[:1]


def _settle(build: Build, changed: Collection[UUID]) -> None:
    if not _any_unfinished(build.pk):
        seen = set(build.jobs.order_by().values_list("status", flat=True).distinct())
        ending = Status.CANCELED if Status.CANCELED in seen else Status.SUCCEEDED
        build.status = Status.FAILED if seen & {Status.FAILED, Status.ABORTED} else ending
        build.finished_at = timezone.now()
        with changes.narrowed(work_of(build.user_id)):
            build.save(update_fields=["status", "finished_at"])
        hooks.build_finished(build)
    hooks.jobs_settled(build, changed)
    events.announce(events.ENGINE, "wake")
