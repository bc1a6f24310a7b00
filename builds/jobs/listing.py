"""The list of builds shows a user the builds that they may view, a page at a time."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Count, Exists, Max, OuterRef, QuerySet
from pydantic import BaseModel, Field

from builds.jobs import job_access
from builds.models import Build, Job

BuildStatus = Literal["queued", "running", "succeeded", "failed", "canceled"]


class BuildFilter(BaseModel):
    status: BuildStatus | None = None
    kind: Literal["interactive", "batch", "scheduled"] | None = None
    user: str = Field(default="", max_length=150)
    branch: str = Field(default="", max_length=100)
    dataset: UUID | None = None
    # `before` is the id of the last build shown. An offset would shift as builds arrive, and be slow far down.
    before: int | None = Field(default=None, ge=1, lt=2**63)
    limit: int = Field(default=50, ge=1, le=200)


@dataclass(frozen=True)
class Summary:
    """A summary covers only the build's jobs that the user can view."""

    build: Build
    counts: dict[str, int]
    last_job: str


def page(user: User, wanted: BuildFilter) -> tuple[list[Summary], bool]:
    """Returns a page of builds, newest first, and whether there are more. Console commands are not listed."""
    visible = job_access.visible(user).filter(private=False).order_by()
    matching = _matching(visible, wanted).select_related("user").order_by("-pk")
    found = list(matching[: wanted.limit + 1])
    builds = found[: wanted.limit]
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    last_turn: dict[int, int] = {}
    groups = visible.filter(build__in=builds).values_list("build", "status").annotate(Count("pk"), Max("turn"))
    for build, status, count, turn in groups:
        counts[build][status] = count
        last_turn[build] = max(turn, last_turn.get(build, 0))
    names = dict(Job.objects.filter(turn__in=last_turn.values()).values_list("build", "name"))
    summaries = [Summary(build, counts[build.pk], names[build.pk]) for build in builds if build.pk in names]
    return summaries, len(found) > len(builds)


def _matching(visible: QuerySet[Job], wanted: BuildFilter) -> QuerySet[Build]:
    if wanted.dataset:
        builds = Build.objects.filter(pk__in=visible.filter(writes__dataset=wanted.dataset).values("build"))
    else:
        builds = Build.objects.filter(Exists(visible.filter(build=OuterRef("pk"))))
    exact = {"status": wanted.status, "user__username": wanted.user, "branch": wanted.branch, "pk__lt": wanted.before}
    builds = builds.filter(**{lookup: value for lookup, value in exact.items() if value})
    if wanted.kind == "scheduled":
        return builds.filter(schedule_run__isnull=False)
    return builds.filter(interactive=wanted.kind == "interactive") if wanted.kind else builds
