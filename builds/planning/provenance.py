"""Provenance records what a result was made from."""

from uuid import UUID

from builds.specs import Logic, Value, digest
from catalog.models import Transaction


class Read(Value):
    transaction: UUID
    content_hash: str


class Provenance(Value):
    logic: Logic
    # Each input's key maps to what was read.
    reads: dict[str, Read]
    # A later job whose query has the same digest may add to the result.
    query_digest: str = ""
    # The job continued the version that has this mark. A job that started from nothing has none.
    continued: str = ""
    # The job sent something, and a later one has begun to. No failure or rollback undoes what that one wrote.
    superseded: bool = False


def made_from(head: Transaction | None) -> Provenance | None:
    return Provenance.model_validate(head.provenance) if head and head.provenance else None


def mark_of(head: Transaction) -> str:
    """Identifies a version's rows, and how far into its inputs they reach."""
    made = made_from(head)
    return digest(head.content_hash, made and {key: read.content_hash for key, read in made.reads.items()})
