"""A deleted node that comes back, by whatever way, is read again by the nodes that read it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain

from common import dag
from common.errors import Refused
from workbook import code
from workbook.graph import wiring
from workbook.graph.model import Edge, Graph, Node, free_name
from workbook.graph.past import Past


def bring_back(graph: Graph, nodes: Sequence[Node], before: Graph, past: Past, notices: list[str]) -> Graph:
    """Adds the nodes. `before` is the graph that they were deleted from."""
    ids = [node.id for node in nodes]
    known = {*graph.nodes, *ids}
    taken = {*graph.named, *(node.name for node in nodes)}
    for node in nodes:
        if node.name in graph.named:
            name = free_name(node.name[: code.MAX_NAME_LENGTH - 5], taken)
            notices.append(f"Another node is named {node.name} now, so this one is {name}.")
            taken.add(name)
            node = wiring.with_name(node, name)
        graph = graph.put(fitted(graph, node, known))
    graph = with_readers(graph, ids, before)
    for node in nodes:
        graph = with_parents(graph, node, past, notices)
    for node_id in ids:
        graph = wiring.adopt_readers(graph, graph.nodes[node_id].name, past.inputs_of)
    return graph


def fitted(graph: Graph, node: Node, known: Collection[str]) -> Node:
    """Returns the node without the inputs and the colour group that are gone."""
    inputs = tuple(edge for edge in node.inputs if edge.source in known and may_read(graph, node, edge.source))
    return wiring.with_inputs(node, inputs).but(group=node.group if node.group in graph.groups else None)


def may_read(graph: Graph, node: Node, source_id: str) -> bool:
    """A source that has been given outputs since is the parent of only those."""
    return node.traits.is_output or source_id not in graph.outputs


def with_parents(graph: Graph, was: Node, past: Past, notices: list[str]) -> Graph:
    """Connects the parents that a node's code names: nodes that came back before it, or took a lost input's name."""
    node = graph.nodes[was.id]
    namesakes = [e.model_copy(update={"source": graph.named[e.alias].id}) for e in was.inputs if e.alias in graph.named]
    followed = wiring.follow_code(graph, node.id, notices, lambda key: chain(namesakes, past.inputs_of(key)))
    if {*followed.nodes[node.id].aliases} - {*node.aliases}:
        graph = followed
    bound = graph.nodes[was.id].aliases
    notices += [f"The input {alias} of {was.name} no longer exists." for alias in was.aliases if alias not in bound]
    return graph


def with_readers(graph: Graph, ids: Sequence[str], before: Graph) -> Graph:
    """Gives back the edges from these nodes that `before` had, but not to a reader that has moved on since."""
    ids = [key for key in ids if key in before.nodes]
    if not ids:
        return graph
    after_deleting = wiring.delete(before, ids)
    for was in (node for node in before.nodes.values() if node.id in graph.nodes and node.id in after_deleting.nodes):
        edges = [edge for edge in was.inputs if edge.source in ids and _is_free(graph, was.id, edge)]
        if not edges:
            continue
        reader, left = graph.nodes[was.id], after_deleting.nodes[was.id]
        is_untouched = (reader.kind, reader.code, reader.recipe) == (left.kind, left.code, left.recipe)
        if is_untouched and {*reader.aliases, *(edge.alias for edge in edges)} >= {*was.aliases}:
            graph = graph.put(_with_edges(reader.but(code=was.code), edges, was))
            continue
        for edge in edges:
            with suppress(Refused, code.CannotRewrite):
                graph = _reconnected(graph, was, left, edge)
    return graph


def _is_free(graph: Graph, reader_id: str, edge: Edge) -> bool:
    reader = graph.nodes[reader_id]
    is_bound = edge.alias in reader.aliases or edge.source in graph.parents[reader_id]
    return reader.traits.takes_inputs and not is_bound and edge.source not in dag.reachable(graph.children, [reader_id])


def _reconnected(graph: Graph, was: Node, left: Node, edge: Edge) -> Graph:
    """Gives the edge back to a reader that was edited since the deletion left it as `left`."""
    reader = graph.nodes[was.id]
    joined = _with_edges(reader, [edge], was)
    if asked := _asked(graph, joined, edge):
        return graph.put(_with_edges(reader, [asked], was))
    if _asked(graph, _with_edges(left, [edge], was), edge) or not reader.traits.is_function:
        return graph
    # The deletion took the parameter away, and the user did not, so it is put back.
    text = code.add_input(reader.kind, reader.code, wiring.function_of(reader), edge.alias)
    graph = graph.put(joined.but(code=text))
    return graph if edge.type == "spark" else wiring.set_input_type(graph, was.id, edge.alias, edge.type)


def _asked(graph: Graph, reader: Node, edge: Edge) -> Edge | None:
    """Returns the edge if the reader's code keeps it."""
    followed = wiring.follow_code(graph.put(reader), reader.id, []).nodes[reader.id]
    return next((kept for kept in followed.inputs if kept.source == edge.source), None)


def _with_edges(reader: Node, edges: Sequence[Edge], was: Node) -> Node:
    places = {alias: at for at, alias in enumerate(was.aliases)}
    return reader.but(inputs=tuple(sorted((*reader.inputs, *edges), key=lambda e: places.get(e.alias, len(places)))))
