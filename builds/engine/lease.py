"""The lease is the right to be the engine, and one process has it at a time."""

import threading
from datetime import timedelta
from typing import Protocol

from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from builds.engine import session_lease
from live import changes

# An engine announces this source to `live.changes` when it starts or stops accepting jobs.
HOLDER = "lease holder"

_accepting_jobs = threading.Event()


class Lease(Protocol):
    def acquire(self) -> bool:
        """Tries to take the lease without waiting. Once it returns True, no earlier holder can write again."""

    def is_lost(self) -> bool: ...

    def accept_jobs(self) -> None:
        """Lets `/healthz` say that jobs are accepted, for as long as the lease is held."""

    def release(self) -> None:
        """Gives up the lease, or stops standing by for it."""


class FileLease:
    """The system releases this lease when its holder dies, however that happens, and at no other time."""

    def __init__(self) -> None:
        self._lock = FileLock(settings.HOME / "run" / "engine.lock", thread_local=False)

    def acquire(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def is_lost(self) -> bool:
        return False

    def accept_jobs(self) -> None:
        _accepting_jobs.set()

    def release(self) -> None:
        _accepting_jobs.clear()
        self._lock.release()


def new_lease(*, for_command: bool = False) -> Lease:
    return session_lease.SessionLease(for_command) if settings.TEAM else FileLease()


def jobs_are_accepted() -> bool:
    changes.follow(HOLDER)
    if not settings.TEAM:
        return _accepting_jobs.is_set()
    # An engine that is killed or frozen announces nothing.
    changes.while_ahead(timezone.now() + timedelta(seconds=settings.LEASE_SECONDS))
    return session_lease.jobs_are_accepted()
