from uuid import UUID

from ninja import Router, Schema

from catalog.api.base import Request
from catalog.models import MASTER
from live import changes
from live.views import live_view
from workbook.access import open_branch
from workbook.branching import branches, protection
from workbook.models import Branch

router = Router(tags=["branches"])


class BranchOut(Schema):
    name: str
    parent: str | None
    protected: bool
    # `allows_runs` says whether Run stays on while the branch is protected.
    allows_runs: bool
    created_by: str | None


class NewBranch(Schema):
    name: str


class BranchProtection(Schema):
    protected: bool
    allows_runs: bool = False


@router.get("/workbooks/{id}/branches", response=list[BranchOut])
@live_view
def list_branches(request: Request, id: UUID) -> list[BranchOut]:
    changes.only_about()
    listed = open_branch(request.auth, id, MASTER).workbook.named_branches().order_by("name")
    return [_describe(b) for b in listed.select_related("parent", "created_by")]


@router.post("/workbooks/{id}/branches", response=BranchOut)
def create_branch(request: Request, id: UUID, body: NewBranch, branch: str = MASTER) -> BranchOut:
    """Creates a child of `branch`."""
    return _describe(branches.create(request.auth, id, branch, body.name))


@router.delete("/workbooks/{id}/branches", response={204: None})
def delete_branch(request: Request, id: UUID, branch: str) -> None:
    branches.delete(request.auth, id, branch)


@router.put("/workbooks/{id}/protection", response=BranchOut)
def protect_branch(request: Request, id: UUID, body: BranchProtection, branch: str = MASTER) -> BranchOut:
    return _describe(protection.protect(request.auth, id, branch, **body.model_dump()))


def _describe(branch: Branch) -> BranchOut:
    return BranchOut(
        name=branch.name,
        parent=branch.parent.name if branch.parent else None,
        protected=branch.protected,
        allows_runs=branch.runs_while_protected,
        created_by=branch.created_by.username if branch.created_by else None,
    )
