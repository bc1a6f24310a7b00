"""These functions find the nodes of a workbook whose next job would discard their history."""

from collections.abc import Collection, Mapping, Sequence

from builds.planning.discarding import Discard, Foresight
from builds.planning.increments import next_increment
from builds.planning.provenance import made_from
from builds.planning.staleness import Result
from catalog.models import Transaction
from workbook.access import OpenBranch
from workbook.graph.model import Graph

# Each stored node's id maps to the version of its dataset.
Versions = Mapping[str, Transaction | None]


def in_run(opened: OpenBranch, makers: Collection[str], full: Collection[str]) -> list[Discard]:
    if not any(opened.graph.saved_by(opened.graph.nodes[key]) for key in makers):
        return []
    heads = opened.heads(opened.compiler())
    return list(by_maker(opened, makers, heads, heads, full).values())


def after_change(opened: OpenBranch, before: Graph) -> list[Discard]:
    """Returns what the next jobs discard among the nodes that a change affects. `opened` has the changed graph."""
    graph, affected = opened.graph, opened.compiler().affected_since(opened.compiler(before))
    return in_run(opened, {graph.maker(graph.nodes[key]).id for key in affected}, ())


def by_maker(
    opened: OpenBranch, makers: Collection[str], read: Versions, present: Versions, full: Collection[str] = ()
) -> dict[str, Discard]:
    """The makers' jobs would read the versions in `read`, and write on top of those in `present`."""
    graph, compiler, foresight = opened.graph, opened.compiler(), Foresight(opened.branch.name)
    found = {}
    for node in graph.in_run_order:
        if node.id in makers and (saved := [each.id for each in graph.saved_by(node)]):
            computed, inputs = compiler.reach(node.id)
            heads: Sequence[Transaction | None] = [present.get(key) for key in saved]
            result = Result(next(filter(None, map(made_from, heads)), None), compiler.logic(computed), inputs, {})
            versions = {ref.key: head for ref in inputs if (head := read.get(ref.key))}
            increment = next_increment(result.logic, inputs, versions, heads, full=node.id in full)
            datasets = [compiler.outputs[key] for key in saved if key in compiler.outputs]
            if discard := foresight.discard(node.name, datasets, result, increment):
                found[node.id] = discard
    return found
