"""The `build` command names datasets and workbooks by their paths, and leaves the fallbacks to the server."""

from typing import Annotated
from uuid import UUID

from django.contrib.auth.models import User
from ninja import Field, Router, Schema

from builds.models import JobSpec
from builds.planning import batch
from builds.planning.planner import Strategy
from catalog import resources
from catalog.api.base import Request
from catalog.models import MASTER, Resource
from common.errors import NotFound, Refused
from workbook.access import default_fallbacks
from workbook.models import Workbook

router = Router(tags=["builds"])

MAX_DATASETS = 20_000


class PathBuildIn(Schema):
    # A workbook's path means all its saved nodes.
    paths: Annotated[list[str], Field(min_length=1, max_length=MAX_DATASETS)]
    strategy: Strategy = "ancestors"
    force: bool = False
    full: bool = False
    branch: str = MASTER
    # By default the fallbacks are the branch's ancestors.
    fallbacks: list[str] | None = None
    dry_run: bool = False
    # With a plan's id, the answer is 409 unless that is still the plan.
    plan: str | None = None


class PathBuildEntry(Schema):
    name: str
    status: str
    reason: str
    drops_rows: bool


class PathBuildOut(Schema):
    # These ancestors are out of date, but the user may not build them.
    left_out: list[PathBuildEntry]
    # A dry run gives a plan and an entry for each job, and any other request a build.
    plan: str | None = None
    entries: list[PathBuildEntry] = []
    build: int | None = None


@router.post("/paths/builds", response=PathBuildOut)
def build_paths(request: Request, body: PathBuildIn) -> PathBuildOut:
    wanted = _request(request.auth, body)
    planned = batch.preview(request.auth, wanted)
    left_out = [_describe(entry, entry.name) for entry in planned if entry.status == "blocked"]
    if not body.dry_run:
        return PathBuildOut(left_out=left_out, build=batch.start(request.auth, wanted, body.plan).pk)
    # Of a job's several outputs, one that loses its history speaks for the job.
    jobs = (max(job, key=lambda entry: entry.drops_rows) for job in batch.by_job(planned))
    entries = [_describe(entry, entry.spec.name) for entry in jobs]
    return PathBuildOut(left_out=left_out, plan=batch.plan_id(planned), entries=entries)


def _request(user: User, body: PathBuildIn) -> batch.BuildRequest:
    named, branch = [resources.resolve(user, path, Resource.DATASET, Workbook.KIND) for path in body.paths], body.branch
    fallbacks = body.fallbacks or default_fallbacks(user, [resource.pk for resource in named], branch)
    if fallbacks is None:
        raise NotFound(f"No workbook that makes these has a branch named {branch}. To build on it, name a --fallback.")
    if len(fallbacks) > batch.MAX_FALLBACKS:
        raise Refused(f"A build can have at most {batch.MAX_FALLBACKS} fallbacks.")
    datasets = [dataset for resource in named for dataset in _datasets(resource, [branch, *fallbacks])]
    if len(datasets) > MAX_DATASETS:
        raise Refused(f"A build can name at most {MAX_DATASETS:,} datasets.")
    return batch.BuildRequest(
        datasets=datasets, strategy=body.strategy, force=body.force, full=body.full, branch=branch, fallbacks=fallbacks
    )


def _describe(entry: batch.Entry, name: str) -> PathBuildEntry:
    return PathBuildEntry(name=name, status=entry.status, reason=entry.reason, drops_rows=entry.drops_rows)


def _datasets(resource: Resource, branches: list[str]) -> list[UUID]:
    if resource.kind == Resource.DATASET:
        return [resource.pk]
    has = set(resource.workbook.branches.filter(name__in=branches).values_list("name", flat=True))
    branch = next((name for name in branches if name in has), branches[0])
    saved = list(JobSpec.objects.filter(source=resource, branch=branch).values_list("output", flat=True))
    if not saved:
        raise Refused(f"{resource} has no saved node on {branch}.")
    return saved
