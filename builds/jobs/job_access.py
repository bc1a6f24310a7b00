"""These functions decide what users may see of jobs, and let them cancel jobs."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from uuid import UUID

import pyarrow as pa
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from builds.environments import shared_code
from builds.jobs import queue
from builds.jobs.versions import Versions
from builds.models import UNFINISHED, Build, Job
from catalog import datasets, permissions
from catalog.models import MASTER, DatasetBranch, Resource
from catalog.permissions import Role
from common.errors import Expired, Forbidden, NotFound
from database.prepared import first, prepared
from live.reuse import reused
from runtime.protocol import Plot

LOG_CHUNK_BYTES = 4 * 1024 * 1024
EXPIRED = "This job's log, preview and plots have expired."


def visible(user: User) -> QuerySet[Job]:
    """Returns the jobs whose source or dataset the user can view. An unwritten fork or a trial needs the source."""
    published = DatasetBranch.objects.filter(dataset=OuterRef("pk"), name=OuterRef(OuterRef("build__branch")))
    in_the_open = Q(build__branch=MASTER) | Q(build__user=user)
    by_output = in_the_open & writing(permissions.allowed(user)) | writing(
        permissions.allowed(user).filter(Exists(published.filter(published=True)))
    )
    viewable = Q(source__in=permissions.allowed(user)) | by_output
    return Job.objects.filter(Q(private=False) | Q(build__user=user), viewable)


def writing(datasets: QuerySet[Resource]) -> Q:
    """Matches each job that writes any of these datasets. SQLite's parser has no room for one more subquery."""
    return Q(Exists(datasets.filter(dataset__writes__job=OuterRef("pk"))))


def visible_builds(user: User) -> QuerySet[Build]:
    return Build.objects.filter(Exists(visible(user).filter(build=OuterRef("pk"))))


def find_build(user: User, build_id: int) -> Build:
    build = visible_builds(user).select_related("user").filter(pk=build_id).first()
    if build is None:
        raise NotFound("There is no such build, or you can't view it.")
    return build


def find(user: User, job_id: UUID) -> Job:
    job = first(_if_visible(job_id, user=user))
    if job is None:
        raise NotFound("There is no such job, or you can't view it.")
    return job


@prepared
def _if_visible(job_id: UUID, *, user: User) -> QuerySet[Job]:
    return visible(user).select_related("build__user").filter(pk=job_id)


def versions_behind(user: User, transaction_id: UUID) -> Versions | None:
    """Answers anyone who can view the data, though its job may have run on a branch that they can't see."""
    job_id = datasets.open_transaction(user, transaction_id).job_id
    job = Job.objects.filter(pk=job_id).first() if job_id else None
    return job.read_versions() if job else None


def with_readable_results(user: User, jobs: Iterable[Job]) -> set[UUID]:
    """A preview, log, plot or error can show the job's code, shared code and inputs, so the user must view them all."""
    jobs = list(jobs)
    inputs = {job.pk: {str(job.source_id), *(ref["dataset"] for ref in job.inputs if ref["dataset"])} for job in jobs}
    pins = shared_code.pins_of(job.environment for job in jobs)
    for job in jobs:
        inputs[job.pk].update(str(pin.repository) for pin in pins[job.environment])
    wanted = frozenset().union(*inputs.values())
    allowed = permissions.allowed(user, with_trash=True).values_list("pk", flat=True)
    readable = wanted
    if wanted and not user.is_superuser:
        readable = reused(("readable", user.pk, wanted), lambda: frozenset(map(str, allowed.filter(pk__in=wanted))))
    return {pk for pk, needed in inputs.items() if needed <= readable}


def open_results(user: User, job_id: UUID) -> Job:
    job = find(user, job_id)
    if not with_readable_results(user, [job]):
        raise Forbidden("This result was made from a dataset, by a workbook or with shared code that you can't view.")
    return job


def read_log(job: Job, offset: int) -> tuple[str, int]:
    """Returns the text from a byte offset on, and the offset to continue from."""
    if job.expired_at:
        return ("", offset) if offset else (EXPIRED, len(EXPIRED))
    try:
        with (job.folder / "log.txt").open("rb") as log:
            log.seek(offset)
            chunk = log.read(LOG_CHUNK_BYTES)
    except FileNotFoundError:
        return "", offset
    text, used = codecs.utf_8_decode(chunk, "replace", False)
    return text, offset + used


def read_preview(job: Job) -> pa.Table:
    _require_results(job)
    try:
        with pa.OSFile(str(job.folder / "preview.arrow")) as file:
            table = pa.ipc.open_file(file).read_all()
        # A module wrote the file, and Arrow trusts the offsets inside a file unless it is told to check them.
        table.validate(full=True)
    except (OSError, pa.ArrowException):
        raise NotFound("This job has no preview.") from None
    return table


def find_plot(job: Job, index: int) -> tuple[Plot, Path]:
    _require_results(job)
    plots = job.read_outcome().plots
    if not 0 <= index < len(plots):
        raise NotFound("This job has no such plot.")
    return plots[index], job.folder / Path(plots[index].file).name


@transaction.atomic
def cancel(user: User, job_ids: Iterable[UUID], *, alone: bool = False) -> None:
    """Cancels jobs. Unless `alone`, it cancels the same nodes' other jobs on the branch, so they write nothing."""
    chosen = visible(user).filter(pk__in=list(job_ids))
    if not chosen.exists():
        raise NotFound("There is no such job, or you can't view it.")
    same_node = chosen.filter(
        status__in=UNFINISHED,
        private=False,
        source=OuterRef("source"),
        key=OuterRef("key"),
        build__branch=OuterRef("build__branch"),
    )
    twins = Job.objects.filter(Exists(same_node), _cancellable_by(user), status__in=UNFINISHED)
    others = [] if alone else list(twins.exclude(pk__in=chosen.values("pk")).values_list("pk", flat=True))
    _cancel(user, chosen)
    queue.request_cancel(Job.objects.filter(pk__in=others))


def cancel_build(user: User, build_id: int) -> None:
    build = find_build(user, build_id)
    _cancel(user, build.jobs.all())


def may_cancel(user: User, chosen: QuerySet[Job]) -> bool:
    return not chosen.exclude(_cancellable_by(user)).exists()


def _require_results(job: Job) -> None:
    if job.expired_at:
        raise Expired(EXPIRED)


def _cancellable_by(user: User) -> Q:
    editable = permissions.allowed(user, Role.EDITOR)
    return Q(build__user=user) | Q(source__in=editable.values("pk")) | writing(editable)


def _cancel(user: User, chosen: QuerySet[Job]) -> None:
    if not may_cancel(user, chosen):
        raise Forbidden("Cancelling another user's job needs the editor role on its workbook or dataset.")
    queue.request_cancel(chosen)
