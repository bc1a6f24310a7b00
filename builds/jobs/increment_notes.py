"""Screens and commands take from here their words for whether a job went on from its last result."""

from uuid import UUID

from builds.models import Job, Status
from builds.planning.increments import FIRST
from catalog.models import Transaction
from runtime.protocol import Outcome

NO_NEW_ROWS = "No new rows"
REBUILD_TO_ACCEPT = "To accept that, choose “Rebuild from all rows”, or build with --full."
# These fields of a job's output are the arguments of `rows_added`.
ROW_COUNTS = (
    "job",
    "transaction__job_id",
    "transaction__kind",
    "transaction__row_count",
    "transaction__previous__row_count",
)


def found_nothing_new(status: str, interactive: bool) -> bool:
    """A run skips only a node that keeps history and has taken all of its inputs."""
    return interactive and status == Status.SKIPPED


def rows_added(
    job: UUID, written_by: UUID | None, kind: str | None, rows: int | None, rows_before: int | None
) -> int | None:
    # A sync that found nothing new names the version of an earlier job.
    if written_by and written_by != job:
        return 0
    return None if kind == Transaction.SNAPSHOT or rows is None or rows_before is None else rows - rows_before


def total_added(job: Job, counts: list[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if job.incremental and known else None


def note(job: Job, outcome: Outcome, added: int | None) -> str | None:
    """Returns None where the job had no other way: in a first build, or without inputs."""
    if outcome.summary:
        return outcome.summary
    if job.incremental:
        how_many = "" if added is None else f", and added {added:,} row{'s' * (added != 1)}"
        where = f" to its {len(job.outputs)} outputs" if how_many and len(job.outputs) > 1 else ""
        return f"It went on from its last result{how_many}{where}."
    if outcome.why_in_full in ("", FIRST) or not (job.inputs or job.full):
        return None
    return f"It computed all rows. {outcome.why_in_full}"


def needs_rebuild(outcome: Outcome) -> bool:
    return outcome.failure is not None and outcome.failure.message.endswith(REBUILD_TO_ACCEPT)
