from collections.abc import Iterable

from workbook.graph.model import Edge, Graph, Item


class Past:
    """A past answers an edit's questions about earlier revisions. This base class has no revisions."""

    def inputs_of(self, node_id: str) -> Iterable[Edge]:
        """Returns the edges that the node has had lately, newest first."""
        return ()

    def before_deleting(self, ids: Iterable[str]) -> list[tuple[Graph, list[str]]]:
        """Returns each recent graph that was the last to have some of these nodes, with their ids."""
        return []

    def own_changes(self, item_id: str, since: int) -> Iterable[tuple[Item, Item]]:
        """Returns the item before and after each of the editor's changes to it since that revision, oldest first."""
        return ()
