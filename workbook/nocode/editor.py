"""While a no-code node is edited, its steps are checked and previewed here."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from builds.models import Job
from common import dag
from common.errors import Refused
from runtime.values.types import Column
from workbook import assistance, console
from workbook.access import open_branch
from workbook.graph import wiring
from workbook.graph.manual_entry import ManualTable
from workbook.graph.model import Graph, Node, free_name
from workbook.nocode import checks
from workbook.nocode.columns import Shape
from workbook.nocode.model import StepList
from workbook.running import open_to_run, submit
from workbook.states import states_of

PICKS = {
    "python": "def {name}({parameters}):\n    return {tables}[{key}]\n",
    "r": "{name} <- function({parameters}) {tables}[[{key}]]\n",
}


@dataclass(frozen=True)
class CheckedStepList:
    sql: str
    # The problem says why the node can't run, if it can't.
    problem: str
    # Each step's id maps to the line of the SQL on which the step starts.
    starts: dict[str, int]
    # Each input's alias maps to its shape.
    inputs: dict[str, Shape]
    steps: list[checks.CheckedStep]
    result: Shape


def check(user: User, workbook_id: UUID, branch: str, node_id: str, step_list: StepList) -> CheckedStepList:
    opened = open_branch(user, workbook_id, branch)
    graph = _as_typed(opened.graph, node_id, step_list)
    above = dag.reachable(graph.parents, [node_id], lambda key: graph.nodes[key].traits.has_steps)
    results = assistance.columns_by_node(opened, list(above))
    shapes: dict[str, Shape] = {}
    for parent in (each for each in graph.in_run_order if each.id in above):
        shapes[parent.id] = _shape(parent, results.get(parent.id), shapes)
    node = graph.nodes[node_id]
    inputs, compiled = _inputs(node, shapes), node.compiled()
    return CheckedStepList(compiled.sql, compiled.problem, compiled.starts, inputs, *checks.check(step_list, inputs))


@transaction.atomic
def preview(user: User, workbook_id: UUID, branch: str, node_id: str, step_list: StepList) -> Job:
    """Runs the steps as the user's own command, which leaves the node's result and every dataset alone."""
    opened = open_to_run(user, workbook_id, branch)
    graph = _as_typed(opened.graph, node_id, step_list)
    node = graph.nodes[node_id].but(id=f"preview:{node_id}", saved=False)
    if problem := node.compiled().problem:
        raise Refused(problem)
    # An input that only a later step reads need not be computed.
    node = node.but(inputs=tuple(edge for edge in node.inputs if edge.alias in step_list.inputs))
    states = states_of(opened)
    unbuilt = (each for each in graph.nodes.values() if each.saved and not states[each.id].head)
    computed = (stand_in for each in unbuilt for stand_in in _stand_ins(graph, each))
    spec = opened.compiler(graph.put(node, *computed)).spec(node.id, console=console.key_of(opened, "sql"))
    return submit(opened, [spec], {}).jobs.get()


def _stand_ins(graph: Graph, node: Node) -> list[Node]:
    """Returns unsaved nodes that compute what a dataset would hold. An output picks its table from its maker's."""
    if not node.traits.is_output:
        return [node.but(saved=False)]
    maker = graph.maker(node)
    maker = maker.but(id=f"preview:{maker.id}")
    tables = free_name("tables", maker.aliases)
    # The maker's inputs come along, since they give back the types that R and pandas can't hold.
    edges = (node.inputs[0].model_copy(update={"source": maker.id, "alias": tables, "type": "object"}), *maker.inputs)
    spell = "`{}`".format if maker.kind == "r" else str
    parameters = ", ".join(spell(edge.alias) for edge in edges)
    code = PICKS[maker.kind].format(
        name=spell(node.name), parameters=parameters, tables=tables, key=json.dumps(node.key)
    )
    return [maker, node.but(kind=maker.kind, code=code, inputs=edges, saved=False)]


def _as_typed(graph: Graph, node_id: str, step_list: StepList) -> Graph:
    """Returns the graph with the edges that the node will have once this list of steps is saved."""
    return wiring.set_steps(graph, node_id, step_list, [])


def _shape(node: Node, result: tuple[list[Column], bool] | None, above: Mapping[str, Shape]) -> Shape:
    columns, is_current = result or (None, False)
    # A run reads a saved node's dataset as it is, whatever the node says by now.
    if not is_current and not (columns and node.saved):
        if node.traits.has_cells:
            return Shape([Column(name=c.name, type=c.type) for c in ManualTable.model_validate_json(node.code).columns])
        if node.traits.has_steps and (foreseen := checks.check(node.recipe, _inputs(node, above))[1]).columns:
            return foreseen
    return Shape(columns, is_old=bool(columns) and not is_current)


def _inputs(node: Node, shapes: Mapping[str, Shape]) -> dict[str, Shape]:
    return {edge.alias: shapes[edge.source] for edge in node.inputs}
