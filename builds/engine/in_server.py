"""Some jobs run on one of the server's own executors, without a Spark module."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.db import connection

from builds.engine import job_lifecycle
from builds.engine.database import db
from builds.engine.job_lifecycle import PreparedJob
from builds.jobs.executors import Executor, Work
from builds.models import Job
from builds.modules.cancelling import to_the_end
from catalog import datasets
from catalog.datasets import Staged
from catalog.models import Transaction
from runtime.protocol import Outcome

_threads = ThreadPoolExecutor(2, "executor")


async def produce(prepared: PreparedJob, executor: Executor) -> tuple[Outcome, Staged]:
    """Returns the job's result, ready to commit. Data that the dataset already has is not stored again."""
    job, [head] = prepared.job, prepared.heads
    if not (job.build.force or job.full):
        for current in await db(job_lifecycle.present_result, prepared) or ():
            return await db(_outcome_behind, current), datasets.again(current)
    inputs = {given.key: given.files for given in prepared.inputs}
    work = Work(job.source_id, job.revision, inputs, job.folder / "output", job.folder / "log.txt")
    running = asyncio.get_running_loop().run_in_executor(_threads, _execute, executor, work)
    try:
        outcome, staged = await asyncio.shield(running)
    except asyncio.CancelledError:
        work.canceled.set()
        await to_the_end(_abandon(running))
        raise
    if head and head.content_hash == staged.content_hash:
        await to_the_end(db(datasets.discard, staged))
        return outcome, datasets.again(head)
    return outcome, staged


def _execute(executor: Executor, work: Work) -> tuple[Outcome, Staged]:
    try:
        work.stop_if_canceled()
        work.folder.mkdir()
        return executor(work), datasets.stage(sorted(work.folder.glob("*.parquet")))
    finally:
        connection.close()


async def _abandon(running: asyncio.Future[tuple[Outcome, Staged]]) -> None:
    with suppress(Exception):
        await db(datasets.discard, (await running)[1])


def _outcome_behind(head: Transaction) -> Outcome:
    job = Job.objects.filter(writes__transaction=head, outcome__isnull=False).only("outcome").first()
    return job.read_outcome() if job else Outcome(returned="table")
