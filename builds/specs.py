"""A job spec says what to execute, on which inputs, to get one result. Whatever produces datasets publishes specs."""

import hashlib
import json
from dataclasses import dataclass
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from runtime.protocol import Plan

DEFAULT_ENVIRONMENT = "default"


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

    def follows(self, branch: str) -> bool:
        """Returns whether the input reads what a job on this branch writes."""
        return self.branch in (None, branch)


class Part(Value):
    label: str
    hash: str


class Logic(Value):
    """The fingerprint says whether the logic changed, and the parts say where."""

    fingerprint: str
    parts: dict[str, Part]


@dataclass(frozen=True)
class Spec:
    source: UUID
    key: str
    name: str
    revision: int
    output: UUID | None
    plan: Plan
    inputs: tuple[InputRef, ...]
    logic: Logic
    environment: str = DEFAULT_ENVIRONMENT


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]
