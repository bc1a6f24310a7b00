"""Workbooks, Data Lineage, plans, the engine and merges all ask here whether a result is out of date, and why."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from builds.planning.provenance import Provenance
from builds.specs import OWN, InputRef, Logic, Value
from catalog.permissions import Absence
from common import dag


class Cause(Value):
    kind: Literal["never_built", "logic", "data", "ancestor", "absent", "sent"]
    message: str
    # The cause came through this input.
    dataset: UUID | None = None
    absence: Absence | None = None

    def without_code(self, names: Mapping[UUID, str]) -> str:
        """Words the cause with only the given datasets' names, whereas `message` names nodes of the source."""
        if self.absence:
            return self.absence.of("An input" if self.dataset else "It")
        name = names.get(self.dataset, "a dataset that you can't view") if self.dataset else "an input"
        return {
            "never_built": self.message,
            "sent": self.message,
            "logic": "Its logic changed.",
            "data": f"The data of {name} changed.",
            "ancestor": f"It reads {name}, which is out of date.",
        }[self.kind]


NEVER_BUILT = Cause(kind="never_built", message="It has never been built.")
SUPERSEDED = Cause(kind="sent", message="A later send was begun, so the destination may hold other rows.")


@dataclass(frozen=True)
class Result:
    """This class holds what a result was made from, beside what it would be made from now."""

    made: Provenance | None
    logic: Logic
    inputs: tuple[InputRef, ...]
    # Each input that has data maps by key to the hash of its present content.
    hashes: Mapping[str, str]

    @property
    def reads_outside(self) -> bool:
        """Returns whether the job could give another result though none of its `changes` says so."""
        return self.logic.reads_outside

    @property
    def changes(self) -> list[Cause]:
        """Returns the reasons why running only this job now could give another result."""
        if self.made is None:
            return [NEVER_BUILT]
        causes = _logic_causes(self.made.logic, self.logic) + [
            Cause(kind="data", message=f"The data of {ref.name} changed.", dataset=ref.dataset)
            for ref in self.inputs
            if (read := self.made.reads.get(ref.key)) and read.content_hash != self.hashes.get(ref.key)
        ]
        return causes or [SUPERSEDED] * self.made.superseded


def why_out_of_date(
    results: Mapping[Hashable, Result], branch: str, absent: Mapping[Hashable, Absence]
) -> dict[Hashable, list[Cause]]:
    """Returns the causes of each stale result. A stored result has its dataset as its key."""
    own = {key: causes for key, result in results.items() if (causes := _own_causes(key, result, absent))}
    followed = {key: [ref for ref in result.inputs if ref.follows(branch)] for key, result in results.items()}
    readers = dag.inverted({key: [ref.dataset for ref in refs] for key, refs in followed.items()})
    stale = own.keys() | dag.reachable(readers, own)
    return {
        key: own.get(key, [])
        + [
            Cause(kind="ancestor", message=f"{ref.name} is out of date.", dataset=ref.dataset)
            for ref in followed[key]
            if results[key].made and ref.dataset in stale and ref.dataset not in absent
        ]
        for key in stale
    }


def _own_causes(key: Hashable, result: Result, absent: Mapping[Hashable, Absence]) -> list[Cause]:
    causes = [cause for cause in result.changes if cause.dataset not in absent]
    if absence := absent.get(key):
        causes.append(Cause(kind="absent", message=absence.of("Its dataset"), absence=absence))
    for ref in result.inputs:
        if absence := absent.get(ref.dataset):
            message = absence.of(f"The dataset of {ref.name}")
            causes.append(Cause(kind="absent", message=message, dataset=ref.dataset, absence=absence))
    return causes


def _logic_causes(then: Logic, now: Logic) -> list[Cause]:
    if then.fingerprint == now.fingerprint:
        return []
    labels = [part.label for key, part in now.parts.items() if key in then.parts and then.parts[key].hash != part.hash]
    one_sided = then.parts.keys() ^ now.parts.keys()
    labels += [part.label for key, part in (then.parts | now.parts).items() if key in one_sided and key.startswith(OWN)]
    return [Cause(kind="logic", message=f"{label} changed.") for label in labels or ["Its logic"]]
