"""An exported pipeline is made of imports, nodes and their inputs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from runtime.protocol import InputType, Rows


@dataclass(frozen=True)
class Input:
    """An input names a node or an import, and the form in which its table arrives."""

    source: str
    type: InputType = "spark"
    # To a pipeline, every row is new.
    rows: Rows = "all"


@dataclass(frozen=True)
class Node:
    # The path is relative to the pipeline's folder.
    file: str
    # The inputs are keyed by parameter name.
    inputs: dict[str, Input] = field(default_factory=dict)
    saved: bool = False
    # These tables are saved in the node's place. Each name maps to the one that the code returns the table under.
    outputs: dict[str, str] = field(default_factory=dict)
    # A pipeline has no earlier rows, so it only checks a merge's key.
    mode: Literal["replace", "append", "merge"] = "replace"
    key: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pipeline:
    folder: Path
    imports: list[str]
    # The nodes are keyed by name, parents first.
    nodes: dict[str, Node]
    spark_settings: dict[str, str]

    def saved_by(self, name: str) -> list[str]:
        """Lists the tables that the node writes."""
        return list(self.nodes[name].outputs) or [name] * self.nodes[name].saved

    def needed_for(self, name: str) -> list[str]:
        """Lists what the node is made from, back to saved tables and imports, and then the node itself."""
        needed = {name}
        for each, node in reversed(self.nodes.items()):
            if each == name or (each in needed and not node.saved):
                needed |= {edge.source for edge in node.inputs.values()}
        outputs = (output for node in self.nodes.values() for output in node.outputs)
        return [each for each in (*self.imports, *outputs, *self.nodes) if each in needed]
