"""A result that comes from outside is as fresh as its last read, which may be later than its version."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import Max

from builds.models import JobOutput, Status
from catalog.models import Transaction
from database.filters import among


def last_reads(versions: Iterable[Transaction]) -> dict[UUID, datetime]:
    """Returns when a job last made each version, or found that its source still held the same."""
    made = {version.pk: version.created_at for version in versions}
    if not made:
        return {}
    jobs = JobOutput.objects.filter(among("transaction", made), job__status=Status.SUCCEEDED)
    return made | dict(jobs.order_by().values_list("transaction").annotate(Max("job__finished_at")))
