"""A result that comes from outside is as fresh as its last read, which may be later than its version."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import Max

from builds.models import JobOutput, Status
from catalog.models import Transaction
from database.filters import among
from live import changes

# A job's own writes wake only the pages about its source, whereas any workbook may import what it read.
READ_AGAIN = "outside data read again"


def last_reads(versions: Iterable[Transaction]) -> dict[UUID, datetime]:
    """Returns when a job last made each version, or found that its source still held the same."""
    made = {version.pk: version.created_at for version in versions}
    if not made:
        return {}
    changes.follow(READ_AGAIN)
    jobs = JobOutput.objects.filter(among("transaction", made), job__status=Status.SUCCEEDED)
    return made | dict(jobs.order_by().values_list("transaction").annotate(Max("job__finished_at")))
