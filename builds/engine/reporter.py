"""A running job's output and progress reach open pages from here."""

import asyncio

from builds.engine.database import db
from builds.jobs import queue
from builds.models import Job, Waiting
from live import changes
from runtime.protocol import Progress

REPORT_SECONDS = 0.25


class Reporter:
    """Passes on a job's output and progress at a pace that browsers and the database can bear."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._due = asyncio.Event()
        self._logged = False
        self._progress: Progress | None = None

    def logged(self) -> None:
        self._logged = True
        self._due.set()

    def progressed(self, progress: Progress) -> None:
        self._progress = progress
        self._due.set()

    async def run(self) -> None:
        while await self._due.wait():
            self._due.clear()
            logged, progress, self._logged, self._progress = self._logged, self._progress, False, None
            if logged:
                changes.publish(Job.LOG, self._job.pk)
            if progress:
                tasks = {"tasks_done": progress.done, "tasks_total": progress.total}
                waiting = Waiting.MODULE if progress.awaits_spark else Waiting.TURN
                await db(queue.update, self._job, waiting=waiting, **tasks)
            await asyncio.sleep(REPORT_SECONDS)
