"""The engine's own records of a job, made step by step, so that a test can stop between any two."""

import pyarrow as pa
import pyarrow.parquet as pq

from builds.engine import job_lifecycle
from catalog import datasets
from runtime.protocol import Outcome


def begin(job):
    order = job_lifecycle.prepare(job_lifecycle.load(job.pk))
    assert job_lifecycle.begin(order, None)
    order.job.folder.mkdir(parents=True)
    (order.job.folder / "log.txt").write_text("Worked.")
    return order


def finish(order):
    """Its result is the first column of its inputs, which it reads only now."""
    ids = [value for given in order.inputs for path in given.files for value in pq.read_table(path)[0].to_pylist()]
    pq.write_table(pa.table({"id": ids}), file := order.job.folder / "result.parquet")
    job_lifecycle.succeed(order, Outcome(returned="table"), [datasets.stage([file])] if order.plan.save else [])
