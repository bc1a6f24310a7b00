"""A rule says what a check tests. health/kinds.py lists the fields that each kind of check takes."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field, FiniteFloat

Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]


class Value(BaseModel, frozen=True, extra="forbid"):
    pass


class LearnedLimits(Value, frozen=True):
    builds: int = Field(ge=3, le=50)
    deviations: FiniteFloat = Field(gt=0, le=100)


class ExpectedColumn(Value, frozen=True):
    name: Text
    # An empty type stands for any type.
    type: Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]


class CheckRule(Value, frozen=True):
    kind: Text
    column: Text | None = None
    columns: tuple[Text, ...] | None = Field(default=None, min_length=1, max_length=32)
    # These fields limit the measured number. Times are in seconds.
    minimum: FiniteFloat | None = None
    maximum: FiniteFloat | None = None
    max_change: FiniteFloat | None = Field(default=None, ge=0)
    learned: LearnedLimits | None = None
    # These fields limit each value. They are text, so that long numbers stay exact.
    lowest: Text | None = None
    highest: Text | None = None
    values: tuple[Text, ...] | None = Field(default=None, min_length=1, max_length=1000)
    pattern: Text | None = None
    other_dataset: UUID | None = None
    other_column: Text | None = None
    expected: tuple[ExpectedColumn, ...] | None = Field(default=None, min_length=1, max_length=10_000)
    match: Literal["exact", "any_order", "additions", "strict"] | None = None
    ignore_empty: bool | None = None
    escalate_after: int | None = Field(default=None, ge=1, le=50)

    @property
    def own_columns(self) -> tuple[str, ...]:
        return self.columns or (() if self.column is None else (self.column,))


class CheckDefinition(Value, frozen=True):
    rule: CheckRule
    # If the name is empty, one is made from the rule.
    name: str = Field(default="", max_length=200, pattern=r"^[^\x00-\x1f]*$")
    notes: str = Field(default="", max_length=2000, pattern=r"^[^\x00]*$")
    critical: bool = False
    blocking: bool = False
