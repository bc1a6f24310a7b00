from uuid import UUID

from ninja import Router, Schema

from catalog.api.base import Request
from catalog.models import MASTER
from exchange.to_code import committing, history
from repositories import targets
from workbook.access import open_branch
from workbook.kinds import NodeKind

router = Router(tags=["export to code"])


class ExportableNode(Schema):
    id: str
    name: str
    kind: NodeKind
    saved: bool
    parents: list[str]
    # A node and its outputs are exported together.
    outputs: list[str]
    # The obstacle says why the node can't be exported.
    obstacle: str | None
    # The note says why the node's output may differ from its dataset.
    note: str | None


class PythonExportIn(Schema):
    repository: UUID
    # The ancestors of these nodes are exported too.
    nodes: list[str]
    # The export goes to this new branch of the repository, which by default is named after the workbook.
    to_branch: str | None = None


class JavaExportIn(Schema):
    repository: UUID
    # The landing is the one that the plan gave. Changing its `branch` makes a new branch.
    landing: committing.Landing


@router.get("/workbooks/{id}/python-export", response=list[ExportableNode])
def list_exportable_nodes(request: Request, id: UUID, branch: str = MASTER) -> list[ExportableNode]:
    """Lists the nodes, with parents before their children."""
    opened = open_branch(request.auth, id, branch)
    reasons, graph = committing.python_obstacles(opened), opened.graph
    notes = history.notes(graph, graph.in_run_order)
    return [
        ExportableNode(
            **node.model_dump(include={"id", "name", "kind", "saved"}),
            parents=graph.parents[node.id],
            outputs=[output.id for output in graph.outputs_of(node)],
            obstacle=reasons.get(node.id),
            note=notes.get(node.name),
        )
        for node in graph.in_run_order
    ]


@router.post("/workbooks/{id}/python-export", response=committing.Exported)
def export_python(request: Request, id: UUID, body: PythonExportIn, branch: str = MASTER) -> committing.Exported:
    opened = open_branch(request.auth, id, branch)
    return committing.export_python(opened, targets.by_id(request.auth, body.repository), body.nodes, body.to_branch)


@router.get("/workbooks/{id}/java-export", response=dict[str, str])
def list_java_todos(request: Request, id: UUID, branch: str = MASTER) -> dict[str, str]:
    """Returns the reason why each node would be a TODO method, by the node's name."""
    return committing.java_todos(open_branch(request.auth, id, branch))


@router.get("/repositories/{id}/java-export-plan", response=committing.JavaPlan)
def plan_java_export(request: Request, id: UUID, base: str | None = None) -> committing.JavaPlan:
    """Lists what an export to `base`, or to a new branch that starts there, would delete and replace."""
    return committing.plan_java(targets.by_id(request.auth, id), base)


@router.post("/workbooks/{id}/java-export", response=committing.Exported)
def export_java(request: Request, id: UUID, body: JavaExportIn, branch: str = MASTER) -> committing.Exported:
    opened = open_branch(request.auth, id, branch)
    return committing.export_java(opened, targets.by_id(request.auth, body.repository), body.landing)
