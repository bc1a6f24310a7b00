from datetime import datetime
from typing import Literal
from uuid import UUID

from django.http import HttpResponse
from ninja import Query, Router, Schema

from builds.api.build_schemas import BuildsPage, Timeline, heads_of
from builds.api.schemas import JobOut, briefly
from builds.jobs import job_access, listing
from builds.jobs.listing import BuildFilter, BuildStatus
from builds.models import Build, Status, Waiting
from builds.planning import batch, retrying
from builds.planning.batch import BuildRequest
from catalog.api.base import Request
from live.views import live_view

router = Router(tags=["builds"])


class PlanEntry(Schema):
    dataset: UUID
    name: str
    status: Literal["planned", "skipped", "blocked"]
    reason: str
    # The dataset keeps history, and the build would discard that.
    drops_rows: bool
    # Every build runs it, as it does a sync.
    reads_outside: bool
    # The estimate comes from the dataset's recent jobs, and is null if it has none.
    estimate_seconds: float | None


class BuildOut(Schema):
    id: int
    status: BuildStatus
    interactive: bool
    branch: str
    fallbacks: list[str]
    user: str | None
    created_at: datetime
    finished_at: datetime | None
    # The list has the jobs that the user can view, parents first.
    jobs: list[JobOut]


@router.post("/builds/plan", response=list[PlanEntry])
@live_view
def plan_build(request: Request, response: HttpResponse, body: BuildRequest) -> list[PlanEntry]:
    """Returns the plan and builds nothing. The header Flintbook-Plan holds the plan's id."""
    entries = batch.preview(request.auth, body)
    response["Flintbook-Plan"] = batch.plan_id(entries)
    seconds = batch.estimates([entry.dataset for entry in entries])
    return [
        PlanEntry(
            dataset=e.dataset,
            name=e.name,
            status=e.status,
            reason=e.reason,
            drops_rows=e.drops_rows,
            reads_outside=e.spec.read_logic().reads_outside,
            estimate_seconds=seconds.get(e.dataset),
        )
        for e in entries
    ]


@router.post("/builds", response=BuildOut)
def start_build(request: Request, body: BuildRequest, plan: str | None = None, agreed: str | None = None) -> BuildOut:
    """Starts a build. Given the id of a plan, the route answers 409 unless that is still the plan.

    Given `agreed`, a build that would discard history answers 409 with `discards`, and with the value to `agree` by.
    """
    return _describe(request, batch.start(request.auth, body, plan, agreed))


@router.get("/builds/{int:id}", response=BuildOut)
def get_build(request: Request, id: int) -> BuildOut:
    return _describe(request, job_access.find_build(request.auth, id))


@router.get("/builds", response=BuildsPage)
@live_view
def list_builds(request: Request, wanted: Query[BuildFilter]) -> dict[str, object]:
    summaries, more = listing.page(request.auth, wanted)
    heads = heads_of(request.auth, [summary.build for summary in summaries])
    rows = [head | {"counts": s.counts, "last_job": s.last_job} for head, s in zip(heads, summaries, strict=True)]
    return {"items": rows, "more": more}


@router.get("/builds/{int:id}/timeline", response=Timeline)
@live_view
def get_timeline(request: Request, id: int) -> dict[str, object]:
    """Describes every job in a few fields, so that a build of thousands can be followed."""
    build = job_access.find_build(request.auth, id)
    fields = ("id", "name", "source", "key", "status", "waiting", "failed_attempts", "started_at", "finished_at")
    labels = dict(Status.choices) | dict(Waiting.choices)
    listed = [
        job
        | {
            "label": labels[job["waiting" if job["status"] == Status.QUEUED else "status"]],
            "attempt": len(job["failed_attempts"]) + 1,
            "engine": job["engine"] or None,
        }
        for job in job_access.visible(request.auth).filter(build=build).values(*fields, "engine", "incremental")
    ]
    same = ("fallbacks", "force", "abort_on_failure", "retries")
    options = {name: getattr(build, name) for name in same}
    rights = {
        "may_cancel": job_access.may_cancel(request.auth, build.jobs.all()),
        "may_retry": retrying.may_retry(request.auth, build),
    }
    return heads_of(request.auth, [build])[0] | options | rights | {"jobs": listed}


@router.post("/builds/{int:id}/cancel", response={204: None})
def cancel_build(request: Request, id: int) -> None:
    job_access.cancel_build(request.auth, id)


def _describe(request: Request, build: Build) -> BuildOut:
    listed = (
        job_access.visible(request.auth)
        .filter(build=build)
        .select_related("build")
        .defer("plan", "logic", "provenance")
    )
    same = ("id", "status", "interactive", "branch", "fallbacks", "created_at", "finished_at")
    return BuildOut(
        **{name: getattr(build, name) for name in same},
        user=build.user.username if build.user else None,
        jobs=list(briefly(request.auth, listed).values()),
    )
