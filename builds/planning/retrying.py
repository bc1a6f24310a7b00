"""A retry builds what an earlier build left undone, with the present logic and inputs."""

from collections.abc import Collection
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet

from builds.jobs import job_access
from builds.models import UNFINISHED, Build, Job, JobSpec, Status
from builds.planning import batch
from builds.planning.batch import BuildRequest
from catalog import permissions
from catalog.permissions import Role
from common.errors import Refused

SAME_OPTIONS = ("branch", "fallbacks", "force", "abort_on_failure", "retries", "retry_wait_seconds")


def unbuilt(user: User, build: Build) -> QuerySet[Job]:
    """Returns the jobs that did not succeed, without those of datasets that no node makes any more."""
    left = job_access.visible(user).filter(build=build, status__in=[Status.FAILED, Status.ABORTED, Status.CANCELED])
    if build.interactive:
        return left
    specs = JobSpec.in_force().filter(branch__in=[build.branch, *build.fallbacks])
    return left.filter(job_access.writing(permissions.allowed(user).filter(pk__in=specs.values("output"))))


def may_retry(user: User, build: Build) -> bool:
    if build.status in (*UNFINISHED, Status.SUCCEEDED):
        return False
    left = unbuilt(user, build)
    needed = set(left.values_list("source" if build.interactive else "writes__dataset", flat=True))
    return bool(needed) and len(permissions.allowed_among(user, needed, Role.EDITOR)) == len(needed)


def left_out(build: Build) -> set[UUID]:
    """Returns the datasets that the build only read. A retry leaves them, and renews all from there to its targets."""
    listed = build.jobs.values_list("inputs", flat=True)
    read = {UUID(ref["dataset"]) for refs in listed for ref in refs if ref["dataset"]}
    return read - set(build.jobs.values_list("writes__dataset", flat=True))


def require_some(build: Build, targets: Collection[object]) -> None:
    if build.status in UNFINISHED:
        raise Refused(f"{build} has not ended yet.")
    if not targets:
        raise Refused(f"{build} left nothing unbuilt that still exists.")


def retry_batch(user: User, build: Build, agreed: str | None = None) -> Build:
    is_full = dict(unbuilt(user, build).values_list("writes__dataset", "full"))
    targets = list(is_full)
    require_some(build, targets)
    options = {name: getattr(build, name) for name in SAME_OPTIONS}
    # A plan can be larger than the selection that one request may name.
    request = BuildRequest.model_construct(datasets=targets, excluded=list(left_out(build)), **options)
    entries = batch.preview(user, request, targets, list(filter(is_full.get, targets)))
    return batch.submit(user, request, entries, agreed)
