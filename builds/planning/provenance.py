"""Provenance records what a result was made from."""

from uuid import UUID

from builds.specs import Logic, Value
from catalog.models import Transaction


class Read(Value):
    transaction: UUID
    content_hash: str


class Provenance(Value):
    logic: Logic
    # Each input's key maps to what was read.
    reads: dict[str, Read]


def made_from(head: Transaction | None) -> Provenance | None:
    return Provenance.model_validate(head.provenance) if head and head.provenance else None
