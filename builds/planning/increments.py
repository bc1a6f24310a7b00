"""Jobs, plans, workbooks and merges all ask here whether a job continues its datasets, or computes all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from builds.planning.provenance import Provenance, made_from
from builds.specs import InputRef, Logic
from catalog import growth
from catalog.models import Transaction

ASKED = "A rebuild from all rows was asked for."
FIRST = "It has not been built before."
OTHER_LOGIC = "Its logic changed."
APART = "Its outputs are not from one job."
NOTHING_NEW = "No input has new rows."


@dataclass(frozen=True)
class Increment:
    # This sentence is empty if the job may continue its datasets.
    why_in_full: str = ""
    # The rows of each of these inputs are new from this position on.
    positions: Mapping[str, int] = field(default_factory=dict)
    # The outputs of these numbers have the batch already. The job runs for another, which was rolled back.
    ahead: tuple[int, ...] = ()

    @property
    def drops_rows(self) -> bool:
        return self.why_in_full not in ("", FIRST)


def next_increment(
    logic: Logic,
    inputs: Sequence[InputRef],
    read: Mapping[str, Transaction],
    outputs: Sequence[Transaction | None],
    *,
    full: bool = False,
) -> Increment:
    """`read` has the version of each input by key, and `outputs` the present version of each dataset.

    A position is kept in the provenance of a version, so it moves with every commit, rollback and new branch.
    """
    made = [each for head in outputs if (each := made_from(head))]
    if not any(outputs):
        return Increment(FIRST)
    if full:
        return Increment(ASKED)
    if any(each.logic.fingerprint != logic.fingerprint for each in made):
        return Increment(OTHER_LOGIC)
    # With no position to keep, the inputs are simply the next batch.
    if takes_whole_batches(logic, inputs):
        batch = {key: version.content_hash for key, version in read.items()}
        ahead = tuple(
            at for at, each in enumerate(map(made_from, outputs)) if batch and each and _hashes(each) == batch
        )
        return Increment(ahead=ahead if len(ahead) < len(outputs) else ())
    if len(made) < len(outputs) or any(_hashes(each) != _hashes(made[0]) for each in made):
        return Increment(APART)
    return _from(made[0], logic, inputs, read)


def takes_whole_batches(logic: Logic, inputs: Sequence[InputRef]) -> bool:
    return logic.keeps_history and not any(ref.new_rows for ref in inputs)


def _from(made: Provenance, logic: Logic, inputs: Sequence[InputRef], read: Mapping[str, Transaction]) -> Increment:
    positions, hashes = {}, _hashes(made)
    for ref in inputs:
        head = read.get(ref.key)
        has_changed = head is None or head.content_hash != hashes.get(ref.key)
        if not (has_changed or ref.new_rows):
            continue
        position = growth.position(head, hashes[ref.key]) if head and ref.key in hashes else None
        if position is None:
            return Increment(f"The data of {ref.name} was replaced, and not appended to.")
        if ref.new_rows or not logic.keeps_history:
            positions[ref.key] = position
    return Increment(positions=positions) if positions else Increment(NOTHING_NEW)


def _hashes(made: Provenance) -> dict[str, str]:
    return {key: read.content_hash for key, read in made.reads.items()}
