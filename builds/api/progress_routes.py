"""A command waits for its build with this route, which holds its answer until there is news."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache
from uuid import UUID

from django.contrib.auth.models import User
from django.http import StreamingHttpResponse
from ninja import Router, Schema

from builds.engine.lease import jobs_are_accepted
from builds.jobs import increment_notes, queue, reporting
from builds.models import UNFINISHED, Build, Job, Waiting
from builds.specs import digest
from catalog.api.base import Request
from common.errors import NotFound
from common.report import Report
from database.lanes import Lane
from database.snapshot import snapshot
from live import changes

router = Router(tags=["builds"])

# A dead engine announces nothing, so only the next request notices. A stopping server gives a request two seconds.
HOLD_SECONDS = 1.5
# Jobs change all the time, and each look takes the processor from them. Only the build's own news cuts a rest short.
REST_SECONDS = 0.5

_lane = Lane("progress", 1)


class JobProgress(Schema):
    id: UUID
    name: str
    label: str


class BuildProgress(Schema):
    version: str
    # The jobs that only wait for their turn are left out.
    jobs: list[JobProgress]
    has_engine: bool
    # The report is null until the build has ended.
    report: Report | None


@router.get("/builds/{int:id}/progress", response=BuildProgress)
def get_progress(request: Request, id: int, after: str | None = None) -> BuildProgress | StreamingHttpResponse:
    """Follows one of the user's own builds. Given the last answer's `version`, it waits a moment for a newer one."""
    own_builds = _own_builds(request.auth)
    progress = _progress(request.auth, id)
    if after is None or progress.report:
        return progress
    # A stream waits on the event loop, and so holds no thread, no snapshot and no place in the queue of requests.
    return StreamingHttpResponse(_news(request.auth, id, after, progress, own_builds), content_type="application/json")


async def _news(
    user: User, build_id: int, known: str, latest: BuildProgress, own_builds: changes.Reads
) -> AsyncIterator[str]:
    deadline = time.monotonic() + HOLD_SECONDS

    def look() -> tuple[BuildProgress, changes.Reads]:
        with changes.tracking(changes.Reads()) as reads, snapshot():
            return _progress(user, build_id), reads

    # It is too late to refuse here. The next request is refused if the build is gone.
    with suppress(NotFound):
        while True:
            await _changes_within(REST_SECONDS, own_builds)
            own_builds = _own_builds(user)
            latest, reads = await _lane.run(look)
            if latest.version != known or not await _changes_within(deadline - time.monotonic(), reads):
                break
    yield latest.model_dump_json()


def _own_builds(user: User) -> changes.Reads:
    reads = changes.Reads(about=[queue.work_of(user.pk)])
    reads.add(Build._meta.db_table)
    return reads


async def _changes_within(seconds: float, reads: changes.Reads) -> bool:
    loop, changed = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: bool) -> None:
        loop.call_soon_threadsafe(changed.set)

    with suppress(TimeoutError), changes.waking(reads, wake):
        return await asyncio.wait_for(changed.wait(), seconds)
    return False


def _progress(user: User, build_id: int) -> BuildProgress:
    build = Build.objects.filter(pk=build_id, user=user).first()
    if build is None:
        raise NotFound("You have no such build.")
    jobs = [
        JobProgress(id=pk, name=name, label=label)
        for pk, name, status, waiting in build.jobs.values_list("pk", "name", "status", "waiting")
        if (label := _label(status, waiting, build.interactive)) != Waiting.TURN.label
    ]
    has_engine = jobs_are_accepted()
    return BuildProgress(
        version=digest([build.status, has_engine, [(job.id, job.label) for job in jobs]]),
        jobs=jobs,
        has_engine=has_engine,
        report=None if build.status in UNFINISHED else reporting.report(build),
    )


@cache
def _label(status: str, waiting: str, interactive: bool) -> str:
    if increment_notes.found_nothing_new(status, interactive):
        return increment_notes.NO_NEW_ROWS
    return str(Job(status=status, waiting=waiting).label)
