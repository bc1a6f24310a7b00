"""These values hold a no-code node's forms. Any field may be blank, so that a half-filled form can be stored."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field, StringConstraints, model_validator

from builds.specs import Value

MAX_STEPS = 100
MAX_ENTRIES = 1000

T = TypeVar("T")
Entries = Annotated[tuple[T, ...], Field(max_length=MAX_ENTRIES)]
Name = Annotated[str, StringConstraints(max_length=1000)]
Typed = Annotated[str, StringConstraints(max_length=10_000)]
MAX_COUNT = 2**31 - 1
# A count is a number, or else the text that was typed in its place, which leaves the step unfinished.
Count = Annotated[int, Field(ge=0, le=MAX_COUNT)] | Name
# A value's type says how its text is read.
ValueType = Literal["text", "number", "float", "boolean", "date", "timestamp", "timestamp_ntz"]
Operator = Literal[
    "=", "!=", "<", "<=", ">", ">=", "between", "in", "not_in", "is_null", "not_null",
    "contains", "starts_with", "ends_with", "matches", "expression",
]  # fmt: skip
Summary = Literal[
    "count_rows", "count", "count_distinct", "sum", "avg", "min", "max", "median", "stddev", "list", "set"
]
WindowFunction = Literal[
    "row_number", "rank", "dense_rank", "lag", "lead", "first", "last", "count", "sum", "avg", "min", "max"
]
RANKS = ("row_number", "rank", "dense_rank")
SHIFTS = ("lag", "lead")


class Renaming(Value):
    column: Name = ""
    to: Name = ""


class Casting(Value):
    column: Name = ""
    # The type has Spark's name, such as bigint or decimal(10,2).
    type: Name = ""
    # The format is a datetime pattern, by which text is read as a date or a timestamp.
    format: Name = ""


class RowCondition(Value):
    column: Name = ""
    operator: Operator = "="
    type: ValueType = "text"
    # An operator reads as many values as it needs, and `expression` reads none.
    values: Entries[Typed] = ()
    expression: Typed = ""


class Filling(Value):
    column: Name = ""
    type: ValueType = "text"
    value: Typed = ""


class JoinKey(Value):
    left: Name = ""
    right: Name = ""


class UnionColumn(Value):
    name: Name = ""
    # The column is null in the rows of the side that lacks it.
    found_in: Literal["both", "left", "right"] = "both"


class Measure(Value):
    function: Summary = "count_rows"
    column: Name = ""
    name: Name = ""


class WindowColumn(Value):
    function: WindowFunction = "row_number"
    column: Name = ""
    name: Name = ""
    # `lag` and `lead` look this many rows away.
    offset: Count = 1


class OrderKey(Value):
    """Nulls come last in both directions."""

    column: Name = ""
    descending: bool = False


class _Step(Value):
    id: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,40}$")]
    enabled: bool = True


class SelectStep(_Step):
    kind: Literal["select"]
    columns: Entries[Name] = ()


class DropStep(_Step):
    kind: Literal["drop"]
    columns: Entries[Name] = ()


class RenameStep(_Step):
    """Renames all at once, so two names can be swapped. Renamed columns move to the end: SQL can't keep their place."""

    kind: Literal["rename"]
    renamings: Entries[Renaming] = ()


class CastStep(_Step):
    kind: Literal["cast"]
    casts: Entries[Casting] = ()
    # In a lenient cast, a value that does not fit becomes null. Otherwise it fails the run, if ANSI mode is on.
    lenient: bool = False


class FilterStep(_Step):
    kind: Literal["filter"]
    match: Literal["all", "any"] = "all"
    conditions: Entries[RowCondition] = ()


class ComputeStep(_Step):
    kind: Literal["compute"]
    name: Name = ""
    expression: Typed = ""
    # With `replace`, the result takes the place of the column of that name, and is not added at the end.
    replace: bool = False


class FillStep(_Step):
    kind: Literal["fill"]
    fills: Entries[Filling] = ()


