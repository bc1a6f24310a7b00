"""A merge's preview holds back whatever would run a node that reaches outside, until a user agrees to that node."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from builds.specs import Spec
from workbook import revisions, running
from workbook.access import OpenBranch
from workbook.models import Merge

# A user agrees to nodes by their names.
Agreed = Collection[str] | Literal["all"]


def not_agreed(scratch: OpenBranch, agreed: Agreed) -> set[str]:
    """Returns the nodes that may open no connection. Code that was copied or moved is known by no earlier run."""
    return {node.id for node in scratch.graph.nodes.values() if agreed != "all" and node.name not in agreed}


def reaching_outside(scratch: OpenBranch, merge: Merge, agreed: Agreed = ()) -> set[str]:
    """Returns the nodes that need agreement and lack it.

    A node that reaches outside on the target counts, whatever the branch did to its code or its switch.
    """
    merged, target = scratch.compiler(), scratch.compiler(revisions.load(merge.target_revision))
    on_target, seen = target.outside(target.graph.in_run_order), merged.sightings
    return not_agreed(scratch, agreed) & {
        node.id
        for node in merged.graph.in_run_order
        if node.traits.runs_as
        if node.reads_outside or node.id in on_target or seen.may_connect(node.id, merged.fingerprints[node.id])
    }


def held_back(scratch: OpenBranch, reaching: set[str], chosen: set[str], tests: Sequence[Spec]) -> dict[str, list[str]]:
    """Returns the nodes and tests that need one of the `reaching` nodes to run, by key, with the names of those."""
    if not reaching:
        return {}
    graph = scratch.graph
    targets = set(graph.with_outputs(running.targets_of(scratch, chosen)))
    needs: dict[str, set[str]] = {}
    for node in graph.in_run_order:
        # A dataset that is not part of the run is read as it is.
        if node.id in targets or not node.is_stored:
            needs[node.id] = (reaching & {node.id}).union(*(needs.get(key, ()) for key in graph.parents[node.id]))
    needs = {key: needs[key] for key in targets}
    needs |= {test.key: reaching & {step.key for step in test.plan.steps} for test in tests}
    return {key: sorted(graph.nodes[each].name for each in nodes) for key, nodes in needs.items() if nodes}


def names_in(held: Mapping[str, list[str]]) -> list[str]:
    return sorted({name for names in held.values() for name in names})
