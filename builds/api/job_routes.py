from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from ninja import Router, Schema
from pydantic import Field, NonNegativeInt

from builds.api.schemas import JobDetail, in_detail
from builds.jobs import job_access, sessions
from builds.jobs.versions import Versions
from builds.models import UNFINISHED, Job
from catalog.api.base import Request
from catalog.api.tables import add_table_routes
from live import changes
from live.views import live_view

router = Router(tags=["jobs"])

PLOT_TYPES = {"png": "image/png", "svg": "image/svg+xml", "plotly": "application/json"}

add_table_routes(
    router, "/jobs/{id}/table", lambda user, id: job_access.read_preview(job_access.open_results(user, id))
)


class LogOut(Schema):
    text: str
    # The next request continues from this offset.
    offset: int
    # A complete log will get no more text.
    complete: bool


class JobIds(Schema):
    ids: Annotated[list[UUID], Field(min_length=1, max_length=5000)]
    # With `alone`, the other jobs of the same nodes keep running.
    alone: bool = False


class TransactionVersions(Schema):
    # The versions are null for an upload, a writeback, and anything that release 0.1.0 made.
    versions: Versions | None


class StartupLog(Schema):
    text: str


@router.post("/jobs/cancel", response={204: None})
def cancel_jobs(request: Request, body: JobIds) -> None:
    job_access.cancel(request.auth, body.ids, alone=body.alone)


@router.get("/jobs/{id}", response=JobDetail)
@live_view
def get_job(request: Request, id: UUID) -> JobDetail:
    changes.only_about(id)
    return in_detail(request.auth, job_access.find(request.auth, id))


@router.get("/jobs/{id}/log", response=LogOut)
@live_view
def get_log(request: Request, id: UUID, offset: Annotated[NonNegativeInt, Field(lt=2**40)] = 0) -> LogOut:
    changes.only_about(id)
    changes.follow(Job.LOG)
    job = job_access.open_results(request.auth, id)
    text, end = job_access.read_log(job, offset)
    is_last_chunk = end - offset < job_access.LOG_CHUNK_BYTES - 3
    return LogOut(text=text, offset=end, complete=job.status not in UNFINISHED and is_last_chunk)


@router.get("/jobs/{id}/plots/{index}")
def get_plot(request: Request, id: UUID, index: int) -> HttpResponse:
    plot, path = job_access.find_plot(job_access.open_results(request.auth, id), index)
    # An SVG can hold scripts, which must not run as this site if it is opened by itself.
    headers = {"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"}
    return HttpResponse(path.read_bytes(), PLOT_TYPES[plot.format], headers=headers)


@router.get("/transactions/{id}/versions", response=TransactionVersions)
def get_transaction_versions(request: Request, id: UUID) -> TransactionVersions:
    return TransactionVersions(versions=job_access.versions_behind(request.auth, id))


@router.get("/modules/{id}/log", response=StartupLog)
def get_startup_log(request: Request, id: UUID) -> StartupLog:
    return StartupLog(text=sessions.own_module(request.auth, id).startup_log)
