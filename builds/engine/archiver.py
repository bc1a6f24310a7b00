"""The archiver makes Java's class-data archive when nobody needs the processor."""

import asyncio
import logging
import time

from builds.modules.archiving import NotArchived, make_archive

IDLE_SECONDS = 15

logger = logging.getLogger(__name__)


class Archiver:
    def __init__(self) -> None:
        # The start is a time on the monotonic clock, or None while the processor is needed.
        self.starts_at: float | None = None
        self._task: asyncio.Task[None] | None = None

    def give_way(self) -> None:
        self.starts_at = None
        if self._task and not self._task.cancelling():
            self._task.cancel()

    def use_idle_time(self) -> None:
        """Starts making the archive after an idle spell. Only an attempt that was cancelled is repeated."""
        self.starts_at = self.starts_at or time.monotonic() + IDLE_SECONDS
        if (self._task is None or self._task.cancelled()) and time.monotonic() >= self.starts_at:
            self._task = asyncio.create_task(self._make())

    async def close(self) -> None:
        self.give_way()
        if self._task:
            await asyncio.wait([self._task])

    async def _make(self) -> None:
        try:
            await make_archive()
        except NotArchived as error:
            logger.warning("Spark will start more slowly, since its classes could not be archived. %s", error)
