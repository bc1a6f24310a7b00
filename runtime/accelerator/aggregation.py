"""An aggregate's entry is written once, against `Rows`, and so serves both a group and a window's frame."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from runtime.accelerator.allow_list import Term
from runtime.accelerator.relations import Column, Key, Relation, select
from runtime.accelerator.sql import may_raise
from runtime.accelerator.translator import Translator
from runtime.plans.trees import Tree


class Layer:
    """A layer is the columns that one SELECT adds. DuckDB computes each of them once, and for every row."""

    def __init__(self, translator: Translator) -> None:
        self._translator = translator
        self._names: dict[str, str] = {}

    def add(self, sql: str) -> str:
        if sql.isidentifier():
            return sql
        return self._names.setdefault(sql, self._translator.name())

    def operands(self, function: Tree, child: Relation, only_where: str = "") -> list[Term]:
        """Adds the operands of a function. An operand that is a SortOrder stands for the value that it sorts by."""
        terms = []
        for node in function.children:
            term = self._translator.term(node.children[0] if node.kind == "SortOrder" else node, child.scope)
            if term.type == "float":
                # Some of DuckDB's aggregates turn a float's -0.0 into 0.0, but none does so with a double's.
                term = replace(term, sql=f"CAST({term} AS DOUBLE)")
            if only_where and may_raise(term.sql):
                term = replace(term, sql=f"CASE WHEN {only_where} THEN {term} END")
            terms.append(term if node.kind == "Literal" else replace(term, sql=self.add(term.sql)))
        return terms

    @property
    def items(self) -> list[str]:
        return [f"{sql} AS {name}" for sql, name in self._names.items()]

    def above(self, source: str) -> str:
        return select(["*", *self.items], source) if self._names else source


@dataclass(frozen=True)
class Rows(ABC):
    """Each method returns cheap SQL, mostly a name, for a value that DuckDB computes from the rows."""

    calls: Layer
    # One partition of Spark's meets the rows in this order.
    order: Sequence[Key]

    @abstractmethod
    def call(self, function: str, *arguments: object) -> str:
        """Calls an aggregate of DuckDB's whose value is the same in any order."""

    @abstractmethod
    def edge(self, end: str, value: object, *, ignore_nulls: bool) -> str:
        """Gives the value at one end of the rows, which is "first" or "last"."""

    @abstractmethod
    def sum_in_order(self, value: object) -> str:
        """Adds doubles to 0.0 one by one."""

    @abstractmethod
    def listed(self, value: object, by: Sequence[Key] | None = None) -> str:
        """Lists the values that are not null, or gives null. `by` stands in for the order of the rows."""


def order_by(keys: Iterable[Key]) -> str:
    listed = ", ".join(map(str, keys))
    return listed and f" ORDER BY {listed}"


def extended(
    translator: Translator, child: Relation, kept: Sequence[Column], expressions: Sequence[Tree], ids: Sequence[int]
) -> Relation:
    """Gives the kept columns, and then one for each expression. `ids` has those of both."""
    layer, pairs = Layer(translator), zip(ids[len(kept) :], expressions, strict=True)
    added = [Column(id_, layer.add(translator.term(each, child.scope).sql), each.type) for id_, each in pairs]
    result = replace(child, columns=(*kept, *added))
    return replace(result, source=select(result.names, layer.above(child.source)))
