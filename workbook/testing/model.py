"""A node holds its tests as these values. They are no part of its logic."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, StringConstraints, TypeAdapter, ValidationError, model_validator

from builds.specs import Value
from common.errors import Refused
from common.validation import explain
from runtime.testing.cases import MAX_COLUMNS, MAX_ROWS, Cells

MAX_TESTS = 50
MAX_LENGTH = 400_000

# A test's id and its node's together fit in a job's key.
TestId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,16}$")]
TableName = Annotated[str, StringConstraints(max_length=200)]


class Rows(Value):
    """Each cell is text or null. Its type comes from the real table, when the test runs."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]

    @model_validator(mode="after")
    def _is_a_small_table(self) -> Self:
        if len(self.rows) > MAX_ROWS or len(self.columns) > MAX_COLUMNS:
            raise ValueError(f"A test's table has at most {MAX_ROWS} rows and {MAX_COLUMNS} columns")
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("Every row of a test's table needs one cell for each column")
        return self

    def as_cells(self) -> Cells:
        return Cells(self.columns, self.rows)


class NodeTest(Value):
    id: TestId
    name: Annotated[str, StringConstraints(min_length=1, max_length=200)]
    # The inputs go by alias. The expected rows go by output, and a node's only one has an empty name.
    inputs: dict[TableName, Rows]
    expected: dict[TableName, Rows]

    @property
    def tables(self) -> object:
        """Returns all that decides the test's verdict, apart from the node."""
        return self.model_dump(include={"inputs", "expected"})


def _checked(tests: tuple[NodeTest, ...]) -> tuple[NodeTest, ...]:
    if len(tests) > MAX_TESTS or sum(len(test.model_dump_json()) for test in tests) > MAX_LENGTH:
        raise ValueError(f"A node has at most {MAX_TESTS} tests, of {MAX_LENGTH:,} characters in all")
    if len({test.id for test in tests}) < len(tests):
        raise ValueError("Two tests of a node have one id")
    return tests


NodeTests = Annotated[tuple[NodeTest, ...], AfterValidator(_checked)]
TESTS: TypeAdapter[tuple[NodeTest, ...]] = TypeAdapter(NodeTests)


def tests_in(text: str) -> tuple[NodeTest, ...]:
    try:
        return TESTS.validate_json(text or "[]")
    except ValidationError as error:
        raise Refused(explain(error.errors(), "The list of tests")) from None


def as_text(tests: tuple[NodeTest, ...]) -> str:
    return TESTS.dump_json(tests).decode()


def renamed(tests: tuple[NodeTest, ...], side: Literal["inputs", "expected"], names: Mapping[str, str]) -> NodeTests:
    """Follows a renaming of inputs or outputs. A table that was left behind under a new name gives way."""

    def follow(tables: dict[str, Rows]) -> dict[str, Rows]:
        taken = {new for old, new in names.items() if old in tables}
        return {names.get(name, name): rows for name, rows in tables.items() if name in names or name not in taken}

    return tuple(test.model_copy(update={side: follow(getattr(test, side))}) for test in tests)
