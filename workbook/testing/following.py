"""A test names outputs as its node's code returns them, so it follows when that changes."""

from workbook.graph.model import Graph, Node
from workbook.testing.model import NodeTest, renamed


def follow_outputs(graph: Graph, before: Graph) -> Graph:
    changed = []
    for node in (node for node in graph.nodes.values() if node.tests and node.id in before.nodes):
        had, has = before.outputs_of(node), graph.outputs_of(node)
        old, new = ({each.id: each.key for each in outputs} for outputs in (had, has))
        names = {old[key]: new[key] for key in old.keys() & new.keys() if old[key] not in new.values()}
        # One output takes the place of a node's only result, and gives it back when the last output goes.
        if not (had and has) and (heir := _heir(had or has)):
            names = {heir.key: ""} if had else {"": heir.key}
        gone = {*old.values()} - {*new.values(), *names}
        changed.append(node.but(tests=renamed(tuple(_without(test, gone) for test in node.tests), "expected", names)))
    return graph.put(*changed) if changed else graph


def _heir(outputs: list[Node]) -> Node | None:
    return next((each for each in outputs if each.dataset_of or len(outputs) == 1), None)


def _without(test: NodeTest, outputs: set[str]) -> NodeTest:
    kept = {name: rows for name, rows in test.expected.items() if name not in outputs}
    return test.model_copy(update={"expected": kept})
