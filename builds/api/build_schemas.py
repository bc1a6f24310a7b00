from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from ninja import Schema

from builds.api.schemas import JobStatus
from builds.jobs.listing import BuildStatus
from builds.models import Build
from builds.scheduling import access
from runtime.protocol import Engine


class ScheduleLink(Schema):
    id: UUID
    name: str


class BuildHead(Schema):
    id: int
    status: BuildStatus
    interactive: bool
    branch: str
    user: str | None
    # The schedule that started the build is given only if the user may see it.
    schedule: ScheduleLink | None
    created_at: datetime
    finished_at: datetime | None


class BuildRow(BuildHead):
    # Both fields cover only the jobs that the user can view.
    counts: dict[JobStatus, int]
    last_job: str


class BuildsPage(Schema):
    items: list[BuildRow]
    more: bool


class TimelineJob(Schema):
    id: UUID
    name: str
    source: UUID
    key: str
    status: JobStatus
    label: str
    attempt: int
    engine: Engine | None
    incremental: bool
    started_at: datetime | None
    finished_at: datetime | None


class Timeline(BuildHead):
    fallbacks: list[str]
    force: bool
    abort_on_failure: bool
    retries: int
    may_cancel: bool
    may_retry: bool
    jobs: list[TimelineJob]


def heads_of(user: User, builds: list[Build]) -> list[dict[str, object]]:
    started = access.visible(user).filter(runs__build__in=builds).values_list("runs__build", "pk", "name")
    schedules = {build: {"id": pk, "name": name} for build, pk, name in started}
    same = ("id", "status", "interactive", "branch", "created_at", "finished_at")
    return [
        {name: getattr(build, name) for name in same}
        | {"user": build.user.username if build.user else None, "schedule": schedules.get(build.pk)}
        for build in builds
    ]
