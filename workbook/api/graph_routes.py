from typing import Annotated
from uuid import UUID

from ninja import Router, Schema
from pydantic import Field

from catalog import permissions, resources
from catalog.api.base import Request
from catalog.models import MASTER
from catalog.permissions import Role
from common.errors import Forbidden
from live import changes
from live.views import live_view
from workbook import editing, outputs, running
from workbook.access import OpenBranch, for_all_viewers, open_branch, require_imports, require_unprotected, setup_of
from workbook.api.schemas import EditedOut, GraphOut, describe_edit, describe_graph
from workbook.graph.edits import Edit

router = Router(tags=["workbooks"])


class NewWorkbook(Schema):
    name: str
    folder_id: UUID


class WorkbookOut(Schema):
    id: UUID
    name: str
    branch: str
    protected: bool
    # The viewer is the user who asks, and the role is theirs.
    viewer: str
    role: Role
    # These two say why the user can't edit, or can't run, this branch. Each is null if they can.
    cannot_edit: str | None
    cannot_run: str | None
    # The output folder is null if the user can't view it.
    output_folder: UUID | None
    output_path: str | None
    # This many of the workbook's datasets are in other folders.
    outputs_elsewhere: int


class Edits(Schema):
    edits: Annotated[list[Edit], Field(min_length=1, max_length=500)]
    # The editor sees this revision. An edit that would overwrite a later change is refused.
    based_on: int


class OutputFolder(Schema):
    folder_id: UUID
    move_existing: bool = True


@router.post("/workbooks", response=WorkbookOut)
def create_workbook(request: Request, body: NewWorkbook) -> WorkbookOut:
    workbook = editing.create_workbook(request.auth, body.name, body.folder_id)
    return _describe(open_branch(request.auth, workbook.pk, MASTER))


@router.get("/workbooks/{id}", response=WorkbookOut)
@live_view
def get_workbook(request: Request, id: UUID, branch: str = MASTER) -> WorkbookOut:
    changes.only_about(setup_of(id))
    return _describe(open_branch(request.auth, id, branch))


@router.get("/workbooks/{id}/graph", response=GraphOut)
@live_view
def get_graph(request: Request, id: UUID, branch: str = MASTER, since: int | None = None) -> GraphOut:
    if since:
        return describe_graph(open_branch(request.auth, id, branch), since)
    return for_all_viewers(request.auth, id, branch, describe_graph)


@router.post("/workbooks/{id}/edits", response=EditedOut)
def edit_graph(request: Request, id: UUID, body: Edits, branch: str = MASTER) -> EditedOut:
    """Applies all the edits or none.

    A conflict in text answers 409 with the `current` text, and with the `outcomes` if that wins and if the edit does.
    """
    return describe_edit(editing.edit(request.auth, id, branch, body.edits, body.based_on), body.based_on)


@router.put("/workbooks/{id}/output-folder", response={204: None})
def change_output_folder(request: Request, id: UUID, body: OutputFolder) -> None:
    outputs.change_folder(request.auth, id, body.folder_id, move_existing=body.move_existing)


def _describe(opened: OpenBranch) -> WorkbookOut:
    user, workbook = opened.user, opened.workbook
    folder = outputs.folder_of(workbook)
    path = resources.visible_paths(user, [folder]).get(folder)
    cannot_edit = cannot_run = None
    try:
        require_imports(user, open_branch(user, workbook.pk, opened.branch.name, Role.EDITOR).graph)
        require_unprotected(opened.branch)
    except Forbidden as refusal:
        cannot_edit = str(refusal)
    try:
        running.open_to_run(user, workbook.pk, opened.branch.name)
    except Forbidden as refusal:
        cannot_run = str(refusal)
    return WorkbookOut(
        id=workbook.pk,
        name=workbook.resource.name,
        branch=opened.branch.name,
        protected=opened.branch.protected,
        viewer=user.username,
        role=permissions.role_on(user, workbook.pk) or Role.VIEWER,
        cannot_edit=cannot_edit,
        cannot_run=cannot_run,
        output_folder=folder if path else None,
        output_path=path,
        outputs_elsewhere=outputs.elsewhere(workbook).count(),
    )
