from uuid import UUID

from ninja import Router, Schema

from builds.api.schemas import JobOut, briefly
from builds.jobs import queue
from builds.models import Job
from catalog.api.base import Request
from catalog.models import MASTER
from catalog.permissions import Role
from database.snapshot import reads_only
from live import changes
from live.views import live_view
from runtime.protocol import InputType
from workbook import assistance, console
from workbook.access import open_branch, setup_of
from workbook.api.schemas import EditedOut, describe_edit
from workbook.code.assistant import Completion, Help
from workbook.code.problems import Problem
from workbook.console import ConsoleLanguage
from workbook.graph.edits.draft import Ids
from workbook.graph.model import ItemId, Text

router = Router(tags=["workbooks"])

HISTORY_LENGTH = 100


class CodeIn(Schema):
    # The id is a node's, or one such as "global:python" or "console:python".
    id: str
    text: Text


class CursorIn(CodeIn):
    # Lines count from 1, and columns from 0.
    line: int
    column: int


class NodeIds(Schema):
    ids: Ids


class HoverOut(Schema):
    help: Help | None


class ReturnedNames(Schema):
    # The names are null unless the code returns its tables in a literal dict or named list.
    names: list[str] | None


class CommandIn(Schema):
    text: Text
    # The types are by node id. A node that is not listed arrives as a Spark table.
    types: dict[ItemId, InputType] = {}


class CommandOut(Schema):
    text: str
    job: JobOut


class CommandToNode(Schema):
    job: UUID
    # The new node gets this id.
    node: ItemId
    since: int | None = None


@router.post("/workbooks/{id}/columns", response=dict[str, list[dict[str, str]]])
@reads_only
def get_columns(request: Request, id: UUID, body: NodeIds, branch: str = MASTER) -> dict[str, assistance.Columns]:
    """Returns the `name` and `type` of each column, for those of the nodes that have a result."""
    known = assistance.columns_by_node(open_branch(request.auth, id, branch), body.ids)
    return {key: columns for key, (columns, _) in known.items()}


@router.post("/workbooks/{id}/problems", response=list[Problem])
@reads_only
def get_problems(request: Request, id: UUID, body: CodeIn, branch: str = MASTER) -> list[Problem]:
    return assistance.problems_in(open_branch(request.auth, id, branch), body.id, body.text)


@router.post("/workbooks/{id}/returned-names", response=ReturnedNames)
@reads_only
def get_returned_names(request: Request, id: UUID, body: CodeIn, branch: str = MASTER) -> ReturnedNames:
    return ReturnedNames(names=assistance.returned_names(open_branch(request.auth, id, branch), body.id, body.text))


@router.post("/workbooks/{id}/completions", response=list[Completion])
@reads_only
def get_completions(request: Request, id: UUID, body: CursorIn, branch: str = MASTER) -> list[Completion]:
    opened = open_branch(request.auth, id, branch, Role.EDITOR)
    return assistance.complete(opened, body.id, body.text, body.line, body.column)


@router.post("/workbooks/{id}/hover", response=HoverOut)
@reads_only
def get_hover(request: Request, id: UUID, body: CursorIn, branch: str = MASTER) -> HoverOut:
    opened = open_branch(request.auth, id, branch, Role.EDITOR)
    return HoverOut(help=assistance.hover(opened, body.id, body.text, body.line, body.column))


@router.get("/workbooks/{id}/console/{language}", response=list[CommandOut])
@live_view
def list_commands(request: Request, id: UUID, language: ConsoleLanguage, branch: str = MASTER) -> list[CommandOut]:
    """Lists the user's own last commands, oldest first."""
    changes.only_about(queue.work_of(request.auth.pk), setup_of(id))
    jobs = console.history(request.auth, id, branch, language).select_related("build")[:HISTORY_LENGTH]
    return _describe(request, list(jobs)[::-1])


@router.post("/workbooks/{id}/console/{language}", response=CommandOut)
def run_command(
    request: Request, id: UUID, language: ConsoleLanguage, body: CommandIn, branch: str = MASTER
) -> CommandOut:
    """Runs the command as a job. Cancelling the job interrupts the command."""
    return _describe(request, [console.run_command(request.auth, id, branch, language, body.text, body.types)])[0]


@router.delete("/workbooks/{id}/console/{language}", response={204: None})
def reset_console(request: Request, id: UUID, language: ConsoleLanguage, branch: str = MASTER) -> None:
    """Forgets the console's variables."""
    console.reset(request.auth, id, branch, language)


@router.post("/workbooks/{id}/nodes-from-console", response=EditedOut)
def add_command_to_graph(request: Request, id: UUID, body: CommandToNode, branch: str = MASTER) -> EditedOut:
    return describe_edit(console.add_to_graph(request.auth, id, branch, body.job, body.node), body.since)


def _describe(request: Request, jobs: list[Job]) -> list[CommandOut]:
    described = briefly(request.auth, jobs)
    return [CommandOut(text=job.plan["steps"][-1]["code"], job=described[job.pk]) for job in jobs]
