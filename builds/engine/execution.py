"""One job, from being ready to its result."""

import asyncio
import logging
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings

from builds import executors, queue
from builds.engine import in_server, records
from builds.engine.database import db, db_aside
from builds.engine.hosted import Hosted
from builds.engine.pool import Pool
from builds.engine.records import Order
from builds.engine.slots import needs
from builds.models import Job, Status, Waiting
from builds.modules import ModuleDied
from builds.modules.cancelling import to_the_end
from catalog import datasets, events
from catalog.errors import DISK_FULL, Blocked, Refused, is_disk_full
from runtime.protocol import Outcome, Progress

REPORT_SECONDS = 0.25

logger = logging.getLogger(__name__)


async def execute(job_id: UUID, pool: Pool) -> None:
    """Cancelling this stops the job's work."""
    job = await db(records.load, job_id)
    if job is None:
        return
    async with _recording_failure(job):
        order = await db(records.order_for, job)
        if executor := executors.find(job.source.kind):
            return await _run_in_server(order, executor)
        done = await db(records.skip_if_up_to_date, order)
        while not done:
            done = await _run_on_a_module(order, pool)


@asynccontextmanager
async def _recording_failure(job: Job) -> AsyncIterator[None]:
    try:
        yield
    except asyncio.CancelledError:
        await to_the_end(db(records.confirm_cancel, job))
        raise
    except Blocked as error:
        await db(queue.finish, job, Status.FAILED, queue.failure(str(error)), fate=f"was blocked by {error.by}")
    except (Refused, ModuleDied) as error:
        await db(records.end, job, Status.FAILED, queue.failure(str(error)))
    except OSError as error:
        await db(records.end, job, Status.FAILED, queue.failure(f"Its result could not be stored: {error.strerror}."))
    except Exception as error:
        logger.exception("Job %s failed in the engine", job.pk)
        cause = DISK_FULL if is_disk_full(error) else "The engine failed. The server's log has the cause."
        await db(records.end, job, Status.FAILED, queue.failure(cause))


async def _run_in_server(order: Order, executor: executors.Executor) -> None:
    if not await db(records.begin, order, None):
        return
    await asyncio.to_thread(_make_folder, order.job)
    try:
        await to_the_end(_commit_staged(order, *await in_server.produce(order, executor)))
    finally:
        await to_the_end(asyncio.to_thread(shutil.rmtree, order.job.folder / "output", ignore_errors=True))


async def _run_on_a_module(order: Order, pool: Pool) -> bool:
    """False if the module went away or was outdated while the job was in line, so that it needs another."""
    job, kinds = order.job, needs(order.plan)

    async def wait(reason: Waiting, hosted: Hosted | None = None) -> None:
        await db(queue.update, job, waiting=reason, module_id=hosted and hosted.id)

    await pool.installs.require(job.environment, lambda: wait(Waiting.PACKAGES))
    async with pool.lease(order.key, lambda: wait(Waiting.CAPACITY)) as hosted:
        await hosted.record()
        # Whether other code needs Spark shows only as it runs.
        started = hosted.settled if order.plan.has_sql else hosted.takes_jobs
        if not started.is_set():
            await wait(Waiting.MODULE, hosted)
            await started.wait()
            if hosted.failed:
                raise ModuleDied(hosted.end_reason)
        async with hosted.slots.hold(job.turn, kinds, lambda: wait(Waiting.SLOT, hosted)):
            await hosted.check_versions(order.plan)
            if hosted.end_reason is not None or hosted.is_outdated:
                return False
            # Recorded while the slot is held, so that the times of jobs never show more of them than there are slots.
            async with _recording_failure(job):
                if await db(records.begin, order, hosted.id):
                    await _run(order, hosted)
            return True


async def _run(order: Order, hosted: Hosted) -> None:
    job = order.job
    await asyncio.to_thread(_make_folder, job)
    try:
        outcome = await _outcome(order, hosted)
        if replaced := await hosted.check_versions(order.plan):
            names = ", ".join(replaced[:5]) + ", …" * (len(replaced) > 5)
            raise Refused(f"{names} changed on the server during the job, which may have mixed versions. Run it again.")
        if outcome.failure:
            await db(records.end, job, Status.FAILED, outcome)
        else:
            await to_the_end(_commit(order, outcome))
    finally:
        await to_the_end(asyncio.to_thread(shutil.rmtree, job.folder / "output", ignore_errors=True))


async def _outcome(order: Order, hosted: Hosted) -> Outcome:
    job, limit = order.job, settings.JOB_TIME_LIMIT_SECONDS
    reporter = _Reporter(job)
    reporting = asyncio.create_task(reporter.run())
    try:
        async with asyncio.timeout(limit):
            return await hosted.module.run(
                str(job.pk),
                order.plan,
                order.inputs,
                job.folder,
                reporter.logged,
                reporter.progressed,
                order.cache_keys,
            )
    except TimeoutError:
        return queue.failure(f"The job was stopped at the time limit of {timedelta(seconds=limit)}.")
    except ModuleDied as death:
        hosted.end(str(death), failed=True)
        raise ModuleDied(hosted.end_reason) from death
    finally:
        reporting.cancel()


async def _commit(order: Order, outcome: Outcome) -> None:
    staged = await asyncio.to_thread(_stage, order.job.folder / "output", outcome) if order.plan.save else None
    await _commit_staged(order, outcome, staged)


async def _commit_staged(order: Order, outcome: Outcome, staged: datasets.Staged | None) -> None:
    committed = False
    try:
        if staged and order.job.output_id:
            await db_aside(datasets.vet, order.job.output_id, order.job.build.branch, staged)
        committed = await db(records.succeed, order, outcome, staged)
    finally:
        if staged and not committed:
            await db_aside(datasets.discard, staged)
    if not committed:
        await db(records.confirm_cancel, order.job)


def _stage(output: Path, outcome: Outcome) -> datasets.Staged:
    files = sorted(path for path in output.rglob("*") if not path.is_dir())
    return datasets.stage(files, table=outcome.returned != "files", root=output)


def _make_folder(job: Job) -> None:
    for earlier in range(job.starts):
        shutil.rmtree(job.root_folder / str(earlier), ignore_errors=True)
    job.folder.mkdir(parents=True)


class _Reporter:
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
                events.publish(events.resource_topic(self._job.source_id), "log", job=str(self._job.pk))
            if progress:
                tasks = {"tasks_done": progress.done, "tasks_total": progress.total}
                waiting = Waiting.MODULE if progress.awaits_spark else Waiting.TURN
                await db(queue.update, self._job, waiting=waiting, **tasks)
            await asyncio.sleep(REPORT_SECONDS)
