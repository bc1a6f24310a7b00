"""The engine takes each ready job through these steps to its result."""

import asyncio
import logging
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.conf import settings

from builds import hooks
from builds.engine import in_server, increments, job_lifecycle, translations
from builds.engine.database import db, db_aside
from builds.engine.job_lifecycle import PreparedJob
from builds.engine.managed_module import ManagedModule
from builds.engine.pool import Pool
from builds.engine.reporter import Reporter
from builds.engine.slots import CONNECTOR, WRITEBACK, needs
from builds.jobs import executors, queue
from builds.models import Job, Status, Waiting
from builds.modules import ModuleDied
from builds.modules.cancelling import to_the_end
from builds.specs import datasets_of
from catalog import blocking, datasets
from common.errors import DISK_FULL, Blocked, Refused, is_disk_full
from runtime.protocol import Outcome

OUTPUT, NEW_ROWS = Job.WORK_FOLDERS

logger = logging.getLogger(__name__)


async def execute(job_id: UUID, pool: Pool) -> None:
    """Runs one job. Cancelling the call stops the job's work."""
    job = await db(job_lifecycle.load, job_id)
    if job is None:
        return
    async with _recording_failure(job):
        prepared = await db(job_lifecycle.prepare, job)
        if executor := executors.find(job.source.kind):
            return await _run_in_server(prepared, executor, pool)
        done = await db(job_lifecycle.skip_if_up_to_date, prepared)
        while not done:
            done = await _run_on_a_module(prepared, pool)


@asynccontextmanager
async def _recording_failure(job: Job) -> AsyncIterator[None]:
    try:
        yield
    except asyncio.CancelledError:
        await to_the_end(db(job_lifecycle.confirm_cancel, job))
        raise
    except Blocked as error:
        await db(queue.finish, job, Status.FAILED, queue.failure(str(error)), fate=f"was blocked by {error.by}")
    except Refused as error:
        await db(job_lifecycle.end, job, Status.FAILED, queue.failure(str(error), error.extra.get("column")))
    except ModuleDied as error:
        await db(job_lifecycle.end, job, Status.FAILED, queue.failure(str(error)))
    except OSError as error:
        await db(
            job_lifecycle.end, job, Status.FAILED, queue.failure(f"Its result could not be stored: {error.strerror}.")
        )
    except Exception as error:
        logger.exception("Job %s failed in the engine", job.pk)
        cause = DISK_FULL if is_disk_full(error) else "The engine failed. The server's log has the cause."
        await db(job_lifecycle.end, job, Status.FAILED, queue.failure(cause))


async def _run_in_server(prepared: PreparedJob, executor: executors.Executor, pool: Pool) -> None:
    job, kind = prepared.job, CONNECTOR if executor.reaches_outside else WRITEBACK
    if executor.reaches_outside and await db(job_lifecycle.skip_if_up_to_date, prepared):
        return

    async def wait() -> None:
        await db(queue.update, job, waiting=Waiting.CAPACITY)

    async with pool.server_slots.hold(job.turn, frozenset([kind]), wait), _recording_failure(job):
        if not await db(job_lifecycle.begin, prepared, None):
            return
        await asyncio.to_thread(_make_folder, job)
        try:
            async with _running(job) as reporter:
                outcome, staged = await in_server.produce(prepared, executor, reporter)
            if not (executor.reaches_outside and await db(job_lifecycle.keep_version, prepared, outcome, staged)):
                await to_the_end(_commit(prepared, outcome, lambda _: staged))
        finally:
            await to_the_end(asyncio.to_thread(_clear_folder, job))


@asynccontextmanager
async def _running(job: Job) -> AsyncIterator[Reporter]:
    """Holds the job's work to the time limit, and reports on it meanwhile."""
    reporter, limit = Reporter(job), settings.JOB_TIME_LIMIT_SECONDS
    reporting = asyncio.create_task(reporter.run())
    try:
        async with asyncio.timeout(limit):
            yield reporter
    except TimeoutError:
        raise Refused(f"The job was stopped at the time limit of {timedelta(seconds=limit)}.") from None
    finally:
        reporting.cancel()


