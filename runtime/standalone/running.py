"""Computing a pipeline's saved nodes."""

import ast
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession

from runtime.nodes import library_settings, plots
from runtime.nodes.python_steps import Namespace, copied
from runtime.nodes.sources import NodeError, Sources
from runtime.nodes.transforms import TransformInput, TransformOutput
from runtime.protocol import Argument, Step
from runtime.standalone import storage
from runtime.standalone.graph import Input, Pipeline
from runtime.standalone.isolation import run_apart
from runtime.tables.given import Given
from runtime.tables.value import Table, as_table

GLOBAL_CODE = "global_code"


def start_spark(pipeline: Pipeline) -> SparkSession:
    """Spark ends with this process."""
    defaults = {
        "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
        # A worker that was used again would keep what an earlier node's UDF did to it.
        "spark.python.worker.reuse": "false",
        # With these, a pandas UDF gets its values as it does in a workbook.
        "spark.python.daemon.module": f"{library_settings.__package__}.spark.udf_daemon",
        "spark.executorEnv.PYTHONPATH": str(pipeline.folder.resolve().parent),
    }
    return SparkSession.builder.master("local[*]").config(map=defaults | pipeline.spark_settings).getOrCreate()


def run(pipeline: Pipeline, inputs: Path, outputs: Path) -> list[str]:
    """Returns the saved nodes that were not written. A failure stops only what depends on it."""
    spark = start_spark(pipeline)
    stored = {name: inputs / f"{name}.parquet" for name in pipeline.imports}
    failed: list[str] = []
    for name in (name for name, node in pipeline.nodes.items() if node.saved):
        path = outputs / f"{name}.parquet"
        if parents := [each for each in pipeline.needed_for(name) if each in failed]:
            cause: str | None = f"It needs {parents[0]}, which was not written."
        else:
            cause = run_apart(spark, partial(_write, pipeline, name, stored, path), preload=__name__)
        if cause is None:
            print(f"Wrote {path}", flush=True)
            stored[name] = path
        else:
            print(f"{name} failed: {cause}", file=sys.stderr)
            failed.append(name)
    return failed


def _write(pipeline: Pipeline, name: str, stored: Mapping[str, Path], path: Path, spark: SparkSession) -> None:
    storage.write(Job(pipeline, spark).compute(name, stored), path)


class _Files(Sources):
    """Lets a traceback name a node's real file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, step: Step, is_global: bool = False) -> str:
        return str(self._folder / (f"{GLOBAL_CODE}.py" if is_global else step.key))


class Job:
    """One saved node, with its unsaved ancestors."""

    def __init__(self, pipeline: Pipeline, spark: SparkSession) -> None:
        self._pipeline = pipeline
        self._spark = spark
        self._tables: dict[str, Table | None] = {}
        self._returned: dict[str, Any] = {}
        self._readers: Counter[str] = Counter()

    def compute(self, name: str, stored: Mapping[str, Path]) -> Table | None:
        needed = self._pipeline.needed_for(name)
        running = (self._pipeline.nodes[each] for each in needed if each not in stored)
        self._readers = Counter(edge.source for node in running for edge in node.inputs.values())
        for each in needed:
            if each in stored:
                self._tables[each] = storage.read(self._spark, stored[each])
            elif each == name:
                self._run(each)
            else:
                self._run_ancestor(each)
        table, value = self._tables[name], self._returned[name]
        if table is None and value is not None and plots.figure_of(value) is None:
            raise NodeError(f"Only a table can be saved, but it returned a {type(value).__name__}.")
        return table

    def load(self, name: str, output: TransformOutput | None = None) -> Callable[[Mapping[str, Any]], Any]:
        """Runs the node's module in a namespace of its own, and returns a way to call its function.

        In place of importing the global code, it runs that anew in the same namespace. So nodes share no variables.
        """
        folder, node = self._pipeline.folder, self._pipeline.nodes[name]
        code, global_code = (folder / node.file).read_text("utf-8"), ""
        for statement in ast.parse(code, folder / node.file).body:
            if isinstance(statement, ast.ImportFrom) and statement.module == f"{folder.name}.{GLOBAL_CODE}":
                lines = code.split("\n")
                lines[statement.lineno - 1] = ""
                code, global_code = "\n".join(lines), (folder / f"{GLOBAL_CODE}.py").read_text("utf-8")
        arguments = tuple(Argument(alias, edge.source) for alias, edge in node.inputs.items())
        step = Step(node.file, name, "python", code, arguments, global_code)
        namespace = Namespace(self._spark, _Files(folder), output)
        namespace.load_global_code(step)
        return namespace.load_node(step)

    def _run_ancestor(self, name: str) -> None:
        """It leaves its children its result and nothing else, as a saved one does."""
        with library_settings.taken_back():
            self._run(name)
        library_settings.forget_seeds()
        if session := SparkSession.getActiveSession():
            session._jsparkSession.sessionState().catalog().clearTempTables()

    def _run(self, name: str) -> None:
        node = self._pipeline.nodes[name]
        given = Given()
        to_table = partial(as_table, self._spark, given=given)
        output = TransformOutput(Path(tempfile.mkdtemp()) / "files", to_table) if node.saved else None
        with plots.collecting(None), given.listening():
            call = self.load(name, output)
            value = call({alias: self._argument(alias, edge, given) for alias, edge in node.inputs.items()})
        if output and output.has_files:
            raise NodeError("It writes raw files, and a pipeline writes only tables.")
        self._returned[name] = value
        self._tables[name] = (output and output.table) or to_table(value)

    def _argument(self, alias: str, edge: Input, given: Given) -> Any:
        table, value = self._tables[edge.source], self._returned.get(edge.source)
        if edge.type == "transform":
            return TransformInput(alias, table, None)
        if table is None:
            return copied(value) if self._readers[edge.source] > 1 else value
        if edge.type == "object" and value is not None:
            return value.copy() if isinstance(value, pd.DataFrame | pd.Series) else value
        if edge.type != "pandas":
            return table.frame
        return given.in_pandas(table.arrow)
