from uuid import UUID

from ninja import Router, Schema

from builds.api.schemas import JobOut, briefly
from catalog.api.base import Request
from catalog.models import MASTER
from database.snapshot import reads_only
from workbook.graph.model import ItemId
from workbook.nocode import editor
from workbook.nocode.checks import StepProblem
from workbook.nocode.model import StepList

router = Router(tags=["workbooks"])


class StepListIn(Schema):
    # The editor sends a no-code node's id and its steps as they are typed. The steps are not stored.
    id: ItemId
    step_list: StepList


class StepColumn(Schema):
    name: str
    # The type is Spark's, or "number" if it is only known to be one, or empty if it is unknown.
    type: str


class StepShape(Schema):
    # The columns are null if they are unknown.
    columns: list[StepColumn] | None
    # The columns come from a result that is out of date.
    is_old: bool


class CheckedStepOut(Schema):
    id: str
    incoming: list[StepColumn] | None
    problems: list[StepProblem]


class CheckedStepList(Schema):
    sql: str
    problem: str
    starts: dict[str, int]
    inputs: dict[str, StepShape]
    steps: list[CheckedStepOut]
    result: StepShape


@router.post("/workbooks/{id}/steps/check", response=CheckedStepList)
@reads_only
def check_steps(request: Request, id: UUID, body: StepListIn, branch: str = MASTER) -> editor.CheckedStepList:
    """Returns the node's SQL, and the incoming columns and the problems of each step."""
    return editor.check(request.auth, id, branch, body.id, body.step_list)


@router.post("/workbooks/{id}/steps/preview", response=JobOut)
def preview_steps(request: Request, id: UUID, body: StepListIn, branch: str = MASTER) -> JobOut:
    """Starts a job that previews the steps. To preview one step, leave out those after it."""
    job = editor.preview(request.auth, id, branch, body.id, body.step_list)
    return briefly(request.auth, [job])[job.pk]
