"""What runs have shown of a workbook's nodes decides here which of them count as opening connections."""

from collections.abc import Iterable


class Sightings:
    """Each sighting has a node, a fingerprint, and whether that logic has connected."""

    def __init__(self, sightings: Iterable[tuple[str, str, bool]] = ()) -> None:
        self._connected = {(node, fingerprint): connected for node, fingerprint, connected in sightings}
        # Some logic of each of these nodes has connected.
        self.nodes = {node for node, _ in self._connected}

    def of(self, node: str, fingerprint: str) -> bool | None:
        """Returns None if nothing is known of this logic."""
        return self._connected.get((node, fingerprint))

    def may_connect(self, node: str, fingerprint: str) -> bool:
        """A node that has ever connected is cleared only for logic that has since run to its end without doing so."""
        return node in self.nodes and self.of(node, fingerprint) is not False
