"""Catalyst's JSON lists a tree's nodes in preorder, and `parse` rebuilds the tree."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Tree:
    # The kind is the node's class, without its package.
    kind: str
    fields: dict[str, Any]
    children: list["Tree"]

    def one(self, name: str) -> "Tree":
        return parse(self.fields[name])

    def many(self, name: str) -> list["Tree"]:
        return [parse(nodes) for nodes in self.fields[name]]

    @property
    def id(self) -> int:
        """Returns the id of a named expression."""
        return int(self.fields["exprId"]["id"])


def parse(nodes: list[dict[str, Any]]) -> Tree:
    built: list[Tree] = []
    for node in reversed(nodes):
        children = [built.pop() for _ in range(node["num-children"])]
        built.append(Tree(node["class"].rpartition(".")[2].removesuffix("$"), node, children))
    [root] = built
    return root
