"""A relation is a translated operator. It knows the order of its rows, so that a job gives the same file each time."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Column:
    # The id is Spark's. The name is unique in the translation, and empty if DuckDB can't hold the type.
    id: int
    name: str
    type: str


@dataclass(frozen=True)
class Key:
    """A key is a column of the SQL that only orders the rows."""

    name: str
    type: str
    direction: str = "ASC NULLS FIRST"

    def __str__(self) -> str:
        return f"{self.name} {self.direction}"


@dataclass(frozen=True)
class Relation:
    # The source can follow FROM, and has the columns and the keys.
    source: str
    columns: tuple[Column, ...]
    # Rows that tie on all these keys are the same in every column.
    order: tuple[Key, ...]
    # DuckDB gives the rows in that order without a sort, as it does for scans, filters and projections.
    is_in_order: bool = False

    @cached_property
    def scope(self) -> dict[int, Column]:
        # Spark binds an id that occurs twice to its first column.
        return {column.id: column for column in reversed(self.columns)}

    @property
    def names(self) -> list[str]:
        names = [*(column.name for column in self.columns), *(key.name for key in self.order)]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def order_by(self) -> str:
        return f" ORDER BY {', '.join(map(str, self.order))}" if self.order else ""

    @property
    def sorting(self) -> str:
        """Returns the clause that a query needs to read the rows in order."""
        return "" if self.is_in_order else self.order_by


def select(items: Iterable[str], source: str, rest: str = "") -> str:
    """Returns a subquery. Spark's may have no columns, as below a count, but DuckDB's needs one."""
    return f"(SELECT {', '.join(dict.fromkeys(items)) or 'NULL'} FROM {source}{rest})"
