from typing import Annotated
from uuid import UUID

from django.db import transaction
from ninja import Query, Router, Schema
from pydantic import StringConstraints

from catalog.api.base import Request
from catalog.models import MASTER
from live import changes
from live.views import live_view
from workbook.access import open_branch
from workbook.api.merge_review import MergeOut, MergeReview, describe_merge, review
from workbook.api.run_routes import RunOut
from workbook.branching import holding, merging, previews
from workbook.graph.merge import Resolution
from workbook.models import Merge

router = Router(tags=["merges"])

MAX_LISTED = 100
MAX_COMMENT_LENGTH = 20_000


class NewMerge(Schema):
    # With False, the merge takes the parent's changes into the branch.
    into_parent: bool = True


class MergeResolution(Schema):
    key: str
    # A null resolution opens the conflict again.
    resolution: Resolution | None


class MergeRunOptions(Schema):
    run_outside: list[str] = []


class MergeRun(RunOut):
    # These nodes reach outside and were not agreed to, so neither they nor what needs them is run.
    skipped: list[str]


class MergeRequestIn(Schema):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    description: Annotated[str, StringConstraints(max_length=MAX_COMMENT_LENGTH)] = ""


class MergeComment(Schema):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_COMMENT_LENGTH)]


class MergeApproval(Schema):
    # The user reviewed this version.
    version: int


class MergeCompletion(MergeApproval):
    delete_source: bool = False
    # With `anyway`, the merge goes ahead although a node failed.
    anyway: bool = False


@router.get("/workbooks/{id}/merges", response=list[MergeOut])
@live_view
def list_merges(request: Request, id: UUID) -> list[MergeOut]:
    """Lists every open merge request, and then the latest merges that ended."""
    changes.only_about()
    merges = open_branch(request.auth, id, MASTER).workbook.merges.select_related("author").order_by("-updated_at")
    listed = [*merges.filter(status=Merge.Status.REQUESTED), *merges.exclude(status__in=Merge.LIVE)[:MAX_LISTED]]
    return [describe_merge(merge) for merge in listed]


@router.post("/workbooks/{id}/merges", response=MergeOut)
def preview_merge(request: Request, id: UUID, body: NewMerge, branch: str) -> MergeOut:
    return describe_merge(previews.preview(request.auth, id, branch, into_parent=body.into_parent))


@router.get("/merges/{id}", response=MergeReview)
@live_view
def get_merge(request: Request, id: int) -> MergeReview:
    return review(request.auth, previews.find(request.auth, id))


@router.delete("/merges/{id}", response={204: None})
def close_merge(request: Request, id: int) -> None:
    merging.close(request.auth, id)


@router.post("/merges/{id}/update", response=MergeOut)
def update_merge(request: Request, id: int) -> MergeOut:
    return describe_merge(previews.update(request.auth, id))


@router.post("/merges/{id}/resolve", response=MergeOut)
def resolve_conflict(request: Request, id: int, body: MergeResolution) -> MergeOut:
    return describe_merge(previews.resolve(request.auth, id, body.key, body.resolution))


@router.post("/merges/{id}/run", response=MergeRun)
def run_affected(request: Request, id: int, options: Query[MergeRunOptions]) -> MergeRun:
    """A node that reaches outside runs only if `run_outside` names it. The review lists such nodes as `outside`."""
    with transaction.atomic():
        build = previews.run_affected(request.auth, id, agreed=options.run_outside)
        waiting = holding.names_in(previews.awaiting_agreement(previews.open_live(request.auth, id)))
    skipped = [name for name in waiting if name not in options.run_outside]
    return MergeRun(build=build.pk, jobs=list(build.jobs.values_list("pk", flat=True)), skipped=skipped)


@router.post("/merges/{id}/request", response=MergeOut)
def request_merge(request: Request, id: int, body: MergeRequestIn) -> MergeOut:
    return describe_merge(merging.request(request.auth, id, body.title, body.description))


@router.post("/merges/{id}/comments", response=MergeOut)
def comment_on_merge(request: Request, id: int, body: MergeComment) -> MergeOut:
    return describe_merge(merging.comment(request.auth, id, body.text))


@router.post("/merges/{id}/approve", response=MergeOut)
def approve_merge(request: Request, id: int, body: MergeApproval) -> MergeOut:
    return describe_merge(merging.approve(request.auth, id, body.version))


@router.post("/merges/{id}/complete", response=MergeOut)
def complete_merge(request: Request, id: int, body: MergeCompletion) -> MergeOut:
    merge = merging.complete(request.auth, id, body.version, delete_source=body.delete_source, anyway=body.anyway)
    return describe_merge(merge)


@router.post("/merges/{id}/revert", response=MergeOut)
def revert_merge(request: Request, id: int, agreed: str | None = None) -> MergeOut:
    """`agreed` is as in `POST /builds`, and is about the history that the next jobs would discard."""
    return describe_merge(merging.revert(request.auth, id, agreed))
