"""These functions sleep until a time of day, even if the clock is set or the machine is suspended."""

import time
from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone

LONGEST_NAP_SECONDS = 5.0


def earliest(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)


def naps_until(due: datetime | None) -> Iterator[float | None]:
    """Gives the timeouts to wait with, one after another, until the time has come. With no time, the wait is endless.

    A timeout counts neither a suspension nor a jump of the clock, so each is short. A clock that is set back does not
    lengthen the whole sleep.
    """
    if due is None:
        yield None
        return
    deadline = time.monotonic() + (due - timezone.now()).total_seconds()
    while (left := min(deadline - time.monotonic(), (due - timezone.now()).total_seconds())) > 0:
        yield min(left, LONGEST_NAP_SECONDS)
