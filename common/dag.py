"""These functions walk any directed graph, which is given as each vertex's parents."""

import heapq
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)
Links = Mapping[Vertex, Collection[Vertex]]


def ordered(parents: Links[Vertex], rank: Callable[[Vertex], Any] = str) -> list[Vertex]:
    """Sorts parents first and otherwise by rank, so the order is repeatable. Parents outside the graph are left out."""
    sorter = TopologicalSorter({vertex: [p for p in above if p in parents] for vertex, above in parents.items()})
    sorter.prepare()
    order: list[Vertex] = []
    ready: list[tuple[Any, str, Vertex]] = []
    while sorter.is_active():
        for vertex in sorter.get_ready():
            heapq.heappush(ready, (rank(vertex), str(vertex), vertex))
        order.append(heapq.heappop(ready)[2])
        sorter.done(order[-1])
    return order


def find_cycle(parents: Links[Vertex]) -> list[Vertex] | None:
    """Returns a cycle, if there is one, from parent to child and ending on the vertex that it starts from."""
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        return list(error.args[1])
    return None


def inverted(parents: Links[Vertex]) -> dict[Vertex, list[Vertex]]:
    children: dict[Vertex, list[Vertex]] = {vertex: [] for vertex in parents}
    for vertex, above in parents.items():
        for parent in above:
            children.setdefault(parent, []).append(vertex)
    return children


def reachable(
    links: Links[Vertex], starts: Iterable[Vertex], through: Callable[[Vertex], bool] = lambda _: True
) -> set[Vertex]:
    """Returns what lies one or more links from the starts. A vertex that fails `through` is the last on its path."""
    found: set[Vertex] = set()
    pending = list(starts)
    while pending:
        for vertex in links.get(pending.pop(), ()):
            if vertex not in found:
                found.add(vertex)
                if through(vertex):
                    pending.append(vertex)
    return found
