"""Edits are applied to a draft, which knows what their editor had seen."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from builds.specs import Value
from common.errors import Conflict
from workbook.graph.model import (
    MAX_ITEMS,
    Coordinate,
    Graph,
    ItemId,
)
from workbook.graph.past import Past

Ids = Annotated[list[ItemId], Field(max_length=MAX_ITEMS)]


@dataclass
class Draft:
    """A draft holds a graph while edits are applied to it."""

    graph: Graph
    # `seen` is the graph as its editor last saw it, and `found` is the graph as it was when their edits arrived.
    seen: Graph
    found: Graph
    past: Past = field(default_factory=Past)
    notices: list[str] = field(default_factory=list)

    def guard(self, node_id: str, *fields: str) -> None:
        """Refuses to overwrite a change that the editor has not seen."""
        seen, found = self.seen.nodes.get(node_id), self.found.nodes.get(node_id)
        for name in fields:
            if seen and found and getattr(seen, name) != getattr(found, name):
                what = "write mode" if name == "write" else name
                raise Conflict(f"The {what} of {found.name} was changed meanwhile. Look at it, and try again.")

    def describe(self, ids: list[str]) -> str:
        """An output that comes with its maker is not counted."""
        along = {each.id for key in ids for each in self.graph.outputs.get(key, ())}
        ids = [key for key in ids if key not in along]
        return self.graph.node(ids[0]).name if len(ids) == 1 else f"{len(ids)} nodes"


class Point(Value):
    x: Coordinate
    y: Coordinate