class JoinStep(_Step):
    """As with USING, each key comes out once, first, and under its left name."""

    kind: Literal["join"]
    input: Name = ""
    how: Literal["left", "inner", "right", "full", "semi", "anti", "cross"] = "left"
    keys: Entries[JoinKey] = ()
    # The join takes these columns from the input besides the keys, or all if none is listed. A blank `to` keeps a name.
    columns: Entries[Renaming] = ()


class UnionStep(_Step):
    """A union matches columns by name, and keeps repeated rows."""

    kind: Literal["union"]
    input: Name = ""
    columns: Entries[UnionColumn] = ()


class AggregateStep(_Step):
    kind: Literal["aggregate"]
    group_by: Entries[Name] = ()
    measures: Entries[Measure] = ()


class WindowStep(_Step):
    kind: Literal["window"]
    partition_by: Entries[Name] = ()
    order_by: Entries[OrderKey] = ()
    # A frame sums up the whole group, the rows up to this one, or this row and `preceding` rows before it.
    frame: Literal["group", "running", "moving"] = "group"
    preceding: Count = 1
    columns: Entries[WindowColumn] = ()


class PivotStep(_Step):
    """Each value becomes a column of that name. They are listed, so that the data never decides the schema."""

    kind: Literal["pivot"]
    group_by: Entries[Name] = ()
    column: Name = ""
    type: ValueType = "text"
    values: Entries[Name] = ()
    function: Summary = "count_rows"
    of: Name = ""

    def condition_for(self, value: str) -> RowCondition:
        return RowCondition(column=self.column, type=self.type, values=(value,))


class SortStep(_Step):
    kind: Literal["sort"]
    order_by: Entries[OrderKey] = ()


class DeduplicateStep(_Step):
    """Keeps the first row of each key, in the given order. With no keys, whole rows are compared."""

    kind: Literal["deduplicate"]
    keys: Entries[Name] = ()
    order_by: Entries[OrderKey] = ()


class LimitStep(_Step):
    kind: Literal["limit"]
    count: Count = 100


Step = Annotated[
    SelectStep
    | DropStep
    | RenameStep
    | CastStep
    | FilterStep
    | ComputeStep
    | FillStep
    | JoinStep
    | UnionStep
    | AggregateStep
    | WindowStep
    | PivotStep
    | SortStep
    | DeduplicateStep
    | LimitStep,
    Field(discriminator="kind"),
]


class StepList(Value):
    # The source is the alias of the input that the first step reads.
    source: Name = ""
    steps: Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS)] = ()

    @model_validator(mode="after")
    def _has_distinct_ids(self) -> Self:
        if len({step.id for step in self.steps}) < len(self.steps):
            raise ValueError("two steps have one id")
        return self

    @property
    def inputs(self) -> list[str]:
        """Lists the aliases that the steps name, also in steps that are turned off."""
        others = (step.input for step in self.steps if isinstance(step, JoinStep | UnionStep))
        return [alias for alias in dict.fromkeys([self.source, *others]) if alias]

    def with_aliases(self, new: Mapping[str, str]) -> "StepList":
        steps = tuple(
            step.model_copy(update={"input": new.get(step.input, step.input)})
            if isinstance(step, JoinStep | UnionStep)
            else step
            for step in self.steps
        )
        return self.model_copy(update={"source": new.get(self.source, self.source), "steps": steps})

    def with_input(self, alias: str) -> "StepList":
        """Puts the alias in the first place that lacks an input, if there is such a place."""
        if not self.source:
            return self.model_copy(update={"source": alias})
        blank = next((s for s in self.steps if isinstance(s, JoinStep | UnionStep) and not s.input), None)
        steps = tuple(step.model_copy(update={"input": alias}) if step is blank else step for step in self.steps)
        return self.model_copy(update={"steps": steps})


def title_of(step: Step) -> str:
    return {"compute": "Computed column", "fill": "Fill nulls"}.get(step.kind, step.kind.title())
