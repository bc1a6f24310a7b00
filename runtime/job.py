"""A job runs a plan's steps, and leaves the target's result in the staging folder."""

import signal
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from runtime import failures
from runtime.accelerator.database import Database
from runtime.accelerator.table import AcceleratedTable
from runtime.cache.entries import Entries
from runtime.delivery import NOT_A_QUERY, deliver
from runtime.module.status import Status
from runtime.nodes import library_settings, manual_entry, plots
from runtime.nodes.python_steps import Namespace
from runtime.nodes.running import Result, StepRunner
from runtime.nodes.sources import NodeError, Sources
from runtime.nodes.transforms import TransformOutput
from runtime.protocol import Argument, Outcome, Request, Step
from runtime.r.steps import RObject, RSteps
from runtime.spark.session import LazySession
from runtime.tables.given_columns import GivenColumns
from runtime.tables.value import SparkTable, StoredTable, Table, as_table

TEXT_LENGTH = 10_000


class Runner:
    """A runner holds what a kernel keeps from job to job. Only a console or a SQL kernel gets more than one job."""

    def __init__(self, session: LazySession, status: Status) -> None:
        self.session, self.status = session, status
        self.sources = Sources()
        self.console = Namespace(session.spark, self.sources)
        self.r = RSteps(session.spark, self.sources)

    def start_r(self) -> None:
        """Starts R before it is needed. If R is missing, the step that needs it says so."""
        with suppress(NodeError):
            self.r.start()

    def run(self, request: Request, kind: "type[Job]") -> Outcome:
        job = kind(self, request)
        try:
            try:
                signal.signal(signal.SIGINT, signal.default_int_handler)
                self.session.configure(request.plan.spark_settings)
                return job.with_engine(job.run())
            finally:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
        except BaseException as error:
            return job.with_engine(Outcome(failure=failures.describe(error, job.blamed, self.sources)))


