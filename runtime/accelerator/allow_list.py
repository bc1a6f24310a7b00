"""The allow-list holds what DuckDB computes exactly as Spark does. An entry joins it with a differential test."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar

from runtime.accelerator.translation import KeptOnSpark, unlisted
from runtime.accelerator.types import ORDINARY, family
from runtime.plans.trees import Tree

Writer = TypeVar("Writer", bound=Callable[..., object])


@dataclass(frozen=True)
class Term:
    """A term is a translated expression. Its SQL needs no brackets around it."""

    sql: str
    node: Tree

    def __str__(self) -> str:
        return self.sql

    @property
    def type(self) -> str:
        return self.node.type

    @property
    def family(self) -> str:
        return family(self.node.type)

    def constant(self, of: Tree) -> object:
        """Returns the value of a literal. Anything else keeps the function `of` on Spark."""
        if self.node.kind != "Literal":
            raise unlisted(f"{of['function']} with an argument that is not a constant")
        return self.node["value"]


@dataclass(frozen=True)
class Entry:
    name: str
    write: Callable[..., object]
    takes: Collection[str]
    gives: Collection[str]
    inline: bool
    lazy: bool


class AllowList:
    def __init__(self) -> None:
        self._entries: dict[str, list[Entry]] = defaultdict(list)

    def __call__(
        self,
        *kinds: str,
        takes: Collection[str] = ORDINARY,
        gives: Collection[str] = ORDINARY,
        inline: bool = False,
        lazy: bool = False,
    ) -> Callable[[Writer], Writer]:
        """Lists a function for these classes of Spark's, if all operands and the result are of these families.

        An expression's function gets each operand as a name, which it may repeat. With `inline`, it gets those that
        can't raise as they are, which lets DuckDB skip row groups. With `lazy` it gets all as they are, and must
        evaluate each wherever Spark does. The function raises `unlisted` for what it can't make exact.
        """

        def add(write: Writer) -> Writer:
            for kind in kinds:
                name = f"{kind}: {write.__name__.strip('_')}"
                self._entries[kind].append(Entry(name, write, takes, gives, inline, lazy))
            return write

        return add

    def __iter__(self) -> Iterator[Entry]:
        return (entry for entries in self._entries.values() for entry in entries)

    def find(self, node: Tree) -> Entry:
        """Returns the first entry that suits the node's types."""
        types = [child.type for child in node.children if child.type]
        for entry in self._entries.get(node.kind, ()):
            if all(family(each) in entry.takes for each in types) and family(node.type or "void") in entry.gives:
                return entry
        raise _unlisted(node, types if node.kind in self._entries else [])


def _unlisted(node: Tree, types: list[str]) -> KeptOnSpark:
    if "ids" in node.fields:
        return unlisted(f"Spark's operator {node.kind}")
    if node.kind == "Cast":
        return unlisted(f"a cast from {node.children[0].type} to {node.type}")
    name = node.fields.get("functionName") or node.fields.get("function", node.kind)
    return unlisted(f"{name} of {', '.join(dict.fromkeys(types))}" if types else name)


OPERATORS, EXPRESSIONS, AGGREGATES, WINDOW_FUNCTIONS = AllowList(), AllowList(), AllowList(), AllowList()
