"""Jobs on one-number tables, taken through the engine's records step by step, so that a test can act between any two.

A node here is a Python function from numbers to a number. The job's own plan runs, on the files that it pinned.
"""

from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq

from builds.engine import job_lifecycle
from builds.jobs import queue
from builds.models import Job, Status
from catalog import datasets, resources
from catalog.models import Resource
from common.errors import Refused
from runtime.protocol import Outcome


def function(name, expression, *parents):
    return f"def {name}({', '.join(parents)}):\n    return {expression}\n"


def call(code, name, arguments):
    exec(code, scope := {})
    return scope[name](**arguments)


@cache
def number_in(*files):
    return pq.read_table(files[0])[0][0].as_py()


def number_of(transaction):
    return transaction and number_in(*transaction.paths())


class Stepper:
    def __init__(self, folder):
        self.file = folder / "number.parquet"
        # What each job that succeeded came to, by its id.
        self.results = {}

    def stage(self, number):
        pq.write_table(pa.table({"n": [number]}), self.file)
        return datasets.stage([self.file])

    def upload(self, user, path, number, branch="master"):
        folder, name = resources.make_parents(user, path)
        known = Resource.objects.filter(parent=folder, name=name, trashed_at=None).first()
        dataset = known.dataset if known else datasets.create_dataset(user, name, folder.pk)
        datasets.commit(user, dataset, branch, self.stage(number))
        return dataset.pk

    def ready(self):
        return list(job_lifecycle.ready(Job.objects.all()).values_list("pk", flat=True))

    def begin(self, job_id):
        """None if it was skipped or refused."""
        job = job_lifecycle.load(job_id)
        try:
            order = job_lifecycle.prepare(job)
            return order if not job_lifecycle.skip_if_up_to_date(order) and job_lifecycle.begin(order, None) else None
        except Refused as refusal:
            job_lifecycle.end(job, Status.FAILED, queue.failure(str(refusal)))

    def finish(self, order):
        try:
            numbers = {given.key: number_in(*given.files) for given in order.inputs}
            for step in order.plan.steps:
                arguments = {argument.alias: numbers[argument.source] for argument in step.arguments}
                numbers[step.key] = result = call(step.code, step.name, arguments)
            if job_lifecycle.succeed(order, Outcome(returned="table"), [self.stage(result)] if order.plan.save else []):
                self.results[order.job.pk] = result
            else:
                job_lifecycle.confirm_cancel(order.job)
        except (Refused, ArithmeticError, FileNotFoundError) as error:
            job_lifecycle.end(order.job, Status.FAILED, queue.failure(str(error)))

    def work(self):
        while ready := self.ready():
            if order := self.begin(ready[0]):
                self.finish(order)
