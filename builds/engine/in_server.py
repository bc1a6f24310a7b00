"""Some jobs run on one of the server's own executors, without a Spark module."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from django.db import connection

from builds.engine import job_lifecycle
from builds.engine.database import db
from builds.engine.job_lifecycle import PreparedJob
from builds.engine.reporter import Reporter
from builds.engine.slots import CONNECTOR, LIMITS, WRITEBACK
from builds.jobs.executors import Executor, Made, Work
from builds.models import Job
from builds.modules.cancelling import to_the_end
from catalog import datasets
from catalog.models import Transaction
from runtime.protocol import Outcome, Progress

_threads = ThreadPoolExecutor(LIMITS[WRITEBACK] + LIMITS[CONNECTOR], "executor")


async def produce(prepared: PreparedJob, executor: Executor, reporter: Reporter) -> Made:
    """Returns the job's result, ready to commit."""
    job, loop = prepared.job, asyncio.get_running_loop()
    if not (job.build.force or job.full):
        for current in await db(job_lifecycle.present_result, prepared) or ():
            return await db(_outcome_behind, current), datasets.again(current)

    def report(progress: Progress | None) -> None:
        if progress:
            loop.call_soon_threadsafe(reporter.progressed, progress)
        else:
            loop.call_soon_threadsafe(reporter.logged)

    work = replace(work_of(prepared), report=report)
    running = loop.run_in_executor(_threads, _on_its_thread, executor, work)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        work.canceled.set()
        await to_the_end(_abandon(running))
        raise


def work_of(prepared: PreparedJob) -> Work:
    job, [head], [output] = prepared.job, prepared.heads, prepared.job.read_outputs()
    inputs = {given.key: () if given.is_raw else given.files for given in prepared.inputs}
    own = output.dataset, job.fingerprint, head, prepared.increment.why_in_full
    return Work(job.source_id, job.revision, inputs, job.folder / "output", job.folder / "log.txt", *own)


def execute(executor: Executor, work: Work) -> Made:
    """Data that the dataset already has is not stored again."""
    work.stop_if_canceled()
    work.folder.mkdir()
    outcome, staged = executor.run(work)
    if work.head and work.head.content_hash == staged.content_hash:
        datasets.discard(staged)
        return outcome, datasets.again(work.head)
    return outcome, staged


def _on_its_thread(executor: Executor, work: Work) -> Made:
    try:
        return execute(executor, work)
    finally:
        connection.close()


async def _abandon(running: asyncio.Future[Made]) -> None:
    with suppress(Exception):
        await db(datasets.discard, (await running)[1])


def _outcome_behind(head: Transaction) -> Outcome:
    job = Job.objects.filter(writes__transaction=head, outcome__isnull=False).only("outcome").first()
    return job.read_outcome() if job else Outcome(returned="table")
