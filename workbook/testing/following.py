"""A test names outputs as its node's code returns them, so it follows when that changes."""

from workbook.graph.model import Graph
from workbook.testing.model import renamed


def follow_outputs(graph: Graph, before: Graph) -> Graph:
    changed = []
    for node in (node for node in graph.nodes.values() if node.tests and node.id in before.nodes):
        old, new = ({each.id: each.key for each in it.outputs_of(it.nodes[node.id])} for it in (before, graph))
        names = {old[key]: new[key] for key in old.keys() & new.keys() if old[key] not in new.values()}
        # A node's first output takes the place of its only result, and its last gives the place back.
        if len(old) + len(new) == 1:
            names = {"".join(old.values()): "".join(new.values())}
        changed.append(node.but(tests=renamed(node.tests, "expected", names)))
    return graph.put(*changed) if changed else graph
