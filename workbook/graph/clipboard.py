"""Pasting nodes that were copied from this workbook or from another."""

import secrets
from collections.abc import Sequence
from contextlib import suppress

from catalog.errors import Refused
from workbook import code
from workbook.graph import layout, wiring
from workbook.graph.model import Edge, Graph, Node, free_name


def new_id() -> str:
    return secrets.token_hex(6)


def paste(graph: Graph, copied: Sequence[Node], at: tuple[int, int] | None) -> Graph:
    """Copies are unsaved, since a dataset has one producer. An import that is here already is used, not repeated."""
    imports: dict[object, str] = {(node.dataset, node.branch): node.id for node in graph.nodes.values() if node.dataset}
    ids = {node.id: imports.get((node.dataset, node.branch)) or new_id() for node in copied}
    fresh = [node for node in copied if ids[node.id] not in graph.nodes]
    names = {node.id: node.name for node in graph.nodes.values()}
    for node in fresh:
        names[ids[node.id]] = free_name(node.name[: code.MAX_NAME_LENGTH - 5], names.values())
    for name in (*(node.name for node in fresh), *(edge.alias for node in fresh for edge in node.inputs)):
        if problem := code.check_name(name):
            raise Refused(problem)
    copies = [_copy(graph, node, ids, names) for node in fresh]
    # Copies share their parameters with each other, and not with their originals.
    instance = {node.template.instance: new_id() for node in copies if node.template}
    copies = [
        node.but(template=pin.model_copy(update={"instance": instance[pin.instance]}))
        if (pin := node.template)
        else node
        for node in copies
    ]
    if at and copies:
        dx, dy = at[0] - min(node.x for node in copies), at[1] - min(node.y for node in copies)
        copies = [node.but(x=node.x + dx, y=node.y + dy) for node in copies]
    drop = layout.free_drop(copies, graph.nodes.values())
    return graph.put(*(node.but(y=node.y + drop) for node in copies))


def _copy(graph: Graph, node: Node, ids: dict[str, str], names: dict[str, str]) -> Node:
    def source_of(edge: Edge) -> str | None:
        outside = graph.nodes.get(edge.source) or graph.named.get(edge.alias)
        return ids.get(edge.source) or (outside.id if outside else None)

    edges = node.inputs if node.takes_inputs else ()
    inputs = tuple(edge.model_copy(update={"source": source}) for edge in edges if (source := source_of(edge)))
    group = node.group if node.group in graph.groups else None
    copy = wiring.with_inputs(wiring.with_name(node, names[ids[node.id]]), inputs)
    copy = copy.but(id=ids[node.id], saved=False, rid=None, group=group)
    for edge in inputs:
        with suppress(code.CannotRewrite):
            copy = wiring.with_alias(copy, edge.source, names[edge.source])
    return copy
