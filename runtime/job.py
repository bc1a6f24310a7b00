"""Running a plan's steps, and leaving the target's result in the staging folder."""

import signal
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from runtime import failures
from runtime.cache.entries import Entries
from runtime.module.backend import Session
from runtime.nodes import library_settings, manual_entry, plots
from runtime.nodes.files import close_written_files
from runtime.nodes.python_steps import Namespace, copied
from runtime.nodes.sources import NodeError, Sources
from runtime.nodes.transforms import TransformInput, TransformOutput
from runtime.protocol import PREVIEW_BYTES, PREVIEW_ROWS, RAW_FILES, Argument, Outcome, Request, Step
from runtime.r.steps import RObject, RSteps
from runtime.tables.given import Given
from runtime.tables.value import StoredTable, Table, as_table

TEXT_LENGTH = 10_000


@dataclass(frozen=True)
class Result:
    value: Any
    table: Table | None
    # None for a dataset.
    step: Step | None = None
    wrote_files: bool = False


class Runner:
    """What a kernel keeps from job to job. Only a console's kernel gets more than one."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.sources = Sources()
        self.console = Namespace(session.spark, self.sources)
        self.r = RSteps(session.spark, self.sources)

    def start_r(self) -> None:
        """Ahead of need. If R is missing, the step that needs it says so."""
        with suppress(NodeError):
            self.r.start()

    def run(self, request: Request) -> Outcome:
        job = Job(self, request)
        try:
            try:
                signal.signal(signal.SIGINT, signal.default_int_handler)
                self.session.configure(request.plan.spark_settings)
                return job.run()
            finally:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
        except BaseException as error:
            return Outcome(failure=failures.describe(self.session.after_failure(error), job.blamed, self.sources))


class Job:
    def __init__(self, runner: Runner, request: Request) -> None:
        self._runner = runner
        self._session = runner.session
        self._spark = runner.session.spark
        self._plan = request.plan
        self._staging = Path(request.staging)
        self._inputs = request.inputs
        self._datasets = request.datasets
        self._results = {
            key: Result(None, StoredTable(self._spark, files) if files else None)
            for key, files in request.inputs.items()
        }
        self._readers = Counter(argument.source for step in self._plan.steps for argument in step.arguments)
        self._cache = Entries(request, self._spark, runner.r, self._session.state)
        # The step that an error belongs to, unless the error itself says otherwise.
        self.blamed = self._plan.steps[-1]

    def run(self) -> Outcome:
        reused, steps = self._cache.reuse()
        self._results |= {step.key: Result(*kept, step) for step, kept in reused.items()}
        if any(step.language == "r" for step in steps):
            self._runner.start_r()
        running = {step.key for step in steps}
        self._stand_in_for([step for step in self._plan.steps if step.key not in running and step.language == "python"])
        *ancestors, target = steps
        for step in ancestors:
            with library_settings.taken_back():
                result = self._run_step(step, is_target=False)
            self._results[step.key] = self._kept(step, result)
            self._clear_up()
        return self._deliver(self._kept(target, self._run_step(target, is_target=True)))

    def _stand_in_for(self, skipped: list[Step]) -> None:
        """Their global code may register a function for SQL, and their objects' methods may raise errors."""
        for step in skipped:
            self._runner.sources.add(step)
        for step in {step.global_code: step for step in skipped if step.global_code}.values():
            self.blamed = step
            with library_settings.taken_back(), plots.collecting(None):
                Namespace(self._spark, self._runner.sources).load_global_code(step)
            self._clear_up()

    def _clear_up(self) -> None:
        """A saved or cached parent could not leave its children a view or a seed either."""
        if self._plan.console is None:
            self._session.drop_views()
            library_settings.forget_seeds()

    def _kept(self, step: Step, result: Result) -> Result:
        value, table = self._cache.keep(step, result.value, result.table)
        return replace(result, value=value, table=table)

    def _run_step(self, step: Step, is_target: bool) -> Result:
        self.blamed = step
        if step.problem:
            raise NodeError(step.problem)
        given = Given()
        if step.language in ("python", "r"):
            return self._run_code(step, given, is_target)
        if step.language == "sql":
            self._runner.sources.add(step)
            tables = {each.alias: self._input(replace(each, type="spark"), given) for each in step.arguments}
            value = self._session.query(step.code, tables)
        else:
            value = manual_entry.read(step.code)
        return Result(value, as_table(self._spark, value, given), step)

    def _run_code(self, step: Step, given: Given, is_target: bool) -> Result:
        is_command = is_target and self._plan.console is not None
        to_table = partial(as_table, self._spark, given=given)
        output = TransformOutput(self._staging / RAW_FILES, to_table) if is_target and self._plan.save else None
        with plots.collecting(self._staging if is_target else None):
            if step.language == "r":
                inputs = {argument.alias: self._r_input(argument) for argument in step.arguments}
                result = Result(*self._runner.r.run(step, inputs, output, is_command), step)
            else:
                value = self._run_python(step, given, output, is_command)
                plots.show_returned(value)
                result = Result(value, to_table(value), step)
        return _with_output(result, output) if output else result

    def _run_python(self, step: Step, given: Given, output: TransformOutput | None, is_command: bool) -> Any:
        namespace = self._runner.console if is_command else Namespace(self._spark, self._runner.sources, output)
        namespace.load_global_code(step)
        with self._cache.watching(step), given.listening():
            call = partial(namespace.run_command, step) if is_command else namespace.load_node(step)
            return call({argument.alias: self._input(argument, given) for argument in step.arguments})

    def _input(self, argument: Argument, given: Given) -> Any:
        parent = self._results[argument.source]
        if transform := self._transform_input(argument):
            return transform
        if parent.table is None and isinstance(parent.value, RObject):
            raise NodeError(f"“{argument.alias}” returned an R {parent.value.kind}, which only an R node can read.")
        if parent.table is None:
            return copied(parent.value) if self._readers[argument.source] > 1 else parent.value
        if argument.type == "object" and parent.step and parent.step.language == "python":
            return parent.value.copy() if isinstance(parent.value, pd.DataFrame | pd.Series) else parent.value
        reader, self.blamed = self.blamed, parent.step or self.blamed
        value = given.in_pandas(parent.table.arrow) if argument.type == "pandas" else parent.table.frame
        self.blamed = reader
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
            # Computed here, where a failure is the parent's.
            _ = parent.table.arrow
            self.blamed = reader
        return parent.table

    def _transform_input(self, argument: Argument) -> TransformInput | None:
        """Raw files can arrive in no other way, whatever the edge's type."""
        dataset = self._datasets.get(argument.source)
        if argument.type == "transform" or (dataset and dataset.is_raw):
            return TransformInput(argument.alias, self._results[argument.source].table, dataset)
        return None

    def _deliver(self, result: Result) -> Outcome:
        if result.wrote_files:
            return Outcome(returned="files")
        if result.table is not None and self._plan.save:
            for number, file in enumerate(result.table.write(self._staging)):
                file.rename(self._staging / f"part-{number:05}.parquet")
            value = None if self._cache.hides_lineage else result.value
            origins = self._session.origins(value, self._plan, self._inputs)
            return Outcome(returned="table", origins=origins)
        if result.table is not None:
            return Outcome(returned="table", truncated=self._write_preview(result.table.head()))
        if result.value is None or plots.figure_of(result.value) is not None:
            return Outcome()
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

    def _write_preview(self, head: pa.Table) -> bool:
        """Says whether rows were left out. Very large rows make for fewer."""
        file, rows = self._staging / "preview.arrow", PREVIEW_ROWS
        while True:
            with pa.ipc.new_file(str(file), head.schema) as writer:
                writer.write_table(head.slice(0, rows))
            if rows == 0 or file.stat().st_size <= PREVIEW_BYTES:
                return head.num_rows > rows
            rows //= 2


def _with_output(result: Result, output: TransformOutput) -> Result:
    """What a node wrote to its output takes the place of what it returned."""
    close_written_files()
    has_files = output.has_files
    if output.table is None and not has_files:
        return result
    if output.table is not None and has_files:
        raise NodeError("A dataset is a table or raw files, but this node wrote both. Use a node for each.")
    if result.table is not None:
        print("[The returned table was not saved, since the node wrote to its output.]", file=sys.stderr)
    return Result(None, output.table, result.step, has_files)
