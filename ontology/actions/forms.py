"""A form says what an action asks for, when it may be submitted, and what it does."""

from collections.abc import Iterator
from typing import Annotated, Literal, cast, get_args
from uuid import UUID

import pyarrow as pa
from pydantic import BaseModel, Field

from runtime.values.rules import Operator
from runtime.values.types import INSTANT

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Text = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]

PARAMETER_TYPES = {
    "string": pa.string(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": INSTANT,
}


class ActionParameter(BaseModel):
    name: Name
    type: Literal["string", "bigint", "double", "boolean", "date", "timestamp", "object", "objects"] = "string"
    object_type: UUID | None = None
    required: bool = True
    # If there are any choices, the value must be one of them.
    choices: list[Text] = Field([], max_length=500)

    @property
    def takes_objects(self) -> bool:
        return self.type not in PARAMETER_TYPES

    @property
    def field(self) -> pa.Field:
        return pa.field(self.name, PARAMETER_TYPES[self.type])


class ActionValue(BaseModel):
    """An object parameter stands for its key, or with `property` for that property."""

    source: Literal["parameter", "static", "user", "time"]
    parameter: Text = ""
    property: Text = ""
    value: Text | None = None


class ActionRule(BaseModel):
    kind: Literal["create", "modify", "create_or_modify", "delete", "link", "unlink"]
    # This is the object type to create, or the link type.
    type: UUID | None = None
    # This names the object parameter to modify or delete. A link's rule names those of its two ends.
    parameter: Text = ""
    other: Text = ""
    # The values go by property. A rule that creates an object needs the key among them.
    values: dict[Text, ActionValue] = Field({}, max_length=400)


class ActionCondition(BaseModel):
    """A condition is a comparison, membership of the group that `right` names, or a combination of conditions."""

    test: Literal["all", "any", "none", Operator, "is_null", "not_null", "in_group"]
    left: ActionValue | None = None
    right: ActionValue | None = None
    conditions: list["ActionCondition"] = Field([], max_length=50)

    @property
    def operator(self) -> Operator | None:
        return cast(Operator, self.test) if self.test in get_args(Operator) else None

    def walk(self, depth: int = 1) -> Iterator[tuple["ActionCondition", int]]:
        yield self, depth
        for condition in self.conditions:
            yield from condition.walk(depth + 1)


class ActionCriterion(BaseModel):
    condition: ActionCondition
    # The user is told this if the condition does not hold.
    message: Text


class ActionForm(BaseModel):
    name: Name
    description: Text = ""
    parameters: list[ActionParameter] = Field([], max_length=50)
    rules: list[ActionRule] = Field(min_length=1, max_length=50)
    criteria: list[ActionCriterion] = Field([], max_length=50)

    @property
    def types(self) -> set[UUID]:
        """Returns the object types and link types that the form needs."""
        taken = [parameter.object_type for parameter in self.parameters if parameter.takes_objects]
        ruled = [rule.type for rule in self.rules if rule.kind not in ("modify", "delete")]
        return {pk for pk in (*taken, *ruled) if pk}

    def parameter(self, name: str) -> ActionParameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)
