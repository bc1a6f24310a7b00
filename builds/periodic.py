"""Work that the engine does about once a second, such as firing schedules. A command's own engine does none."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db import connection
from django.utils import timezone

from builds.models import Heartbeat
from database.postgres.locks import LeaseLost

PERIOD_SECONDS = 1
# A heartbeat is a write, so it is not recorded every time.
HEARTBEAT_SECONDS = 5
PAUSE_AFTER_ERROR_SECONDS = 5

logger = logging.getLogger(__name__)
_tasks: dict[str, Callable[[], object]] = {}


def register(name: str, function: Callable[[], object]) -> None:
    """Call it from `AppConfig.ready`. The function may block and use the database: it has a thread of its own."""
    _tasks[name] = function


@contextmanager
def running() -> Iterator[None]:
    stop = threading.Event()
    threads = [threading.Thread(target=_repeat, args=[*task, stop], name=task[0]) for task in _tasks.items()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _repeat(name: str, function: Callable[[], object], stop: threading.Event) -> None:
    next_beat = 0.0
    with suppress(LeaseLost):
        while not stop.is_set():
            error = _attempt(name, function)
            if error or time.monotonic() >= next_beat:
                _attempt(name, partial(_beat, name, error))
                next_beat = time.monotonic() + HEARTBEAT_SECONDS
            stop.wait(PAUSE_AFTER_ERROR_SECONDS if error else PERIOD_SECONDS)
    connection.close()


def _attempt(name: str, function: Callable[[], object]) -> str:
    try:
        function()
    except Exception as error:
        logger.exception("The periodic task %s failed", name)
        # The connection may be what broke. The next query opens another.
        connection.close()
        return f"{type(error).__name__}: {error}"
    return ""


def _beat(name: str, error: str) -> None:
    now = timezone.now()
    failed = {"error": error, "error_at": now} if error else {}
    Heartbeat.objects.update_or_create(name=name, defaults={"at": now, **failed})
