"""A tree is an operator or an expression of a plan, as Describer.java writes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True, eq=False)
class Tree:
    # The kind is the node's class, without its package.
    kind: str
    # An expression has Spark's name for its type. A nested type goes by its family alone, such as "struct".
    type: str
    children: list["Tree"]
    # These are the arguments of the node's class. One that is also a child is None.
    fields: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    @property
    def id(self) -> int:
        """Returns the id of a named expression."""
        return int(self.fields["exprId"])

    @cached_property
    def shape(self) -> tuple[object, ...]:
        """Two expressions of the same shape compute the same, as far as their columns and constants tell."""
        own = (self.kind, self.type, self.fields.get("exprId"), repr(self.fields.get("value")))
        return (*own, *(child.shape for child in self.children))

    def walk(self, with_fields: bool = False) -> Iterator["Tree"]:
        """Yields this node and all below it. An operator's expressions and a subquery's plan are in their fields."""
        pending: list[Any] = [self]
        while pending:
            if isinstance(item := pending.pop(), Tree):
                yield item
                pending += [*item.fields.values(), *item.children] if with_fields else item.children
            elif isinstance(item, list):
                pending += item


def decode(fields: dict[str, Any]) -> Tree | float:
    if "@float" in fields:
        return float.fromhex(fields["@float"])
    return Tree(fields.pop("@kind").removesuffix("$"), fields.pop("@type", ""), fields.pop("@children", []), fields)