class Job(StepRunner):
    """A job adds what only a workbook has: steps in other languages than Python, the cache, consoles and previews."""

    def __init__(self, runner: Runner, request: Request) -> None:
        spark, self._status = runner.session.spark, runner.status
        self._numbers = {step.key: number for number, step in enumerate(request.plan.steps)}
        tables = {key: StoredTable(spark, files, key) if files else None for key, files in request.inputs.items()}
        super().__init__(spark, runner.sources, request.plan, tables, request.datasets, Path(request.staging))
        self._runner = runner
        self._session = runner.session
        self._request = request
        self._cache = Entries(request, spark, runner.r, self._session.state)
        self._database = Database(request.inputs, request.limits, runner.session.report_progress)
        self._targets: dict[str, Table] = {}

    @property
    def blamed(self) -> Step:
        return self._blamed

    @blamed.setter
    def blamed(self, step: Step) -> None:
        """The step that an error would belong to also answers for a connection."""
        self._blamed, self._status.step = step, self._numbers[step.key]
        self._status.is_offline = step.key in self._plan.offline

    def run(self) -> Outcome:
        reused, steps = self._cache.reuse()
        self._results |= {
            step.key: Result(value, self._accelerated(table), step) for step, (value, table) in reused.items()
        }
        if any(step.language == "r" for step in steps):
            self._runner.start_r()
        running = {step.key for step in steps}
        self._stand_in_for([step for step in self._plan.steps if step.key not in running and step.language == "python"])
        return self._deliver(self.run_steps(steps))

    def with_engine(self, outcome: Outcome) -> Outcome:
        """Of several outputs, the first that Spark ran speaks for the job."""
        ran = [table for table in self._targets.values() if isinstance(table, AcceleratedTable) and table.engine]
        query = min(ran, key=lambda table: table.engine != "spark", default=None)
        return replace(outcome, engine=query.engine, kept_on_spark=query.kept_on_spark) if query else outcome

    def _stand_in_for(self, skipped: list[Step]) -> None:
        """Loads skipped steps' code, since global code may register SQL functions and cached objects may raise."""
        for step in skipped:
            self._sources.add(step)
        for step in {step.global_code: step for step in skipped if step.global_code}.values():
            self.blamed = step
            with library_settings.taken_back(), plots.collecting(None):
                Namespace(self._spark, self._sources).load_global_code(step)
            self._clear_up()

    def _drop_views(self) -> None:
        self._session.drop_views()

    def _watching(self, step: Step) -> AbstractContextManager[None]:
        return self._cache.watching(step)

    def _namespace(self, output: TransformOutput | None, is_command: bool) -> Namespace:
        return self._runner.console if is_command else super()._namespace(output, is_command)

    def _kept(self, step: Step, result: Result) -> Result:
        table = self._accelerated(result.table)
        if step is self._plan.steps[-1] and table:
            self._targets = {"": table}
        value, kept = self._cache.keep(step, result.value, table)
        return replace(result, value=value, table=table if kept is table else self._accelerated(kept))

    def _accelerated(self, table: Table | None) -> Table | None:
        return AcceleratedTable(table.frame, self._plan, self._database) if isinstance(table, SparkTable) else table

    def _run_step(self, step: Step, is_target: bool) -> Result:
        self.blamed = step
        if step.problem:
            raise NodeError(step.problem)
        if step.language in ("python", "r"):
            return super()._run_step(step, is_target)
        given = GivenColumns()
        if step.language == "sql":
            self._sources.add(step)
            tables = {each.alias: self._input(replace(each, type="spark"), given) for each in step.arguments}
            value = self._session.query(step.code, tables)
        else:
            value = manual_entry.read(step.code)
        return Result(value, as_table(self._spark, value, given), step)

    def _run_code(self, step: Step, given: GivenColumns, output: TransformOutput | None, is_command: bool) -> Result:
        if step.language != "r":
            return super()._run_code(step, given, output, is_command)
        inputs = {argument.alias: self._r_input(argument) for argument in step.arguments}
        value, table, named = self._runner.r.run(step, inputs, output, is_command)
        return Result(value, table, step, named=named)

    def _input(self, argument: Argument, given: GivenColumns) -> Any:
        value = super()._input(argument, given)
        if isinstance(value, RObject):
            raise NodeError(f"“{argument.alias}” returned an R {value.kind}, which only an R node can read.")
        return value

    def _r_input(self, argument: Argument) -> Any:
        parent = self._results[argument.source]
        if transform := self._transform_input(argument):
            return transform
        if isinstance(parent.value, RObject) and (parent.table is None or argument.type == "object"):
            return replace(parent.value, table=parent.table)
        if parent.table is None and parent.value is not None:
            raise NodeError(f"“{argument.alias}” returned a Python {type(parent.value).__name__}, which R can't read.")
        if parent.table is not None:
            reader, self.blamed = self.blamed, parent.step or self.blamed
            # The table is computed here, so that a failure is blamed on the parent.
            _ = parent.table.arrow
            self.blamed = reader
        return parent.table

    def _deliver(self, result: Result) -> Outcome:
        if self._plan.outputs:
            self._targets = {name: self._accelerated(table) or table for name, table in self.outputs_in(result).items()}
            return deliver(self._targets, self._request, self._cache.hides_lineage)
        if result.wrote_files:
            return Outcome(returned="files", why_in_full=NOT_A_QUERY)
        if result.table is not None:
            return deliver({"": result.table}, self._request, self._cache.hides_lineage)
        if not result.is_object:
            return Outcome(why_in_full=NOT_A_QUERY)
        if self._plan.save:
            kind, remedy = type(result.value).__name__, "a Spark or pandas DataFrame"
            if isinstance(result.value, RObject):
                kind, remedy = result.value.kind, "a data frame or NULL"
            raise NodeError(
                f"Only a table can be saved as a dataset, but this node returned a {kind}. "
                f"Return {remedy}, or turn off “Save as dataset”."
            )
        text = repr(result.value).encode(errors="backslashreplace").decode()
        return Outcome(returned="object", text=text if len(text) <= TEXT_LENGTH else f"{text[:TEXT_LENGTH]}…")
