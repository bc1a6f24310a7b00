"""These routes of builds need a workbook, for a branch's fallbacks or to run its nodes again."""

from uuid import UUID

from ninja import Router, Schema

from builds.api.build_schemas import BuildHead, heads_of
from builds.api.schemas import JobOut, briefly
from builds.jobs import job_access
from builds.models import UNFINISHED, JobSpec
from catalog import datasets
from catalog.api.base import Request
from catalog.models import MASTER
from live.views import live_view
from workbook import retrying
from workbook.access import default_fallbacks

router = Router(tags=["builds"])


class DatasetBuildState(Schema):
    buildable: bool
    fallbacks: list[str]
    # The job is the next one to write the dataset on the branch, or else the last one.
    job: JobOut | None


@router.get("/datasets/{id}/build", response=DatasetBuildState)
@live_view
def get_build_state(request: Request, id: UUID, branch: str = MASTER) -> DatasetBuildState:
    dataset = datasets.open_dataset(request.auth, id)
    fallbacks = default_fallbacks(request.auth, [id], branch) or []
    jobs = job_access.visible(request.auth).select_related("build")
    writers = jobs.filter(writes__dataset=dataset, build__branch=branch)
    job = writers.filter(status__in=UNFINISHED).first() or writers.last()
    return DatasetBuildState(
        buildable=JobSpec.in_force().filter(output=dataset, branch__in=[branch, *fallbacks]).exists(),
        fallbacks=fallbacks,
        job=briefly(request.auth, [job])[job.pk] if job else None,
    )


@router.post("/builds/{int:id}/retry", response=BuildHead)
def retry_build(request: Request, id: int, agreed: str | None = None) -> dict[str, object]:
    """`agreed` is as in `POST /builds`."""
    return heads_of(request.auth, [retrying.retry(request.auth, id, agreed)])[0]
