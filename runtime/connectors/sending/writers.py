"""Each kind of database writes its tables in this one form. The rules of a send are in `rules`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

import pyarrow as pa

from runtime.connectors.protocol import Listener, Login
from runtime.connectors.sending.values import Capacity
from runtime.refusal import Refused

# A send waits this long for another send to the table, and that long for any other lock.
TURN_SECONDS, LOCK_SECONDS = 600, 60
WAITING = "It waits for its turn, since the table is being written to."

Batches = Iterator[list[pa.Array]]
# This puts the dataset's rows into the table that it is given, by its name in SQL.
Load = Callable[[str], object]


@dataclass(frozen=True)
class Column:
    name: str
    # The type is spelled as the database reports it.
    type: str
    # This follows the name in CREATE TABLE, for a column that stores and compares values in the same way.
    definition: str
    is_nullable: bool = True
    has_default: bool = False
    is_generated: bool = False


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    key: list[str]
    comment: str
    estimated_rows: int | None = None


@dataclass(frozen=True)
class Change:
    """A change makes an export's own table follow its dataset."""

    before: Table
    after: Table
    added: list[Column]
    retyped: list[Column] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)

    @property
    def changes_key(self) -> bool:
        return self.before.key != self.after.key

    @property
    def only_adds(self) -> bool:
        return not (self.retyped or self.dropped or self.changes_key)

    @property
    def freed(self) -> list[Column]:
        """These columns leave the key, and take nulls from now on."""
        return [each for each in self.after.columns if each.name in self.before.key and each.name not in self.after.key]


class Writer(ABC):
    """A writer reads and writes one table. Nothing that it writes shows before `writing` has ended."""

    product: str
    # This names in SQL a temporary table, which ends with the session.
    stage: str

    @property
    @abstractmethod
    def target(self) -> str:
        """Names the table in SQL."""

    @abstractmethod
    def run(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def find(self) -> Table | None:
        """Describes the table, and refuses what can't be written in one transaction, such as a view."""

    @abstractmethod
    def writing(self, listener: Listener) -> AbstractContextManager[None]:
        """Waits for its turn, and holds the table in one transaction."""

    @abstractmethod
    def is_too_long(self, name: str) -> bool: ...

    @abstractmethod
    def column_for(self, field: pa.Field, key: Sequence[pa.Field]) -> Column:
        """Returns the column that a new table has for this one of a dataset."""

    @abstractmethod
    def capacity(self, column: Column, kind: pa.DataType) -> Capacity: ...

    @abstractmethod
    def insert(self, into: str, columns: Sequence[Column], batches: Batches) -> None: ...

    @abstractmethod
    def create(self, table: Table, load: Load) -> None: ...

    @abstractmethod
    def rebuild(self, change: Change, sent: Sequence[Column], load: Load) -> None:
        """Changes the table and replaces its rows."""

    @abstractmethod
    def alter(self, change: Change) -> None:
        """Changes the table and keeps its rows."""

    @abstractmethod
    def cascades(self) -> list[str]:
        """Names the other tables whose rows are deleted or changed when this one's are deleted."""

    @abstractmethod
    def views_on(self, change: Change) -> list[str]:
        """Names the views that the change would break."""

    @abstractmethod
    def differs(self, column: Column) -> str:
        """Says in SQL whether the rows `t` and `s` differ in this column, whatever its collation."""

    def quoted(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def listed(self, names: Iterable[str], prefix: str = "") -> str:
        return ", ".join(prefix + self.quoted(name) for name in names)

    def defined(self, columns: Sequence[Column], key: Sequence[str] = ()) -> str:
        parts = [f"{self.quoted(each.name)} {each.definition}" + " NOT NULL" * (each.name in key) for each in columns]
        return ", ".join(parts) + (f", PRIMARY KEY ({self.listed(key)})" if key else "")

    def empty(self) -> None:
        """TRUNCATE would show an older snapshot no rows."""
        self.run(f"DELETE FROM {self.target}")

    def create_stage(self, columns: Sequence[Column], key: Sequence[Column]) -> None:
        self.run(f"CREATE TEMPORARY TABLE {self.stage} ({self.defined(columns)})")

    @abstractmethod
    def update(self, names: Sequence[str], matched: str, changed: str) -> None:
        """Sets these columns of the table `t` to those of the stage `s`."""

    @abstractmethod
    def insert_new(self, names: Sequence[str], matched: str, key: Sequence[str]) -> None:
        """Adds the rows of the stage `s` that match none of the table `t`."""


class Database(Protocol):
    """Each database's `writing` module has this function."""

    def opened(self, login: Login, parts: list[str], *, writes: bool) -> AbstractContextManager[Writer]: ...


class Rejected(Exception):
    """The database would not take a row. Its text is the database's reason."""


class Locked(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def no_table(name: str, what: str) -> Refused:
    return Refused(f"{name} is {what}, and an export writes only to an ordinary table. Choose another name.")
