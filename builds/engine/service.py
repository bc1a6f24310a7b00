"""An engine stands by until it has the lease, and stands by again if it loses the lease."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from django.db import Error

from builds import background_tasks
from builds.engine.core import Engine
from builds.engine.lease import HOLDER, Lease, new_lease
from database.postgres.locks import LeaseLost
from live import changes, events

# A holder that dies tells nobody. Waiting inside a statement instead would keep PostgreSQL from vacuuming.
ASK_SECONDS = 0.25
PAUSE_AFTER_ERROR_SECONDS = 1
STANDING_BY = "This engine stands by."
ACTIVE = "This engine runs the jobs."
DEPOSED = "This engine lost its lease, and has ended its modules."

logger = logging.getLogger(__name__)


@contextmanager
def running(report: Callable[[str], None] = lambda _: None, *, background: bool = True) -> Iterator[None]:
    """Runs an engine on a thread and an event loop of its own. `report` hears of each change of its role.

    A short-lived server passes `background=False`. Its engine then only runs queued jobs: it has no background tasks,
    spares or archiving, and installs only what a job needs.
    """
    stop = threading.Event()
    thread = threading.Thread(target=_serve, args=[stop, report, background], name="engine")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        events.publish(events.ENGINE, "wake")
        thread.join()


def _serve(stop: threading.Event, report: Callable[[str], None], background: bool) -> None:
    lease = new_lease(for_command=not background)
    while not stop.is_set():
        try:
            if _wait_for(lease, stop, report):
                _run(lease, stop, report, background)
        except Error as error:
            logger.warning("The engine can't use the database, and tries again: %s", error)
            stop.wait(PAUSE_AFTER_ERROR_SECONDS)
        finally:
            lease.release()
            changes.announce(HOLDER)


def _wait_for(lease: Lease, stop: threading.Event, report: Callable[[str], None]) -> bool:
    # The holder is another engine, or a command that found none and runs its own jobs.
    if lease.acquire():
        return True
    report(STANDING_BY)
    while not stop.wait(ASK_SECONDS):
        if lease.acquire():
            return True
    return False


def _run(lease: Lease, stop: threading.Event, report: Callable[[str], None], background: bool) -> None:
    def on_ready() -> None:
        lease.accept_jobs()
        changes.announce(HOLDER)
        report(ACTIVE)

    with suppress(LeaseLost), background_tasks.running() if background else nullcontext():
        asyncio.run(Engine(until=lambda: stop.is_set() or lease.is_lost(), background=background).run(on_ready))
    if lease.is_lost():
        report(DEPOSED)
