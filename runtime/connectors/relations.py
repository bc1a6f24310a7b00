"""Each kind of database gives its tables and queries in this one form."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import date
from decimal import Decimal
from typing import Protocol

import pyarrow as pa

from runtime.connectors.protocol import Listing, Login, Selection
from runtime.refusal import Refused

Bound = int | float | Decimal | date | str

SHOWN_LETTERS = 80


class Dialect(ABC):
    """A dialect spells the SQL that compares and tallies a column. It is asked only about types that `can_order`."""

    @abstractmethod
    def ordered(self, column: str) -> str:
        """Returns the column in a form that compares as its values do once read. Text goes by its UTF-8 bytes."""

    @abstractmethod
    def literal(self, column: str, value: Bound) -> str:
        """Returns one of the column's values, to compare with `ordered`. No text can break out of it."""

    @abstractmethod
    def whole(self, column: str) -> str:
        """Returns each value, as it is once read, as a signed whole number of any size. Null stays null.

        A decimal gives its digits without the point, a date its days since 1970 and a timestamp its microseconds. A
        double gives floor(value * 1000), or null unless that lies strictly within ±1e18. Text gives the first eight hex
        digits of the MD5 of its UTF-8.
        """


class Relation(Dialect):
    """A relation is a table or a query. All its reads see one state of the database, and none can change it."""

    # The types are canonical, and the names are the source's.
    schema: pa.Schema
    source_types: list[str]
    primary_key: list[str]
    estimated_rows: int | None
    # This is what follows FROM.
    from_clause: str

    @abstractmethod
    def batches(self, condition: str = "", limit: int | None = None) -> Iterator[pa.RecordBatch]:
        """Streams the rows that meet an SQL condition, in batches of a bounded size."""

    @abstractmethod
    def numbers(self, sql: str) -> list[tuple[int, ...]]:
        """Runs a query of ours, which gives a few rows of whole numbers."""


class Database(Protocol):
    """Each database's `reading` module has these functions. What goes wrong raises `Refused`, with the cause."""

    def test(self, login: Login) -> str:
        """Logs in, and says in a sentence what answered and whether TLS is in use."""

    def tables(self, login: Login, search: str) -> Listing: ...

    def opened(self, login: Login, selection: Selection) -> AbstractContextManager[Relation]: ...


def can_order(kind: pa.DataType) -> bool:
    types = pa.types
    is_number = types.is_integer(kind) or types.is_decimal(kind) or kind == pa.float64()
    return is_number or types.is_date(kind) or types.is_timestamp(kind) or kind == pa.string()


def shown(text: str) -> str:
    """Shortens a value for an error."""
    return text[:SHOWN_LETTERS].encode(errors="backslashreplace").decode() + "…" * (len(text) > SHOWN_LETTERS)


def named_twice(name: str) -> Refused:
    return Refused(f"Two columns are named {name}. Give one another name with AS, in a query.")


def no_place(column: str, value: str, kind: str) -> Refused:
    """`kind` is Spark's name for the column's type."""
    return Refused(
        f"The column {column} holds {value}, which has no place in the type {kind}. "
        "To keep such values, read the column as text.",
        column=column,
    )
