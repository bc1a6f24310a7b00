"""An export becomes a graph here. Pipeline files that disagree with flintbook.yml were edited, so they win."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import ValidationError

from common.errors import Refused
from common.validation import explain
from exchange import listed_tests
from exchange.entries import refusal
from exchange.format import Export, ExportedNode
from exchange.pipeline_code import fitted, language_and_code
from workbook.graph import layout, manual_entry
from workbook.graph.clipboard import new_id
from workbook.graph.model import ITEM, ColorGroup, Edge, Graph, Node, WorkbookSettings
from workbook.templating import instances
from workbook.testing.model import renamed

# A node keeps these fields when an export that says nothing of them replaces the graph.
KEPT = {"description", "chart", "shows_plot", "reads_outside", "group", "x", "y"}


def graph_of(export: Export, present: Graph, elsewhere: Mapping[str, str] | None = None) -> Graph:
    """Returns the export's graph, in which imports that are new to `present` are placeholders.

    `elsewhere` holds the ids of saved nodes that only other branches have, by the name of their dataset.
    """
    try:
        return _graph_of(export, present, elsewhere or {})
    except ValidationError as error:
        raise Refused(f"The export can't be imported. {explain(error.errors())}") from None


def _graph_of(export: Export, present: Graph, elsewhere: Mapping[str, str]) -> Graph:
    extra = export.sidecar
    names = {entry.rid: entry.alias for entry in export.imports} | {node.rid: node.name for node in export.nodes}
    names |= {output.rid: output.name for output in export.outputs}
    matches = _matches(names, present, {output.rid for output in export.outputs})
    ids = {rid: matches[rid].id if rid in matches else elsewhere.get(name) or new_id() for rid, name in names.items()}
    recorded = extra.nodes if extra else {}

    def fields(rid: str) -> dict[str, Any]:
        kept = matches[rid].model_dump(include=KEPT) if rid in matches and rid not in export.complete else {}
        kept |= {name: value for name, value in recorded.get(rid, {}).items() if name != "tests"}
        return kept | {"id": ids[rid], "name": names[rid], "rid": rid, "dataset": None}

    nodes = [_import(fields(entry.rid), matches.get(entry.rid), extra is None) for entry in export.imports]
    nodes += [_transform(exported, fields(exported.rid), ids) for exported in export.nodes]
    for output in export.outputs:
        edge = Edge(source=ids[output.maker], alias=names[output.maker])
        nodes.append(_output(fields(output.rid), edge, matches.get(output.rid), matches.get(output.maker)))
    groups = [ColorGroup.model_validate(group) for group in extra.groups] if extra else list(present.groups.values())
    nodes = [node if node.group in {group.id for group in groups} else node.but(group=None) for node in nodes]
    global_code = [
        ITEM.validate_python({"item": "global", "id": f"global:{language}", "code": _global_code(export, language)})
        for language in ("python", "r")
    ]
    # The original Code Workbook runs with ANSI mode off, and its workbooks count on that.
    settings = extra.settings if extra else present.settings.model_dump() | {"ansi": False}
    graph = Graph([*groups, *nodes, *global_code, WorkbookSettings.model_validate(settings | {"rid": export.rid})])
    graph.check()
    graph = graph.put(*(_with_tests(graph, ids[rid], rid, export, matches.get(rid)) for rid in names))
    placed = {*export.complete, *matches, *(rid for rid, listed in recorded.items() if listed.keys() & {"x", "y"})}
    return layout.place(graph, {ids[rid] for rid in names.keys() - placed})


def _matches(names: Mapping[str, str], present: Graph, outputs: Collection[str]) -> dict[str, Node]:
    """Matches the export's nodes to present ones, by rid and then by name, so they keep datasets and results."""
    matches = {node.rid: node for node in present.nodes.values() if node.rid and node.rid in names}
    # An output that took over its maker's dataset is exported under the rid that the maker had.
    matches = {rid: node for rid, node in matches.items() if not (rid in outputs and present.outputs_of(node))}
    left = {node.name: node for node in present.nodes.values() if node.rid not in matches}
    return {rid: left[name] for rid, name in names.items() if name in left} | matches


def _import(fields: dict[str, Any], match: Node | None, keep_branch: bool) -> Node:
    node = Node.model_validate(fields | {"kind": "import", "code": "", "inputs": (), "saved": False})
    if match is None or not match.traits.is_import:
        return node
    return node.but(dataset=match.dataset, branch=match.branch if keep_branch else node.branch)


def _output(fields: dict[str, Any], edge: Edge, match: Node | None, maker: Node | None) -> Node:
    """An output has its maker's dataset if it had that before, or takes the name under which the maker was saved."""
    own = {name: value for name, value in fields.items() if name in {*KEPT, "id", "name", "rid", "returned_as"}}
    is_heir = match.dataset_of == edge.source if match else maker and maker.saved and maker.name == fields["name"]
    made = {"kind": "output", "inputs": (edge,), "saved": True, "dataset_of": edge.source if is_heir else None}
    return Node.model_validate(own | made)


def _transform(exported: ExportedNode, fields: dict[str, Any], ids: Mapping[str, str]) -> Node:
    known = {edge["alias"]: edge for edge in fields.get("inputs", ())}
    order = {alias: position for position, alias in enumerate(known)}
    inputs = [
        {"type": edge.type} | known.get(edge.alias, {}) | {"alias": edge.alias, "source": ids[edge.rid]}
        for edge in sorted(exported.inputs, key=lambda edge: order.get(edge.alias, len(order)))
    ]
    fields = {"sorts_as": exported.sorts_as} | fields | {"inputs": inputs, "saved": exported.saved, "branch": None}
    if "kind" in fields:
        as_recorded = instances.rendered(Node.model_validate({"code": exported.code} | fields))
        if as_recorded.traits.has_cells:
            manual_entry.check(as_recorded)
        if language_and_code(as_recorded) == (exported.language, exported.code):
            # A no-code node's SQL is made from its steps, and is not its own.
            return as_recorded.but(code="") if as_recorded.traits.has_steps else as_recorded
    kind, code = ("table", json.dumps(exported.table)) if exported.table else (exported.language, exported.code)
    plain = {
        name: value
        for name, value in fields.items()
        if name in {*KEPT, "id", "name", "rid", "inputs", "saved", "write", "sorts_as"}
    }
    return Node.model_validate(plain | {"kind": kind, "code": code})


def _with_tests(graph: Graph, node_id: str, rid: str, export: Export, match: Node | None) -> Node:
    """A node keeps the tests that it has, unless the export lists some or its entry is complete."""
    node, entry = graph.nodes[node_id], export.sidecar.nodes.get(rid, {}) if export.sidecar else {}
    present = match.tests if match and node.traits.takes_inputs else ()
    if "tests" not in entry:
        return node if rid in export.complete else node.but(tests=present)
    try:
        tests = listed_tests.read(entry["tests"], present)
    except listed_tests.Malformed as cause:
        raise refusal(f"{rid}.tests", str(cause)) from None
    if tests and not node.traits.takes_inputs:
        raise refusal(f"{rid}.tests", f"{node.name} has no code or steps to test.")
    return node.but(tests=renamed(tests, "expected", {each.name: each.key for each in graph.outputs_of(node)}))


def _global_code(export: Export, language: str) -> str:
    written = export.global_code.get(language, "")
    exact = export.sidecar.global_code.get(language) if export.sidecar else None
    return exact if exact is not None and fitted(exact) == written else written
