from uuid import UUID

from ninja import Router, Schema

from builds.api.schemas import JobOut, briefly
from catalog.api.base import Request
from catalog.models import MASTER
from database.snapshot import reads_only
from workbook.graph.model import ItemId
from workbook.nocode import editor
from workbook.nocode.checks import StepProblem
from workbook.nocode.model import Recipe

router = Router(tags=["workbooks"])


class RecipeIn(Schema):
    # A no-code node, and its steps as they are typed. They are not stored.
    id: ItemId
    recipe: Recipe


class RecipeColumn(Schema):
    name: str
    # Spark's type, "number" if it is only known to be one, or empty if it is unknown.
    type: str


class RecipeShape(Schema):
    # Null is unknown.
    columns: list[RecipeColumn] | None
    # They come from a result that is out of date.
    is_old: bool


class CheckedStepOut(Schema):
    id: str
    incoming: list[RecipeColumn] | None
    problems: list[StepProblem]


class CheckedRecipe(Schema):
    sql: str
    problem: str
    starts: dict[str, int]
    inputs: dict[str, RecipeShape]
    steps: list[CheckedStepOut]
    result: RecipeShape


@router.post("/workbooks/{id}/recipe/check", response=CheckedRecipe)
@reads_only
def check_recipe(request: Request, id: UUID, body: RecipeIn, branch: str = MASTER) -> editor.CheckedRecipe:
    """Its SQL, and the incoming columns and the problems of each step."""
    return editor.check(request.auth, id, branch, body.id, body.recipe)


@router.post("/workbooks/{id}/recipe/preview", response=JobOut)
def preview_recipe(request: Request, id: UUID, body: RecipeIn, branch: str = MASTER) -> JobOut:
    """To preview one step, leave out those after it."""
    job = editor.preview(request.auth, id, branch, body.id, body.recipe)
    return briefly(request.auth, [job])[job.pk]
