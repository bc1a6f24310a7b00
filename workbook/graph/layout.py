"""Nodes that nobody has placed are laid out here. The browser draws cards by the same measures."""

from collections.abc import Collection, Iterable

from workbook.graph.model import Graph, Node

WIDTH, HEIGHT = 232, 132
COLUMN, ROW = 312, 164
GAP = 12
# An output has no place of its own. It is a row of this height on its maker's card, which grows beyond four.
PORT = 20
PORTS_THAT_FIT = 4


def height_of(graph: Graph, node: Node) -> int:
    return HEIGHT + PORT * max(0, len(graph.outputs_of(node)) - PORTS_THAT_FIT)


def cards(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if not node.traits.is_output]


def place(graph: Graph, ids: Collection[str]) -> Graph:
    """Puts each of these nodes right of its parents, at the nearest free height. No other node moves."""
    placed = {node.id: node for node in cards(graph.nodes.values()) if node.id not in ids}
    left = min((node.x for node in placed.values()), default=0)
    top = min((node.y for node in placed.values()), default=0)
    for node in cards(graph.in_run_order):
        if node.id in ids:
            parents = [placed[graph.maker(graph.nodes[parent]).id] for parent in graph.parents[node.id]]
            x = max((parent.x + COLUMN for parent in parents), default=left)
            y = sum(parent.y for parent in parents) // len(parents) if parents else top
            placed[node.id] = node.but(x=x, y=y + free_drop(graph, [node.but(x=x, y=y)], placed.values()))
    return graph.put(*placed.values())


def with_room(graph: Graph, node_id: str) -> Graph:
    """Moves a card that has grown down to where it covers no other."""
    node = graph.nodes[node_id]
    if height_of(graph, node) == HEIGHT:
        return graph
    others = [other for other in graph.nodes.values() if other is not node]
    return graph.put(node.but(y=node.y + free_drop(graph, [node], others)))


def free_drop(graph: Graph, moving: Iterable[Node], fixed: Iterable[Node]) -> int:
    """Returns how far the moving nodes must go down, together, to overlap none of the fixed ones."""
    others = cards(fixed)
    pairs = ((a, b) for a in cards(moving) for b in others if abs(a.x - b.x) < WIDTH + GAP)
    drop = 0
    for start, end in sorted((b.y - a.y - height_of(graph, a), b.y - a.y + height_of(graph, b)) for a, b in pairs):
        if start - GAP < drop < end + GAP:
            drop = end + ROW - HEIGHT
    return drop
