"""What a result was made from, and so why it is out of date."""

from collections.abc import Iterable, Mapping
from typing import Literal
from uuid import UUID

from builds.specs import InputRef, Logic, Value
from catalog.models import Transaction


class Read(Value):
    transaction: UUID
    content_hash: str


class Provenance(Value):
    logic: Logic
    # By input key.
    reads: dict[str, Read]


class Cause(Value):
    kind: Literal["never_built", "logic", "data", "ancestor"]
    message: str
    # The input that it came through.
    dataset: UUID | None = None

    def without_code(self, names: Mapping[UUID, str]) -> str:
        """The message names nodes of the source. This names only datasets, and of those only the given ones."""
        name = names.get(self.dataset, "a dataset that you can't view") if self.dataset else "an input"
        return {
            "never_built": self.message,
            "logic": "Its logic changed.",
            "data": f"The data of {name} changed.",
            "ancestor": f"It reads {name}, which is out of date.",
        }[self.kind]


NEVER_BUILT = Cause(kind="never_built", message="It has never been built.")


def made_from(head: Transaction | None) -> Provenance | None:
    return Provenance.model_validate(head.provenance) if head and head.provenance else None


def own_causes(
    made: Provenance | None, logic: Logic, inputs: Iterable[InputRef], hashes: Mapping[str, str]
) -> list[Cause]:
    """Why running now could give another result. `hashes` holds each input's present content, by key."""
    if made is None:
        return [NEVER_BUILT]
    causes = _logic_causes(made.logic, logic)
    for ref in inputs:
        read = made.reads.get(ref.key)
        if read and read.content_hash != hashes.get(ref.key):
            causes.append(Cause(kind="data", message=f"The data of {ref.name} changed.", dataset=ref.dataset))
    return causes


def ancestor_cause(ref: InputRef) -> Cause:
    return Cause(kind="ancestor", message=f"{ref.name} is out of date.", dataset=ref.dataset)


def _logic_causes(then: Logic, now: Logic) -> list[Cause]:
    if then.fingerprint == now.fingerprint:
        return []
    labels = [part.label for key, part in now.parts.items() if key in then.parts and then.parts[key].hash != part.hash]
    return [Cause(kind="logic", message=f"{label} changed.") for label in labels or ["Its logic"]]