async def _run_on_a_module(prepared: PreparedJob, pool: Pool) -> bool:
    """Returns False if the job needs another module, because this one ended or was outdated while the job waited."""
    job, kinds = prepared.job, needs(prepared.plan)

    async def wait(reason: Waiting, managed: ManagedModule | None = None) -> None:
        await db(queue.update, job, waiting=reason, module_id=managed and managed.id)

    await pool.installs.require(job.environment, lambda: wait(Waiting.PACKAGES))
    found = await db(translations.find, prepared) if translations.can_have_one(prepared) else None
    is_translated = bool(found and found.text)
    with_spark = not is_translated or await _needs_spark_anyway(prepared, pool)
    async with pool.lease(prepared.key, with_spark, lambda: wait(Waiting.CAPACITY)) as managed:
        await managed.record()
        # SQL needs Spark unless it has been translated. Whether other code needs it shows only as that code runs.
        started = managed.spark_ready if prepared.plan.has_sql and not is_translated else managed.takes_jobs
        if not started.is_set():
            await wait(Waiting.MODULE if managed.wants_spark else Waiting.CAPACITY, managed)
            await started.wait()
            if managed.failed:
                raise ModuleDied(managed.end_reason)
        async with managed.slots.hold(job.turn, kinds, lambda: wait(Waiting.SLOT, managed)):
            await managed.check_versions(prepared.plan)
            if managed.end_reason is not None or managed.is_outdated:
                return False
            # The end is recorded inside the slot, so that jobs' times never show more running than there are slots.
            async with _recording_failure(job):
                if await db(job_lifecycle.begin, prepared, managed.id):
                    await _run(prepared, managed, found)
            return True


async def _needs_spark_anyway(prepared: PreparedJob, pool: Pool) -> bool:
    """A user's own module soon runs edited code. A build is asked about its other jobs until it has a module."""
    if prepared.key.build_id is None:
        return True
    return not pool.find(prepared.key) and await db(translations.others_need_spark, prepared)


async def _run(prepared: PreparedJob, managed: ManagedModule, found: translations.Found | None) -> None:
    job = prepared.job
    await asyncio.to_thread(_make_folder, job)
    try:
        outcome = await _outcome(prepared, managed, found.text if found else None)
        if replaced := await managed.check_versions(prepared.plan):
            names = ", ".join(replaced[:5]) + ", …" * (len(replaced) > 5)
            raise Refused(f"{names} changed on the server during the job, which may have mixed versions. Run it again.")
        if found and (outcome.translation != found.text or not found.text):
            await db(translations.store, prepared, found, outcome.translation)
        outcome = increments.settled(prepared, replace(outcome, translation=None))
        if outcome.failure:
            await db(job_lifecycle.end, job, Status.FAILED, outcome)
        else:
            await to_the_end(
                _commit(prepared, outcome, partial(increments.stage, prepared, outcome, job.folder / OUTPUT))
            )
    finally:
        await to_the_end(asyncio.to_thread(_clear_folder, job))


async def _outcome(prepared: PreparedJob, managed: ManagedModule, translation: str | None) -> Outcome:
    job = prepared.job
    plan, inputs = await to_the_end(db_aside(increments.with_new_rows, prepared, job.folder / NEW_ROWS))
    if plan.test is None:
        plan = replace(plan, branch=job.build.branch, is_build=not job.build.interactive)
    notes: list[asyncio.Future[None]] = []
    try:
        async with _running(job) as reporter:
            return await managed.module.run(
                str(job.pk),
                plan,
                inputs,
                job.folder,
                reporter.logged,
                reporter.progressed,
                prepared.cache_keys,
                translation,
                lambda step: notes.append(asyncio.ensure_future(db(hooks.step_connected, job, step))),
            )
    except ModuleDied as death:
        managed.end(str(death), failed=True)
        raise ModuleDied(managed.end_reason) from death
    finally:
        if notes:
            await to_the_end(asyncio.gather(*notes))


async def _commit(prepared: PreparedJob, outcome: Outcome, stage: Callable[[int], datasets.Staged]) -> None:
    """`stage` stages the output of a number. All outputs are staged and checked before any is committed."""
    job, committed = prepared.job, False
    staged: list[datasets.Staged] = []
    try:
        for number, dataset in enumerate(datasets_of(job.read_outputs())):
            staged.append(await db_aside(stage, number))
            staged[number] = await db_aside(blocking.run_checks, dataset, job.build.branch, staged[number])
        committed = await db(job_lifecycle.succeed, prepared, outcome, staged)
    finally:
        for each in () if committed else staged:
            await db_aside(datasets.discard, each)
    if not committed:
        await db(job_lifecycle.confirm_cancel, job)


def _clear_folder(job: Job) -> None:
    for name in Job.WORK_FOLDERS:
        shutil.rmtree(job.folder / name, ignore_errors=True)


def _make_folder(job: Job) -> None:
    for earlier in range(job.starts):
        shutil.rmtree(job.root_folder / str(earlier), ignore_errors=True)
    job.folder.mkdir(parents=True)
