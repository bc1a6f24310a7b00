"""The `branch` command takes in one step what the browser's review of a merge takes in several."""

from uuid import UUID

from django.db import transaction
from ninja import Router, Schema

from builds.models import Build
from catalog import dependents
from catalog.api.base import Request
from catalog.permissions import Role
from common.errors import Conflict
from common.report import Report
from workbook.access import open_branch
from workbook.api.merge_routes import NewMerge
from workbook.branching import holding, merging, previews, reports

router = Router(tags=["merges"])


class BranchReaders(Schema):
    readers: dependents.Dependents
    lines: list[str]


class RunningPreview(Schema):
    merge: int
    build: int


class PreviewIn(NewMerge):
    # With this option, the nodes that reach outside are run too.
    run_outside: bool = False

    def agreed(self) -> holding.Agreed:
        return "all" if self.run_outside else ()


class MergeNowIn(PreviewIn):
    # `reviewed` is the version that a preview's report gave. Without it, the present state is merged.
    reviewed: str | None = None
    anyway: bool = False
    # The caller sends back the last answer's revision once that answer's build has ended.
    revision: int | None = None


class MergeNowOut(Schema):
    """The merge is done and has a report, or else a protected branch needs a build of its rows and tests first."""

    report: Report | None = None
    build: int | None = None
    revision: int | None = None


@router.get("/workbooks/{id}/branch-readers", response=BranchReaders)
def list_branch_readers(request: Request, id: UUID, branch: str) -> BranchReaders:
    """Says what depends on a branch, for someone who could delete it."""
    open_branch(request.auth, id, branch, Role.EDITOR)
    readers = dependents.find(request.auth, [id], branch)
    return BranchReaders(readers=readers, lines=readers.lines())


@router.post("/workbooks/{id}/preview-and-run", response=RunningPreview)
def preview_and_run(request: Request, id: UUID, body: PreviewIn, branch: str) -> RunningPreview:
    with transaction.atomic():
        merge = previews.preview(request.auth, id, branch, into_parent=body.into_parent)
        build = previews.run_affected(request.auth, merge.pk, agreed=body.agreed())
        return RunningPreview(merge=merge.pk, build=build.pk)


@router.get("/merges/{id}/report", response=Report)
def get_merge_report(request: Request, id: int) -> Report:
    return reports.of_preview(previews.open_live(request.auth, id))


@router.post("/workbooks/{id}/merge-now", response=MergeNowOut)
def merge_now(request: Request, id: UUID, body: MergeNowIn, branch: str) -> MergeNowOut:
    """A refusal has `unseen` if the merge is not what was reviewed, and `failing` if one of its nodes failed."""
    user, into_parent = request.auth, body.into_parent

    def under_way() -> previews.Live:
        live = previews.under_way(user, id, branch, into_parent=into_parent)
        if live is None or body.revision not in (None, live.merge.result_id):
            raise previews.Unseen
        return live

    try:
        reviewed = body.reviewed if body.revision is None else merging.label(under_way().merge)
        outcome = merging.merge_now(
            user,
            id,
            branch,
            into_parent=into_parent,
            reviewed=reviewed,
            anyway=body.anyway,
            remake=body.revision is None,
            agreed=body.agreed(),
        )
        if isinstance(outcome, Build):
            return MergeNowOut(build=outcome.pk, revision=under_way().merge.result_id)
    except previews.Unseen as refusal:
        raise Conflict(str(refusal), unseen=True) from None
    except merging.Failing as refusal:
        raise Conflict(str(refusal), failing=True) from None
    return MergeNowOut(report=reports.of_merge(user, outcome))
