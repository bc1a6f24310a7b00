"""These values define what a template holds, and what a node records of the template that it came from."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, StrictBool, StringConstraints

from builds.specs import Value
from runtime.protocol import InputType, Rows, Write
from workbook.write_modes import WriteMode

MAX_PARAMETERS = 100
MAX_STEPS = 50
# A node has at most this many outputs, in a workbook as in a template.
MAX_OUTPUTS = 20

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=128)]
Code = Annotated[str, StringConstraints(max_length=100_000)]
Word = Annotated[str, Field(max_length=5000, coerce_numbers_to_str=True)]
Words = Annotated[tuple[Word, ...], Field(max_length=1000)]
# A number is kept as it was typed: JSON has no NaN, and a browser rounds long integers.
Setting = StrictBool | Word | Words
Settings = Annotated[dict[Name, Setting], Field(max_length=MAX_PARAMETERS)]
ParameterType = Literal[
    "dataset", "column", "columns", "text", "number", "select", "multiselect", "boolean", "list", "numbers"
]


class TemplateParameter(Value):
    name: Name
    type: ParameterType
    label: Annotated[str, StringConstraints(max_length=200)] = ""
    default: Setting | None = None
    # The form offers the columns of this dataset parameter or step.
    source: Name | None = None
    options: Words = ()
    # With `unquoted`, an option is written as code, such as DESC, and a column in R as a name, not as strings.
    unquoted: bool = False

    @property
    def title(self) -> str:
        return self.label or self.name


class TemplateInput(Value):
    alias: Name
    # The source is a dataset parameter, an earlier step or one of its outputs.
    source: Name
    type: InputType = "spark"
    # An instance starts with these rows and its step's write mode. Unlike the type, both are then its own to change.
    rows: Rows = "all"


class TemplateOutput(Value):
    # The template knows the output by its name, and the step's code returns it under its key.
    name: Name
    key: Name


class TemplateStep(Value):
    """Each step of a template becomes one node."""

    name: Name
    language: Literal["python", "sql", "r"]
    code: Code
    global_code: Code = ""
    inputs: Annotated[tuple[TemplateInput, ...], Field(max_length=MAX_PARAMETERS)] = ()
    saved: bool = False
    write: WriteMode = Write()
    # The switch is left out of a step's texts while it is off, so that the keys of stored resolutions hold.
    reads_outside: bool = Field(default=False, repr=False, exclude_if=lambda is_on: not is_on)
    outputs: Annotated[tuple[TemplateOutput, ...], Field(max_length=MAX_OUTPUTS)] = ()

    @property
    def tables(self) -> list[str]:
        """Later steps read this one under these names."""
        return [output.name for output in self.outputs] or [self.name]


Parameters = Annotated[tuple[TemplateParameter, ...], Field(max_length=MAX_PARAMETERS)]


class TemplateContent(Value):
    description: Annotated[str, StringConstraints(max_length=10_000)] = ""
    tags: Annotated[tuple[Annotated[str, StringConstraints(max_length=50)], ...], Field(max_length=20)] = ()
    parameters: Parameters = ()
    steps: Annotated[tuple[TemplateStep, ...], Field(min_length=1, max_length=MAX_STEPS)]


class TemplatePin(Value):
    """A pin holds all that renders a node, so the node needs nothing of a template that is trashed or unshared."""

    id: UUID
    title: Annotated[str, StringConstraints(max_length=255)]
    version: int
    step: TemplateStep
    # Only the parameters that this step uses are kept.
    parameters: Parameters
    # The nodes that were added together have the same instance id, and share their parameters.
    instance: Annotated[str, StringConstraints(max_length=40)]
    step_names: Annotated[tuple[Name, ...], Field(max_length=MAX_STEPS)]
