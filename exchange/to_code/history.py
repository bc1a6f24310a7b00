"""An exported project computes from all rows. A node that can't be rebuilt that way is exported with a note."""

from collections.abc import Iterable

from workbook.graph.model import Graph, Node

LACKS_HISTORY = (
    "It {} without reading new rows, so its dataset holds the rows of earlier runs. The project writes only one run's."
)
VERBS = {"append": "appends", "merge": "merges"}


def notes(graph: Graph, nodes: Iterable[Node]) -> dict[str, str]:
    """Returns the notes by the names of their nodes."""
    return {
        node.name: LACKS_HISTORY.format(VERBS[mode])
        for node in nodes
        if (mode := graph.write_of(node).mode) in VERBS and not graph.new_edges(node)
    }
