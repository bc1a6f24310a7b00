from collections.abc import Iterable

from workbook.graph.model import Edge, Graph, Item


class Past:
    """What an edit may ask about the revisions before it. This one has none."""

    def inputs_of(self, node_id: str) -> Iterable[Edge]:
        """The edges that the node has had lately, newest first."""
        return ()

    def before_deleting(self, ids: Iterable[str]) -> list[tuple[Graph, list[str]]]:
        """Each recent graph that was the last to have some of these nodes, with their ids."""
        return []

    def own_changes(self, item_id: str, since: int) -> Iterable[tuple[Item, Item]]:
        """The item before and after each change that the editor made to it after that revision, oldest first."""
        return ()
