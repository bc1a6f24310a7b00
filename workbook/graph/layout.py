"""Nodes that nobody has placed are laid out here. The browser draws every node within WIDTH by HEIGHT."""

from collections.abc import Collection

from workbook.graph.model import Graph, Node

WIDTH, HEIGHT = 232, 132
COLUMN, ROW = 312, 164
GAP = 12


def place(graph: Graph, ids: Collection[str]) -> Graph:
    """Puts each of these nodes right of its parents, at the nearest free height. No other node moves."""
    placed = {node.id: node for node in graph.nodes.values() if node.id not in ids}
    left = min((node.x for node in placed.values()), default=0)
    top = min((node.y for node in placed.values()), default=0)
    for node in graph.in_run_order:
        if node.id in ids:
            parents = [placed[parent] for parent in graph.parents[node.id]]
            x = max((parent.x + COLUMN for parent in parents), default=left)
            y = sum(parent.y for parent in parents) // len(parents) if parents else top
            placed[node.id] = node.but(x=x, y=y + free_drop([node.but(x=x, y=y)], placed.values()))
    return graph.put(*placed.values())


def free_drop(moving: Collection[Node], fixed: Collection[Node]) -> int:
    """Returns how far the moving nodes must go down, together, to overlap none of the fixed ones."""
    blocked = sorted(b.y - a.y for a in moving for b in fixed if abs(a.x - b.x) < WIDTH + GAP)
    drop = 0
    for offset in blocked:
        if abs(offset - drop) < HEIGHT + GAP:
            drop = offset + ROW
    return drop
