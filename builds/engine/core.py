"""The engine's loop sleeps until something changes, and then does what the database says."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import copy_context
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from builds.engine import job_lifecycle
from builds.engine.database import db
from builds.engine.execution import execute
from builds.engine.managed_module import OWN_MODULES, modules_folder
from builds.engine.pool import Pool
from builds.engine.survey import Survey, take_survey
from builds.jobs.sessions import ModuleKey
from builds.modules import end_leftovers
from common.alarms import earliest, naps_until
from live import changes, events

PAUSE_AFTER_ERROR_SECONDS = 1
STOPPED = "The server was stopped."
CRASHED = "The server stopped unexpectedly."

logger = logging.getLogger(__name__)


class Engine:
    """The caller holds the lease. The engine stops once it is woken and finds that `until` is true."""

    def __init__(self, until: Callable[[], bool], *, background: bool = True) -> None:
        self._until = until
        self._background = background
        self._wake = asyncio.Event()
        self._pool = Pool(spares=settings.SPARE_MODULES if background else 0, on_change=self._wake.set)
        self._jobs: dict[UUID, asyncio.Task[None]] = {}
        self._errands: set[asyncio.Task[None]] = set()
        self._stopping = False

    async def run(self, on_ready: Callable[[], None] = lambda: None) -> None:
        loop, context = asyncio.get_running_loop(), copy_context()

        def hear(topic: str, event: events.Event) -> None:
            if topic == events.ENGINE:
                loop.call_soon_threadsafe(self._hear, event, context=context)

        # The folders are listed before a write that proves the lease, so that none of them can be a later engine's.
        leftovers = list(modules_folder().glob("*"))
        await db(job_lifecycle.recover, CRASHED)
        for folder in leftovers:
            await asyncio.to_thread(end_leftovers, folder)
        await self._pool.recall_uses()
        with events.listening(hear):
            on_ready()
            try:
                await self._loop()
            finally:
                await self._shut_down()

    async def _loop(self) -> None:
        while not self._until():
            self._wake.clear()
            # The engine need not wake for a job's progress. That also hides a job's end, so the queue announces it.
            reads = changes.Reads(about=[OWN_MODULES])
            reads.add(events.CUT_OFF)
            try:
                due = await self._look(reads)
            except Exception:
                logger.exception("The engine could not read its queue")
                due = timezone.now() + timedelta(seconds=PAUSE_AFTER_ERROR_SECONDS)
            await self._sleep(reads, due)

    async def _sleep(self, reads: changes.Reads, due: datetime | None) -> None:
        loop = asyncio.get_running_loop()

        def wake(_: bool) -> None:
            # The writer's thread may get here only after the engine has stopped.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(self._wake.set)

        with changes.waking(reads, wake):
            for seconds in naps_until(due):
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), seconds)
                    return

    async def _look(self, reads: changes.Reads) -> datetime | None:
        """Returns when the engine has to look again even if nothing changes."""
        tracked_survey = changes.tracking(reads)(take_survey)
        modules = {managed.id for managed in self._pool.modules}
        survey = await db(tracked_survey, set(self._jobs), modules, with_installs=self._background)
        self._act_on(survey)
        return earliest(survey.next_retry, self._pool.tend())

    def _act_on(self, survey: Survey) -> None:
        for managed in self._pool.modules:
            if managed.id in survey.to_stop:
                managed.end(survey.to_stop[managed.id])
            elif managed.key and managed.key.build_id and managed.key.build_id not in survey.open_builds:
                managed.end("Its build ended.")
        for job_id, task in self._jobs.items():
            if job_id not in survey.wanted and not task.cancelling():
                task.cancel()
        for job_id in survey.ready:
            if job_id not in self._jobs:
                self._start(job_id)
        for environment in survey.to_install:
            self._pool.installs.start(environment)

    def _start(self, job_id: UUID) -> None:
        def forget() -> None:
            del self._jobs[job_id]
            self._wake.set()

        def done(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                # The job may still be queued. Starting it again at once would spin for as long as the disk is full.
                logger.error("The end of job %s could not be recorded: %s", job_id, error)
                task.get_loop().call_later(PAUSE_AFTER_ERROR_SECONDS, forget)
            else:
                forget()

        self._jobs[job_id] = asyncio.create_task(execute(job_id, self._pool))
        self._jobs[job_id].add_done_callback(done)

    def _hear(self, event: events.Event) -> None:
        self._wake.set()
        if self._stopping or "key" not in event:
            return
        key = ModuleKey(**event["key"])
        if event["kind"] == "prepare":
            self._errand(self._prepare(key))
        elif event["kind"] == "close_console" and (managed := self._pool.find(key)) and managed.takes_jobs.is_set():
            self._errand(managed.module.close_console(event["name"]))

    async def _prepare(self, key: ModuleKey) -> None:
        # A restart asks for a stop and then for a module, which must not be the one that is stopping.
        await self._look(changes.Reads())
        await self._pool.prepare(key)

    def _errand(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)

    async def _shut_down(self) -> None:
        self._stopping = True
        tasks = [*self._jobs.values(), *self._errands]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._pool.close(STOPPED if self._background else "Its command ended.")
        await db(job_lifecycle.recover, STOPPED)
