"""These types are a test as a job gets it, and what the job finds. They cross as JSON."""

from dataclasses import dataclass, field
from typing import Any

MAX_ROWS = 200
MAX_COLUMNS = 200

Row = tuple[str | None, ...]
# Each column has its name and its type, as Spark writes that.
Columns = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Cells:
    """A test's table has no types of its own. Each cell is text or null, and is read in the real column's type."""

    columns: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()


@dataclass(frozen=True)
class Saving:
    """A step with a saving runs as a saved node does, though nothing is stored."""

    # Each of several outputs has the key by which other steps read it.
    outputs: dict[str, str] = field(default_factory=dict)
    keeps_history: bool = False


@dataclass(frozen=True)
class Case:
    name: str
    # The inputs go by alias. The expected tables go by output, and a node's only one has an empty name.
    inputs: dict[str, Cells]
    expected: dict[str, Cells]
    savings: dict[str, Saving] = field(default_factory=dict)

    @classmethod
    def from_json(cls, case: dict[str, Any]) -> "Case":
        inputs, expected = ({key: Cells(**each) for key, each in case[side].items()} for side in ("inputs", "expected"))
        return cls(case["name"], inputs, expected, {key: Saving(**each) for key, each in case["savings"].items()})


@dataclass(frozen=True)
class Copies:
    row: Row
    copies: int


@dataclass(frozen=True)
class Unmatched:
    """These rows are on one side only. The samples may be fewer than were counted."""

    count: int = 0
    samples: tuple[Copies, ...] = ()


@dataclass(frozen=True)
class Comparison:
    output: str
    # The result's columns are those that were compared, and those that the test does not name.
    columns: Columns
    ignored: tuple[str, ...]
    missing: Unmatched
    unexpected: Unmatched

    @property
    def differs(self) -> bool:
        return bool(self.missing.count or self.unexpected.count)


@dataclass(frozen=True)
class Made:
    """This is what a node made of a test's inputs."""

    columns: Columns
    # The rows are None if they are more than a test can hold.
    rows: tuple[Row, ...] | None


@dataclass(frozen=True)
class Findings:
    # These are the columns of each parent, and of each saved ancestor that was worked out from its code, by key.
    types: dict[str, Columns] = field(default_factory=dict)
    # An export needs Spark's JSON for each parent that the job computed.
    schemas: dict[str, Any] = field(default_factory=dict)
    made: dict[str, Made] = field(default_factory=dict)
    comparisons: tuple[Comparison, ...] = ()

    @property
    def differences(self) -> list[Comparison]:
        return [each for each in self.comparisons if each.differs]
