"""The engine reads what it has to do with these queries, each time that it wakes."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from builds.engine import job_lifecycle
from builds.environments import install_queue
from builds.jobs import queue
from builds.models import UNFINISHED, Build, Job, SparkModule, Status
from database.prepared import prepared

UNRECORDED = "How it ended could not be recorded. The disk was full, or the database out of reach."


@dataclass(frozen=True)
class Survey:
    ready: list[UUID]
    wanted: set[UUID]
    to_stop: dict[UUID, str]
    open_builds: set[int]
    to_install: list[str]
    next_retry: datetime | None


def take_survey(active: Set[UUID], modules: Set[UUID], *, with_installs: bool) -> Survey:
    """Takes the ids of the jobs and modules that the engine has under way."""
    # A full disk can keep a job or a module from recording how it ended.
    if lost := set(_running()) - active:
        for job in Job.objects.filter(pk__in=lost):
            job_lifecycle.end(job, Status.FAILED, queue.failure(UNRECORDED))
    end_reasons = dict(_live_modules())
    if gone := end_reasons.keys() - modules:
        unrecorded = SparkModule.objects.filter(pk__in=gone, state__in=SparkModule.LIVE)
        unrecorded.update(state=SparkModule.State.FAILED, end_reason=UNRECORDED, stopped_at=timezone.now())
    # One time serves both queries, so that every retry is counted as ready or as next.
    now = timezone.now()
    return Survey(
        ready=_ready(now),
        wanted=set(_wanted()),
        to_stop={module: reason for module, reason in end_reasons.items() if reason},
        open_builds=set(_open_builds()),
        to_install=install_queue.requested() if with_installs else [],
        next_retry=min(_retries_after(now), default=None),
    )


@prepared
def _running() -> QuerySet[Job, UUID]:
    return Job.objects.filter(status=Status.RUNNING).values_list("pk", flat=True)


@prepared
def _live_modules() -> QuerySet[SparkModule, tuple[UUID, str]]:
    return SparkModule.objects.filter(state__in=SparkModule.LIVE).values_list("pk", "end_reason")


@prepared
def _ready(now: datetime) -> QuerySet[Job, UUID]:
    return job_lifecycle.ready(Job.objects.all(), now).values_list("pk", flat=True)


@prepared
def _wanted() -> QuerySet[Job, UUID]:
    return Job.objects.filter(status__in=UNFINISHED, cancel_requested=False).values_list("pk", flat=True)


@prepared
def _open_builds() -> QuerySet[Build, int]:
    return Build.objects.filter(status__in=UNFINISHED).values_list("pk", flat=True)


@prepared
def _retries_after(now: datetime) -> QuerySet[Job, Any]:
    return Job.objects.filter(status=Status.QUEUED, retry_at__gt=now).values_list("retry_at", flat=True)
