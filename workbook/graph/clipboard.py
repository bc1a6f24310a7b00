"""Pasting adds nodes that were copied from this workbook or from another."""

import secrets
from collections.abc import Sequence
from contextlib import suppress

from common.errors import Refused
from workbook import code
from workbook.graph import layout, returning, wiring
from workbook.graph.model import Edge, Graph, Node, free_name
from workbook.graph.past import Past


def new_id() -> str:
    return secrets.token_hex(6)


def paste(graph: Graph, copied: Sequence[Node], at: tuple[int, int] | None, past: Past) -> Graph:
    """A node that was cut from here comes back as itself. An import that is here already is used, not repeated.

    Any other node becomes a copy, which is unsaved, since a dataset has one producer. Its outputs get new datasets.
    """
    imports: dict[object, str] = {(node.dataset, node.branch): node.id for node in graph.nodes.values() if node.dataset}
    absent = {n.id: n for n in copied if n.id not in graph.items and (n.dataset, n.branch) not in imports}
    deletions = past.before_deleting(absent)
    deleted = (before.nodes[key] for before, keys in deletions for key in keys)
    # A program may give the same ids to the nodes of two workbooks.
    cut = {was.id: was for was in deleted if (was.name, was.kind) == (absent[was.id].name, absent[was.id].kind)}
    for output in (node for node in copied if node.traits.is_output):
        makers = {edge.source for edge in output.inputs}
        if makers & {node.id for node in copied} - cut.keys():
            cut.pop(output.id, None)
        elif not makers or not (makers <= cut.keys() or (output.id in cut and makers <= graph.nodes.keys())):
            raise Refused(f"{output.name} is an output. Copy the node that returns it.")
    ids = {n.id: n.id if n.id in cut else imports.get((n.dataset, n.branch)) or new_id() for n in copied}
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
    copies = [_as_cut(node, cut[node.id]) if node.id in cut else _in_instance(node, instance) for node in copies]
    cards = layout.cards(copies)
    if at and cards:
        dx, dy = at[0] - min(node.x for node in cards), at[1] - min(node.y for node in cards)
        cards = [node.but(x=node.x + dx, y=node.y + dy) for node in cards]
    drop = layout.free_drop(graph.put(*copies), cards, graph.nodes.values())
    graph = graph.put(*copies, *(node.but(y=node.y + drop) for node in cards))
    for before, keys in deletions:
        graph = returning.with_readers(graph, [key for key in keys if key in cut], before)
    for key in cut:
        graph = wiring.adopt_readers(
            returning.with_parents(graph, graph.nodes[key], past, []), names[key], past.inputs_of
        )
    return graph


def _as_cut(node: Node, was: Node) -> Node:
    return node.but(saved=was.saved, rid=was.rid, dataset_of=was.dataset_of)


def _in_instance(node: Node, instance: dict[str, str]) -> Node:
    pin = node.template
    return node.but(template=pin.model_copy(update={"instance": instance[pin.instance]})) if pin else node


def _copy(graph: Graph, node: Node, ids: dict[str, str], names: dict[str, str]) -> Node:
    def source_of(edge: Edge) -> str | None:
        outside = graph.nodes.get(edge.source) or graph.named.get(edge.alias)
        return ids.get(edge.source) or (outside.id if outside and returning.may_read(graph, node, outside.id) else None)

    edges = node.inputs if node.traits.takes_inputs or node.traits.is_output else ()
    inputs = tuple(edge.model_copy(update={"source": source}) for edge in edges if (source := source_of(edge)))
    group = node.group if node.group in graph.groups else None
    copy = wiring.with_inputs(wiring.with_name(node, names[ids[node.id]]), inputs)
    copy = copy.but(id=ids[node.id], saved=node.traits.is_output, rid=None, dataset_of=None, group=group)
    for edge in inputs:
        with suppress(code.CannotRewrite):
            copy = wiring.with_alias(copy, edge.source, names[edge.source])
    return copy
