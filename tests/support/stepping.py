"""Jobs on tables of numbers, taken through the engine's records step by step, so that a test can act between any two.

A node here is a Python function. A parameter is the sum of its input, unless it is marked as a `list`, whose rows the
function takes one by one, or as a `tuple`, whose rows it takes together. It returns a number, a list, or a dict of
lists. The job's own plan runs, on the files that the engine gives it.
"""

import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from builds.engine import increments, job_lifecycle
from builds.jobs import queue
from builds.models import Job, Status
from builds.specs import digest
from catalog import datasets, resources
from catalog.models import Resource, Transaction
from common.errors import Refused
from runtime.incremental.shapes import Query, Shape, continued
from runtime.protocol import OUTPUT_FOLDER, Outcome, input_behind

# A row's column `key` is its number modulo this.
KEYS = 5


def function(name, expression, *parents):
    return f"def {name}({', '.join(parents)}):\n    return {expression}\n"


@cache
def defined(code, name):
    exec(code, scope := {})
    return scope[name]


def call(code, name, tables):
    """Takes and returns tuples of numbers. Several outputs come in a dict."""
    node = defined(code, name)
    result = node(**{alias: node.__annotations__.get(alias, sum)(rows) for alias, rows in tables.items()})
    if isinstance(result, dict):
        return {output: tuple(rows) for output, rows in result.items()}
    return tuple(result) if isinstance(result, list) else (result,)


@cache
def _rows_in_file(file):
    return tuple(pq.ParquetFile(file).read(use_threads=False)[0].to_pylist())


def rows_in(files):
    return sum(map(_rows_in_file, files), ())


@cache
def _rows_of(transaction, file_count):
    """A compaction changes the number of files, and the rows are then read again."""
    return rows_in(transaction.paths())


def rows_of(transaction):
    return transaction and _rows_of(transaction, transaction.file_count)


def number_of(transaction):
    return transaction and sum(rows_of(transaction))


def write(rows, folder):
    folder.mkdir(parents=True, exist_ok=True)
    columns = {"n": rows, "key": [number % KEYS for number in rows]}
    pq.write_table(pa.table(columns, pa.schema(dict.fromkeys(columns, pa.int64()))), file := folder / "rows.parquet")
    return file


@dataclass(frozen=True)
class Ran:
    """What a job's last step was given and what it could have been given, by alias, and the rows of each output."""

    given: dict
    whole: dict
    returned: list


class Stepper:
    def __init__(self, folder):
        self.folder = folder
        # The rows that each job that succeeded came to, by its id.
        self.results = {}

    def upload(self, user, path, number, branch="master"):
        return self.upload_rows(user, path, [number], branch).dataset_id

    def upload_rows(self, user, path, rows, branch="master", append=False):
        folder, name = resources.make_parents(user, path)
        known = Resource.objects.filter(parent=folder, name=name, trashed_at=None).first()
        dataset = known.dataset if known else datasets.create_dataset(user, name, folder.pk)
        base = datasets.heads([dataset.pk], [branch, "master"]).get(dataset.pk) if append else None
        return datasets.commit(user, dataset, branch, datasets.stage([write(rows, self.folder)], append_to=base))

    def ready(self):
        return list(job_lifecycle.ready(Job.objects.all()).values_list("pk", flat=True))

    def begin(self, job_id):
        """None if it was skipped or refused."""
        job = job_lifecycle.load(job_id)
        try:
            order = job_lifecycle.prepare(job)
            return order if not job_lifecycle.skip_if_up_to_date(order) and job_lifecycle.begin(order, None) else None
        except Refused as refusal:
            self.fail(job, refusal)

    def finish(self, order):
        """None unless it succeeded."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        try:
            outcome, ran = _run(*increments.with_new_rows(order, folder / "new"), folder / "output")
            outcome, numbers = increments.settled(order, outcome), range(len(order.heads))
            staged = [increments.stage(order, outcome, folder / "output", number) for number in numbers]
            if not job_lifecycle.succeed(order, outcome, staged):
                return job_lifecycle.confirm_cancel(order.job)
        except (Refused, ArithmeticError, FileNotFoundError) as error:
            return self.fail(order.job, error)
        self.results[order.job.pk] = rows_of(Transaction.objects.get(pk=staged[0].id)) if staged else ran.returned[0]
        return ran

    def fail(self, job, cause):
        job_lifecycle.end(job, Status.FAILED, queue.failure(str(cause)))

    def work(self):
        while ready := self.ready():
            if order := self.begin(ready[0]):
                self.finish(order)


def _run(plan, inputs, results):
    """Does a module's part, and decides as a module does whether the new rows are enough."""
    files, target = {each.key: each.files for each in inputs}, plan.steps[-1]
    query = _query(plan, files) if plan.save and not plan.keeps_history else None
    outcome, narrowed = continued(Outcome(returned="table"), query, plan, files)
    returned = []
    for number, own in enumerate(narrowed):
        tables = {key: rows_in(each) for key, each in (files | own).items()}
        for step in plan.steps:
            if step.problem:
                raise Refused(step.problem)
            given = {argument.alias: tables[argument.source] for argument in step.arguments}
            tables[step.key] = result = call(step.code, step.name, given)
        returned.append(result[plan.outputs[number]] if plan.outputs else result)
        if plan.save:
            write(returned[-1], results / OUTPUT_FOLDER.format(number) if plan.outputs else results)
    whole = {argument.alias: tables[input_behind(argument.source)] for argument in target.arguments}
    return outcome, Ran(given, whole, returned)


def _query(plan, files):
    def over(kind, parts, *more):
        return Shape(kind, tuple(key for part in parts for key in part.keys), tuple(parts), *more)

    shapes = {key: Shape("input", (key,)) for key in files}
    for step in plan.steps:
        kinds = defined(step.code, step.name).__annotations__
        by_row = [shapes[each.source] for each in step.arguments if kinds.get(each.alias) is list]
        rest = over("whole", [shapes[each.source] for each in step.arguments if kinds.get(each.alias) is not list])
        shapes[step.key] = over("join", [over("union", by_row), rest], (0,)) if by_row else rest
    return Query(digest(plan.steps), (shapes[step.key],) * (len(plan.outputs) or 1))
