"""Reconciling merges two graphs into a valid one, since two sides that are each fine can be wrong together."""

from collections.abc import Mapping
from itertools import pairwise, permutations

from common import dag
from workbook.graph import returning, several_outputs, wiring
from workbook.graph.merge import Clash, Resolution, Resolver, merge, without_lost_groups
from workbook.graph.model import Graph, Node, free_name
from workbook.graph.parts.rules import Side
from workbook.templating import instances

Sides = Mapping[Side, Graph]


def reconcile(
    base: Graph, ours: Graph, theirs: Graph, resolutions: Mapping[str, Resolution]
) -> tuple[Graph, list[Clash]]:
    """Returns the merged graph and every clash, resolved or not. An unresolved clash falls to our side."""
    resolver = Resolver(resolutions)
    sides: Sides = {"ours": ours, "theirs": theirs}
    graph, _ = merge(base, ours, theirs, resolver)
    blended = [node.id for node in graph.nodes.values() if _is_blend(node, sides)]
    graph = _settle_missing(graph, sides, resolver)
    graph = _with_outputs_of_kept(graph, sides, base, resolver)
    graph = _settle_cycles(graph, sides, resolver)
    for holder, deleter in ((ours, theirs), (theirs, ours)):
        kept = [key for key in base.nodes if key in graph.nodes and key not in deleter.nodes]
        graph = returning.with_readers(graph, kept, holder)
    graph = _settle_outputs(graph, sides, resolver)
    graph = _settle_names(graph, sides, resolver)
    for node_id in filter(graph.nodes.__contains__, blended):
        graph = wiring.follow_code(graph, node_id, [])
    return instances.settle(graph, ours), resolver.clashes


def _is_blend(node: Node, sides: Sides) -> bool:
    """Tells whether neither side has this code with these edges, in which case the two may not agree."""
    known = (side.nodes.get(node.id) for side in sides.values())
    logic = node.code, node.recipe, set(node.inputs)
    return all(other is None or (other.code, other.recipe, set(other.inputs)) != logic for other in known)


def _settle_missing(graph: Graph, sides: Sides, resolver: Resolver) -> Graph:
    """Settles each node that one side deleted and the other began to read."""
    while missing := sorted(graph.children.keys() - graph.nodes.keys()):
        key = missing[0]
        side = sides[resolver.decide("missing", key, others=tuple(sorted(graph.children[key]))).side]
        graph = without_lost_groups(graph.put(side.nodes[key])) if key in side.nodes else wiring.delete(graph, [key])
    return graph


def _with_outputs_of_kept(graph: Graph, sides: Sides, base: Graph, resolver: Resolver) -> Graph:
    """A maker that is kept against its deletion keeps its outputs, unless one had a clash of its own."""
    disputed = {clash.item for clash in resolver.clashes}
    for holder, deleter in permutations(sides.values()):
        kept = (key for key in base.nodes if key in graph.nodes and key not in deleter.nodes)
        outputs = [each for key in kept for each in holder.outputs.get(key, ())]
        graph = graph.put(*(each for each in outputs if each.id not in graph.nodes and each.id not in disputed))
    return without_lost_groups(graph)


def _settle_outputs(graph: Graph, sides: Sides, resolver: Resolver) -> Graph:
    """Settles each node whose outputs don't go with what the other side did, such as saving or reading it."""
    for key in sorted(graph.outputs):
        graph = several_outputs.left_to_heir(graph, key)
        if graph.problem_as_maker(graph.nodes[key]):
            others = tuple(each.id for each in graph.outputs[key])
            state = graph.nodes[key].saved, sorted(each.id for each in graph.readers_of(key))
            graph = several_outputs.as_on(graph, key, sides[resolver.decide("outputs", key, state, others=others).side])
    return graph


def _settle_cycles(graph: Graph, sides: Sides, resolver: Resolver) -> Graph:
    """No side has a cycle, so dropping the edges that the chosen side lacks always breaks it."""
    while cycle := dag.find_cycle(dict(sorted(graph.parents.items()))):
        side = sides[resolver.decide("cycle", cycle[0], others=tuple(cycle[1:-1])).side]
        for source, target in pairwise(cycle):
            # An output can't lose its edge, so the edge to its reader goes instead.
            is_foreign = graph.nodes[source].traits.is_output and side.parents.get(source) != graph.parents[source]
            if not graph.nodes[target].traits.is_output and (is_foreign or source not in side.parents.get(target, ())):
                graph = wiring.disconnect(graph, source, target)
    return graph


def _settle_names(graph: Graph, sides: Sides, resolver: Resolver) -> Graph:
    """The chosen side's node keeps the name, and the other gets a number."""
    while twin := next((node for node in graph.nodes.values() if graph.named[node.name] is not node), None):
        holder = sides["ours"].named.get(twin.name)
        ours, theirs = sorted((twin.id, graph.named[twin.name].id), key=lambda key: not holder or key != holder.id)
        loser = theirs if resolver.decide("name", ours, twin.name, others=(theirs,)).side == "ours" else ours
        graph = wiring.rename(graph, loser, free_name(twin.name, graph.named), [])
    return graph
