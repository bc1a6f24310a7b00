"""A test's job works out the types of a node's inputs from its ancestors, and runs the node on the test's rows."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from runtime.accelerator.table import AcceleratedTable
from runtime.job import Job, Runner
from runtime.nodes.running import Result
from runtime.nodes.sources import NodeError
from runtime.protocol import Argument, DatasetView, Failure, Outcome, Request, Step, Write
from runtime.refusal import Refused
from runtime.tables.value import StoredTable, Table
from runtime.testing import comparing, tables, wording
from runtime.testing.cases import Findings


class CaseJob(Job):
    """The ancestors run as in any job. Spark is lazy, so they compute rows only if their code collects some."""

    keeps_plots = False

    def __init__(self, runner: Runner, request: Request) -> None:
        super().__init__(runner, request)
        assert request.plan.test, "Only a test's plan comes here."
        self._case = request.plan.test
        self._findings = Findings()
        self._datasets: dict[str, DatasetView] = dict(request.datasets)
        # The outputs of the steps that have run go by the keys under which other steps read them.
        self._outputs: dict[str, Table] = {}
        # A job that took one of these from the cache would not see the saved steps, whose types it must report.
        self._uncached = {key for key, saving in self._case.savings.items() if saving.outputs}
        for step in self._plan.steps:
            if any(each.source in self._uncached or each.source in self._case.savings for each in step.arguments):
                self._uncached.add(step.key)
        self._uncached.add(self._plan.steps[-1].key)

    def with_engine(self, outcome: Outcome) -> Outcome:
        return replace(super().with_engine(outcome), findings=self._findings)

    def _kept(self, step: Step, result: Result) -> Result:
        if step.key in self._uncached:
            return replace(result, table=self._accelerated(result.table))
        return super()._kept(step, result)

    def _run_step(self, step: Step, is_target: bool) -> Result:
        if step.key in self._outputs:
            return Result(None, self._outputs[step.key])
        if is_target:
            self.blamed = step
            self._note_types(step)
            step = replace(step, arguments=tuple(map(self._given, step.arguments)))
        if (saving := self._case.savings.get(step.key)) is None:
            return super()._run_step(step, is_target)
        outer = self._plan, self._staging
        write = Write("append" if saving.keeps_history else "replace")
        self._plan = replace(self._plan, steps=(step,), save=True, outputs=tuple(saving.outputs), write=write)
        self._staging = self._new_folder()
        try:
            result = super()._run_step(step, is_target=True)
            if saving.outputs:
                self._outputs |= {saving.outputs[name]: table for name, table in self.outputs_in(result).items()}
            return result
        finally:
            self._plan, self._staging = outer

    def _note_types(self, target: Step) -> None:
        for key in {*(each.source for each in target.arguments), *self._case.savings, *self._outputs}:
            if key in self._results and (table := self._results[key].table):
                with suppress(Refused):
                    self._findings.types[key] = tables.columns_of(tables.schema_of(table))

    def _given(self, argument: Argument) -> Argument:
        """Returns an argument that reads the test's rows, also as files, in place of the real ones."""
        alias, parent, real = argument.alias, self._results[argument.source], self._datasets.get(argument.source)
        if parent.table is None:
            raise NodeError(f"The input {alias} is not a table, so a test can't give rows for it.")
        key, file = f"test:{alias}", self._new_folder() / "part-00000.parquet"
        schema = tables.schema_of(parent.table)
        if real is None:
            self._findings.schemas[argument.source] = schema.jsonValue()
        tables.write_input(tables.given(self._case.inputs, alias), schema, alias, file)
        self._results[key] = Result(None, StoredTable(self._spark, [str(file)]))
        is_stored = real or argument.source in self._outputs or argument.source in self._case.savings
        if is_stored:
            self._datasets[key] = replace(real or DatasetView("", False, "", ""), folder=str(file.parent))
        stays_pandas = argument.type == "object" and isinstance(parent.value, pd.DataFrame) and not is_stored
        return replace(argument, source=key, type="pandas" if stays_pandas else argument.type)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._request.staging))

    def _deliver(self, result: Result) -> Outcome:
        target = self._plan.steps[-1]
        saving = self._case.savings.get(target.key)
        if saving and saving.outputs:
            returned: dict[str, Table | None] = {name: self._outputs[key] for name, key in saving.outputs.items()}
        else:
            returned = {"": result.table}
        results = {name: self._collected(name, table) for name, table in returned.items()}
        self._findings.made.update({name: comparing.as_made(rows) for name, rows in results.items()})
        self._findings = replace(self._findings, comparisons=comparing.compare_all(self._case.expected, results))
        differences = self._findings.differences
        return Outcome(failure=Failure(wording.summary(differences), target.key) if differences else None)

    def _collected(self, name: str, table: Table | None) -> pa.Table:
        return comparing.collect(
            table, lambda frame: self._targets.setdefault(name, AcceleratedTable(frame, self._plan, self._database))
        )
