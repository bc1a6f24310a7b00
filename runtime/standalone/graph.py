"""An exported pipeline is made of imports, nodes and their inputs."""

from dataclasses import dataclass, field
from pathlib import Path

from runtime.protocol import InputType


@dataclass(frozen=True)
class Input:
    """An input names a node or an import, and the form in which its table arrives."""

    source: str
    type: InputType = "spark"


@dataclass(frozen=True)
class Node:
    # The path is relative to the pipeline's folder.
    file: str
    # The inputs are keyed by parameter name.
    inputs: dict[str, Input] = field(default_factory=dict)
    saved: bool = False


@dataclass(frozen=True)
class Pipeline:
    folder: Path
    imports: list[str]
    # The nodes are keyed by name, parents first.
    nodes: dict[str, Node]
    spark_settings: dict[str, str]

    def needed_for(self, name: str) -> list[str]:
        """Lists what the node is made from, back to saved nodes and imports, and then the node itself."""
        needed = {name}
        for each, node in reversed(self.nodes.items()):
            if each == name or (each in needed and not node.saved):
                needed |= {edge.source for edge in node.inputs.values()}
        return [each for each in (*self.imports, *self.nodes) if each in needed]
