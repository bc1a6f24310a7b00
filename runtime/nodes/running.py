"""A workbook's job and an exported project both use this code to run steps in order and pass results between them."""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession

from runtime.nodes import library_settings, plots
from runtime.nodes.files import close_written_files
from runtime.nodes.python_steps import Namespace, copied
from runtime.nodes.sources import NodeError, Sources
from runtime.nodes.transforms import TransformInput, TransformOutput
from runtime.protocol import RAW_FILES, Argument, DatasetView, Plan, Step, previous_rows_of
from runtime.tables.given_columns import GivenColumns
from runtime.tables.value import Table, as_table


@dataclass(frozen=True)
class Result:
    value: Any
    table: Table | None
    # A dataset's result has no step.
    step: Step | None = None
    wrote_files: bool = False
    # A node with several outputs returned these values by name. One that is no table is None.
    named: Mapping[Any, Table | None] | None = None

    @property
    def is_object(self) -> bool:
        """An object is a returned value that is neither a table nor a figure, and so can't be saved."""
        return self.table is None and self.value is not None and plots.figure_of(self.value) is None


class StepRunner(ABC):
    """The runner runs Python steps. An exported project carries it, so R and the cache are left to `runtime.job`."""

    keeps_plots = True

    def __init__(
        self,
        spark: SparkSession,
        sources: Sources,
        plan: Plan,
        tables: Mapping[str, Table | None],
        datasets: Mapping[str, DatasetView],
        staging: Path,
    ) -> None:
        """`tables` and `datasets` hold the stored inputs by key. The target leaves plots and raw files in `staging`."""
        self._spark, self._sources, self._plan = spark, sources, plan
        self._datasets, self._staging = datasets, staging
        self._results = {key: Result(None, table) for key, table in tables.items()}
        self._readers = Counter(argument.source for step in plan.steps for argument in step.arguments)
        # An error belongs to this step, unless the error itself says otherwise.
        self.blamed = plan.steps[-1]

    def run_steps(self, steps: Sequence[Step]) -> Result:
        """Returns the result of the last step."""
        *ancestors, target = steps
        for step in ancestors:
            with library_settings.taken_back():
                result = self._run_step(step, is_target=False)
            self._results[step.key] = self._kept(step, result)
            self._clear_up()
        return self._kept(target, self._run_step(target, is_target=True))

    def outputs_in(self, result: Result) -> dict[str, Table]:
        """Returns the table of each of the target's several outputs."""
        names, returned = self._plan.outputs, result.named
        if returned is None:
            form = "a named list of data frames" if self._plan.steps[-1].language == "r" else "a dict of tables"
            raise NodeError(f"This node has the outputs {', '.join(names)}. Return {form} under those names.")
        for name in names:
            if name not in returned:
                raise NodeError(f"This node returned nothing named “{name}”. Return it, or remove that output.")
        if others := [f"“{name}”" for name in returned if name not in names]:
            remedy = "output. Add it, or leave it out" if len(others) == 1 else "outputs. Add them, or leave them out"
            raise NodeError(f"This node returned {', '.join(others)}, but has no such {remedy}.")
        for name, table in returned.items():
            if table is None:
                raise NodeError(f"What this node returned as “{name}” is not a table.")
        return {name: table for name in names if (table := returned[name])}

    @abstractmethod
    def _drop_views(self) -> None: ...

    def _kept(self, step: Step, result: Result) -> Result:
        """A job with a cache stores the result here, before any child has it."""
        return result

    def _watching(self, step: Step) -> AbstractContextManager[None]:
        """A job with a cache notes here what the step's own code does to the session."""
        return nullcontext()

    def _namespace(self, output: TransformOutput | None, is_command: bool) -> Namespace:
        return Namespace(self._spark, self._sources, output)

    def _clear_up(self) -> None:
        """Drops a step's views and seeds, since a saved or cached parent could not pass them on either."""
        if self._plan.console is None:
            self._drop_views()
            library_settings.forget_seeds()

    def _run_step(self, step: Step, is_target: bool) -> Result:
        self.blamed, given = step, GivenColumns()
        to_table = partial(as_table, self._spark, given=given)
        is_saved = is_target and self._plan.save
        output = (
            TransformOutput(self._staging / RAW_FILES, to_table, self._plan, self._previous()) if is_saved else None
        )
        with plots.collecting(self._staging if is_target and self.keeps_plots else None):
            result = self._run_code(step, given, output, is_command=is_target and self._plan.console is not None)
        return _with_output(result, output) if output else result

    def _run_code(self, step: Step, given: GivenColumns, output: TransformOutput | None, is_command: bool) -> Result:
        namespace = self._namespace(output, is_command)
        namespace.load_global_code(step)
        with self._watching(step), given.listening():
            call = partial(namespace.run_command, step) if is_command else namespace.load_node(step)
            value = call({argument.alias: self._input(argument, given) for argument in step.arguments})
        plots.show_returned(value)
        if output and output.names and isinstance(value, Mapping):
            named = {name: as_table(self._spark, each, given) for name, each in value.items()}
            return Result(value, None, step, named=named)
        return Result(value, as_table(self._spark, value, given), step)

    def _previous(self) -> dict[str, Table | None]:
        found = {name: self._results.get(previous_rows_of(name)) for name in self._plan.outputs or [""]}
        return {name: result.table if result else None for name, result in found.items()}

    def _input(self, argument: Argument, given: GivenColumns) -> Any:
        parent = self._results[argument.source]
        if transform := self._transform_input(argument):
            return transform
        if parent.table is None:
            return copied(parent.value) if self._readers[argument.source] > 1 else parent.value
        if argument.type == "object" and parent.step and parent.step.language == "python":
            return parent.value.copy() if isinstance(parent.value, pd.DataFrame | pd.Series) else parent.value
        reader, self.blamed = self.blamed, parent.step or self.blamed
        value = given.in_pandas(parent.table.arrow) if argument.type == "pandas" else parent.table.frame
        self.blamed = reader
        return value

    def _transform_input(self, argument: Argument) -> TransformInput | None:
        """Returns a transform input if the edge asks for one, and always for raw files, which have no other form."""
        dataset = self._datasets.get(argument.source)
        if argument.type == "transform" or (dataset and dataset.is_raw):
            return TransformInput(argument.alias, self._results[argument.source].table, dataset)
        return None


def _with_output(result: Result, output: TransformOutput) -> Result:
    """What a node wrote to its output takes the place of what it returned."""
    close_written_files()
    has_files = output.has_files
    if output.table is None and not has_files:
        return result
    if output.names:
        raise NodeError("A node with several outputs returns its tables, and writes nothing to an output.")
    if output.table is not None and has_files:
        raise NodeError("A dataset is a table or raw files, but this node wrote both. Use a node for each.")
    if result.table is not None:
        print("[The returned table was not saved, since the node wrote to its output.]", file=sys.stderr)
    return Result(None, output.table, result.step, has_files)
