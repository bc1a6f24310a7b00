"""What a pipeline is made of."""

from dataclasses import dataclass, field
from pathlib import Path

from runtime.protocol import InputType


@dataclass(frozen=True)
class Input:
    """A node or an import, and the form in which its table arrives."""

    source: str
    type: InputType = "spark"


@dataclass(frozen=True)
class Node:
    # Under the pipeline's folder.
    file: str
    # By parameter.
    inputs: dict[str, Input] = field(default_factory=dict)
    saved: bool = False


@dataclass(frozen=True)
class Pipeline:
    folder: Path
    imports: list[str]
    # By name, parents first.
    nodes: dict[str, Node]
    spark_settings: dict[str, str]

    def needed_for(self, name: str) -> list[str]:
        """The node, after what it is made from: unsaved ancestors, back to saved nodes and imports."""
        needed = {name}
        for each, node in reversed(self.nodes.items()):
            if each == name or (each in needed and not node.saved):
                needed |= {edge.source for edge in node.inputs.values()}
        return [each for each in (*self.imports, *self.nodes) if each in needed]
