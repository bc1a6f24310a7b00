"""Each background task of the engine, such as the scheduler, sleeps until what it read changes or its time comes."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import partial

from django.db import connection
from django.utils import timezone

from builds.models import BackgroundTask
from common.alarms import naps_until
from database.lanes import tidily
from database.postgres.locks import LeaseLost
from live import changes, events

# A task does all that is due, and returns when more will be. None means that only a change can give it work.
Task = Callable[[], datetime | None]

# A task that has rested takes a few turns at once. However often it is woken, it then takes one a second.
TURNS_AT_ONCE = 5
SECONDS_PER_TURN = 1
PAUSE_AFTER_ERROR_SECONDS = 5
STUCK_AFTER_SECONDS = 60

logger = logging.getLogger(__name__)
_tasks: dict[str, Task] = {}


def register(name: str, task: Task) -> None:
    """The task may block and use the database, since it has a thread of its own."""
    _tasks[name] = task


@contextmanager
def running() -> Iterator[None]:
    threads = [_TaskThread(name, task) for name, task in _tasks.items()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        for thread in threads:
            thread.stop()
        for thread in threads:
            thread.join()


class _TaskThread(threading.Thread):
    def __init__(self, name: str, task: Task) -> None:
        super().__init__(name=name)
        self._task = task
        self._stopping = threading.Event()
        self._woken = threading.Event()
        self._is_recorded_as_working = False

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def run(self) -> None:
        next_turn = 0.0
        with suppress(LeaseLost), closing(connection):
            while not self._stopping.wait(max(0, next_turn - time.monotonic())):
                next_turn = max(next_turn, time.monotonic() - (TURNS_AT_ONCE - 1) * SECONDS_PER_TURN) + SECONDS_PER_TURN
                # No task waits for a workbook's edit or a job's progress, which are the writes that are narrowed.
                reads = changes.Reads(about=())
                reads.add(events.CUT_OFF)
                try:
                    due = tidily(partial(self._take_turn, reads))
                except Exception as error:
                    logger.exception("The background task %s failed", self.name)
                    self._record_trouble(error=f"{type(error).__name__}: {error}", error_at=timezone.now())
                    self._stopping.wait(PAUSE_AFTER_ERROR_SECONDS)
                else:
                    self._sleep(reads, due)

    def _take_turn(self, reads: changes.Reads) -> datetime | None:
        with self._reporting_if_stuck(), changes.tracking(reads):
            due = self._task()
        if not self._is_recorded_as_working:
            self._record(is_stuck=False)
            self._is_recorded_as_working = True
        return due

    def _sleep(self, reads: changes.Reads, due: datetime | None) -> None:
        self._woken.clear()
        with changes.waking(reads, lambda _: self._woken.set()):
            for seconds in naps_until(due):
                if self._stopping.is_set() or self._woken.wait(seconds):
                    return

    @contextmanager
    def _reporting_if_stuck(self) -> Iterator[None]:
        def report() -> None:
            self._is_recorded_as_working = False
            with suppress(LeaseLost):
                self._record_trouble(is_stuck=True)

        timer = threading.Timer(STUCK_AFTER_SECONDS, report)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _record_trouble(self, *, is_stuck: bool = False, **fields: object) -> None:
        try:
            with closing(connection):
                self._record(is_stuck=is_stuck, **fields)
        except Exception:
            logger.exception("The state of the background task %s could not be recorded", self.name)

    def _record(self, **fields: object) -> None:
        BackgroundTask.objects.update_or_create(name=self.name, defaults={"at": timezone.now(), **fields})
