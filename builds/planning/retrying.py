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
    return left.filter(output__in=specs.filter(output__in=permissions.allowed(user).values("pk")).values("output"))


def may_retry(user: User, build: Build) -> bool:
    if build.status in (*UNFINISHED, Status.SUCCEEDED):
        return False
    left, written = unbuilt(user, build), "source" if build.interactive else "output"
    editable = permissions.allowed(user, Role.EDITOR).values("pk")
    return left.exists() and not left.exclude(**{f"{written}__in": editable}).exists()


def left_out(build: Build) -> set[UUID]:
    """Returns the datasets that the build only read. A retry leaves them, and renews all from there to its targets."""
    listed = build.jobs.values_list("output", "inputs")
    read = {UUID(ref["dataset"]) for _, refs in listed for ref in refs if ref["dataset"]}
    return read - {output for output, _ in listed}


def require_some(build: Build, targets: Collection[object]) -> None:
    if build.status in UNFINISHED:
        raise Refused(f"{build} has not ended yet.")
    if not targets:
        raise Refused(f"{build} left nothing unbuilt that still exists.")


def retry_batch(user: User, build: Build) -> Build:
    targets = list(unbuilt(user, build).values_list("output", flat=True))
    require_some(build, targets)
    options = {name: getattr(build, name) for name in SAME_OPTIONS}
    # A plan can be larger than the selection that one request may name.
    request = BuildRequest.model_construct(datasets=targets, excluded=list(left_out(build)), **options)
    return batch.submit(user, request, batch.preview(user, request, forced=targets))
