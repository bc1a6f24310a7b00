"""Console commands see the nodes as variables. Each runs as a job, in a kernel that keeps its state."""

from collections.abc import Mapping
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from builds.jobs import sessions
from builds.models import Job, Status
from catalog.permissions import Role
from common.errors import NotFound, Refused
from runtime.protocol import InputType
from workbook import code
from workbook.access import OpenBranch, open_branch
from workbook.editing import Edited, edit
from workbook.graph import wiring
from workbook.graph.edits import Edit
from workbook.graph.edits.nodes import AddNode, SetInputType
from workbook.graph.model import Edge, Graph, Node, free_name
from workbook.running import open_to_run, submit
from workbook.session import module_key

ConsoleLanguage = Literal["python", "sql", "r"]
# A console's key can't clash with a node's, because no node's id has a colon.
KEY = "console:{branch}:{language}"
RECALLED_COMMANDS = 30
RECALLED_LENGTH = 3000


@transaction.atomic
def run_command(
    user: User, workbook_id: UUID, branch: str, language: ConsoleLanguage, command: str, types: Mapping[str, InputType]
) -> Job:
    """`types` holds the input type of each node that should not arrive as a Spark table, by node id."""
    opened = open_to_run(user, workbook_id, branch)
    mentioned = _mentioned(opened.graph, language, command)
    for problem in filter(None, map(opened.graph.why_unreadable, mentioned)):
        raise Refused(problem)
    inputs = tuple(
        Edge(source=node.id, alias=node.name, type=types.get(node.id, "spark") if language != "sql" else "spark")
        for node in mentioned
    )
    key = key_of(opened, language)
    node = Node(id="console", name="console", kind=language, code=command, inputs=inputs).but(id=key)
    return submit(opened, [opened.compiler(opened.graph.put(node)).spec(key, console=key)], {}).jobs.get()


def history(user: User, workbook_id: UUID, branch: str, language: ConsoleLanguage) -> QuerySet[Job]:
    """Returns the user's own commands, newest first."""
    return _commands(open_branch(user, workbook_id, branch), language)


def earlier_code(opened: OpenBranch) -> str:
    """Returns the last Python commands that worked, from which completion learns the console's variables."""
    plans = _commands(opened, "python").filter(status=Status.SUCCEEDED).values_list("plan", flat=True)
    texts = [plan["steps"][-1]["code"] for plan in plans[:RECALLED_COMMANDS]]
    return "".join(f"{text}\n" for text in reversed(texts) if len(text) <= RECALLED_LENGTH)


def reset(user: User, workbook_id: UUID, branch: str, language: ConsoleLanguage) -> None:
    opened = open_branch(user, workbook_id, branch, Role.EDITOR)
    sessions.close_console(module_key(opened), key_of(opened, language))


@transaction.atomic
def add_to_graph(user: User, workbook_id: UUID, branch: str, job_id: UUID, node_id: str) -> Edited:
    graph = open_branch(user, workbook_id, branch, Role.EDITOR).graph
    job = Job.objects.filter(pk=job_id, source=workbook_id, build__user=user, private=True).first()
    if job is None:
        raise NotFound("You ran no such command here.")
    step, name = job.read_plan().steps[-1], free_name("unnamed", graph.named)
    text = code.command_to_node(step.language, step.code, name, [argument.alias for argument in step.arguments])
    edits: list[Edit] = [AddNode(op="add_node", id=node_id, kind=step.language, name=name, code=text)]
    typed = (argument for argument in step.arguments if argument.type != "spark")
    edits += [
        SetInputType(op="set_input_type", id=node_id, alias=argument.alias, type=argument.type) for argument in typed
    ]
    return edit(user, workbook_id, branch, edits)


def _commands(opened: OpenBranch, language: str) -> QuerySet[Job]:
    own = Job.objects.filter(source=opened.workbook.pk, key=key_of(opened, language), build__user=opened.user)
    return own.order_by("-turn")


def key_of(opened: OpenBranch, language: str) -> str:
    return KEY.format(branch=opened.branch.pk, language=language)


def _mentioned(graph: Graph, language: str, command: str) -> list[Node]:
    found = (
        wiring.node_called(graph, name, any_case=language == "sql") for name in code.mentioned_names(language, command)
    )
    return sorted({node.id: node for node in found if node}.values(), key=lambda node: node.name)
