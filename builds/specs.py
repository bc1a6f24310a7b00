"""A job spec says what to execute, on which inputs, to get one result. Whatever produces datasets publishes specs."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from runtime.protocol import Plan

DEFAULT_ENVIRONMENT = "default"
# The key of each part of a target's own logic starts with this.
OWN = "own:"


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class InputRef(Value):
    """A reference names a dataset that a job reads, under the key by which the plan's steps know it."""

    key: str
    name: str
    # A placeholder is not bound to a dataset, and has None here.
    dataset: UUID | None
    # A branch that was picked by hand replaces the job's branch and fallbacks.
    branch: str | None = None
    # An own input is made by the job's own source, which alone can read its trials.
    own: bool = False
    # An edge gives the target only the rows that are new since its last job.
    new_rows: bool = False

    def follows(self, branch: str) -> bool:
        """Returns whether the input reads what a job on this branch writes."""
        return self.branch in (None, branch)


class Output(Value):
    """An output is a dataset that a job writes, under the key of the node that the dataset belongs to."""

    key: str
    name: str
    dataset: UUID | None


class Part(Value):
    label: str
    hash: str


class Logic(Value):
    """The fingerprint says whether the logic changed, and the parts say where."""

    fingerprint: str
    parts: dict[str, Part]
    # The plan's property is repeated here, since provenance and a build's preview have no plan.
    keeps_history: bool = False
    # The result depends on something that Flintbook can't watch, so every build runs the job.
    reads_outside: bool = False
    # The job changes the outside world, which only a build of master may do.
    sends: bool = False


@dataclass(frozen=True)
class Spec:
    source: UUID
    key: str
    name: str
    revision: int
    outputs: tuple[Output, ...]
    plan: Plan
    inputs: tuple[InputRef, ...]
    logic: Logic
    environment: str = DEFAULT_ENVIRONMENT
    # The user asked for a rebuild from all rows.
    full: bool = False


def datasets_of(outputs: Iterable[Output]) -> dict[UUID, str]:
    """Returns the name of each output, by its dataset."""
    return {output.dataset: output.name for output in outputs if output.dataset}


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]
