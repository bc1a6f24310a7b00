"""Before code runs, the editor can show its parents' columns, its problems and its completions."""

from contextlib import suppress

from builds.environments import shared_code
from builds.environments.models import Pin
from builds.jobs import job_access, queue
from catalog import permissions
from common.errors import NotFound
from database.snapshot import release_snapshot
from runtime.values.types import Column, describe
from workbook import console
from workbook.access import OpenBranch
from workbook.code import assistant, returned
from workbook.code.problems import Problem, problems
from workbook.code.text import line_starts
from workbook.graph import wiring
from workbook.graph.model import Node
from workbook.states import State, states_of

Columns = list[Column]


def columns_by_node(opened: OpenBranch, node_ids: list[str]) -> dict[str, tuple[Columns, bool]]:
    """Returns the columns of each node's last result that the user may see, and whether that result is current."""
    states = {key: state for key, state in states_of(opened).items() if key in node_ids}
    datasets = permissions.allowed_among(opened.user, (state.dataset for state in states.values() if state.dataset))
    previews = job_access.with_readable_results(opened.user, (state.job for state in states.values() if state.job))

    def columns(state: State) -> Columns | None:
        if state.dataset:
            return state.head.columns if state.head and str(state.dataset) in datasets else None
        with suppress(NotFound):
            if state.job and state.job.pk in previews:
                return describe(job_access.read_preview(state.job).schema)[1]
        return None

    return {key: (found, not state.causes) for key, state in states.items() if (found := columns(state))}


def problems_in(opened: OpenBranch, item_id: str, text: str) -> list[Problem]:
    if item_id.startswith("global:"):
        return problems(item_id.removeprefix("global:"), text, "", "", {}, is_global=True)
    node = _as_typed(opened, item_id, text)
    known = columns_by_node(opened, [edge.source for edge in node.inputs])
    names = {key: [column["name"] for column in columns] for key, (columns, current) in known.items() if current}
    parents = {edge.alias: names.get(edge.source) for edge in node.inputs}
    only_replaces = bool(opened.graph.saved_by(node)) and not opened.graph.keeps_history(node)
    return problems(
        node.kind, text, node.name, opened.graph.global_code(node.kind), parents, only_replaces=only_replaces
    )


def returned_names(opened: OpenBranch, node_id: str, text: str) -> list[str] | None:
    """Returns the names that the code gives its tables, if it shows them."""
    node = _as_typed(opened, node_id, text)
    return returned.names(node.kind, text, wiring.function_of(node)) if node.traits.is_function else None


def complete(opened: OpenBranch, item_id: str, text: str, line: int, column: int) -> list[assistant.Completion]:
    text, line = _after_earlier_commands(opened, item_id, text, line)
    context, pins = _python_context(opened, item_id), _viewable_pins(opened)
    release_snapshot()
    return assistant.complete(text, *context, line, column, pins)


def hover(opened: OpenBranch, item_id: str, text: str, line: int, column: int) -> assistant.Help | None:
    text, line = _after_earlier_commands(opened, item_id, text, line)
    context, pins = _python_context(opened, item_id), _viewable_pins(opened)
    release_snapshot()
    return assistant.hover(text, *context, line, column, pins)


def _viewable_pins(opened: OpenBranch) -> list[Pin]:
    return list(shared_code.viewable(opened.user, opened.graph.settings.shared_code))


def _after_earlier_commands(opened: OpenBranch, item_id: str, text: str, line: int) -> tuple[str, int]:
    earlier = console.earlier_code(opened) if item_id.startswith("console:") else ""
    return earlier + text, line + len(line_starts(earlier)) - 1


def _as_typed(opened: OpenBranch, node_id: str, text: str) -> Node:
    """Returns the node with the edges that it will have once this text is saved."""
    graph = opened.graph.put(opened.graph.node(node_id).but(code=text))
    return wiring.follow_code(graph, node_id, []).nodes[node_id]


def _python_context(opened: OpenBranch, item_id: str) -> tuple[str, dict[str, str]]:
    # Jedi reads files, so without a sandbox it is as good as running code.
    queue.require_trust(opened.user)
    graph = opened.graph
    if item_id.startswith("global:"):
        return "", {}
    if item_id.startswith("console:"):
        readable = (node.name for node in graph.nodes.values() if node.id not in graph.outputs)
        return graph.global_code("python"), dict.fromkeys(readable, "spark")
    return graph.global_code("python"), {edge.alias: edge.type for edge in graph.node(item_id).inputs}
