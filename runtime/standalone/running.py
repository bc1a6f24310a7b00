"""An exported pipeline computes its saved nodes one by one, parents first."""

import ast
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from runtime.nodes.python_steps import Namespace
from runtime.nodes.running import StepRunner
from runtime.nodes.sources import NodeError, Sources
from runtime.protocol import TEST_BRANCH, Argument, Plan, Step, Write
from runtime.standalone import merge_keys, storage
from runtime.standalone.graph import Pipeline
from runtime.standalone.isolation import run_apart
from runtime.tables.value import Table

GLOBAL_CODE = "global_code"


def start_spark(pipeline: Pipeline) -> SparkSession:
    """Starts Spark, which ends with this process."""
    defaults = {
        "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
        # A worker that was used again would keep what an earlier node's UDF did to it.
        "spark.python.worker.reuse": "false",
        # With these settings, a pandas UDF gets its values as it does in a workbook.
        "spark.python.daemon.module": __name__.replace("standalone.running", "spark.udf_daemon"),
        "spark.executorEnv.PYTHONPATH": str(pipeline.folder.resolve().parent),
    }
    return SparkSession.builder.master("local[*]").config(map=defaults | pipeline.spark_settings).getOrCreate()


def run(pipeline: Pipeline, inputs: Path, outputs: Path, branch: str) -> list[str]:
    """Returns the saved tables that were not written. A failure stops only what depends on it."""
    spark = start_spark(pipeline)
    stored = {name: inputs / f"{name}.parquet" for name in pipeline.imports}
    failed: list[str] = []
    for name in filter(pipeline.saved_by, pipeline.nodes):
        paths = {each: outputs / f"{each}.parquet" for each in pipeline.saved_by(name)}
        if parents := [each for each in pipeline.needed_for(name) if each in failed]:
            cause: str | None = f"It needs {parents[0]}, which was not written."
        else:
            cause = run_apart(spark, partial(_write, pipeline, name, stored, paths, branch), preload=__name__)
        if cause is None:
            print(*(f"Wrote {path}" for path in paths.values()), sep="\n", flush=True)
            stored |= paths
        else:
            print(f"{name} failed: {cause}", file=sys.stderr)
            failed += paths
    return failed


def _write(
    pipeline: Pipeline, name: str, stored: Mapping[str, Path], paths: dict[str, Path], branch: str, spark: SparkSession
) -> None:
    tables, key = Job(pipeline, spark, branch).compute(name, stored), pipeline.nodes[name].key
    with storage.replacing(list(paths.values())) as folders:
        for output, folder in zip(paths, folders, strict=True):
            storage.write(tables[output], folder)
            # The written rows are checked, since computing them again might give others.
            if key and (written := storage.read(spark, folder)):
                merge_keys.check(written.frame, key, output)


class _Files(Sources):
    """These sources let a traceback name a node's real file."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def add(self, step: Step, is_global: bool = False) -> str:
        return str(self._pipeline.folder / (f"{GLOBAL_CODE}.py" if is_global else self._pipeline.nodes[step.key].file))


class _Runner(StepRunner):
    keeps_plots = False

    def _drop_views(self) -> None:
        if session := SparkSession.getActiveSession():
            session._jsparkSession.sessionState().catalog().clearTempTables()


class Job:
    """A job plans one saved node and its unsaved ancestors, with each node's module as a Python step."""

    def __init__(self, pipeline: Pipeline, spark: SparkSession, branch: str = TEST_BRANCH) -> None:
        self._pipeline, self._branch = pipeline, branch
        self._spark = spark

    def compute(self, name: str, stored: Mapping[str, Path]) -> Mapping[str, Table | None]:
        """Returns the node's outputs by name, or else its one table under its own name."""
        node, needed = self._pipeline.nodes[name], self._pipeline.needed_for(name)
        tables = {each: storage.read(self._spark, stored[each]) for each in needed if each in stored}
        steps = tuple(self._step(each) for each in needed if each not in stored)
        plan = Plan(steps, save=True, outputs=tuple(node.outputs.values()), write=Write(node.mode, node.key))
        plan = replace(plan, branch=self._branch, is_build=self._branch != TEST_BRANCH)
        runner = _Runner(self._spark, _Files(self._pipeline), plan, tables, {}, Path(tempfile.mkdtemp()))
        result = runner.run_steps(steps)
        if node.outputs:
            returned = runner.outputs_in(result)
            return {output: returned[key] for output, key in node.outputs.items()}
        if result.wrote_files:
            raise NodeError("It writes raw files, and a pipeline writes only tables.")
        if result.is_object:
            raise NodeError(f"Only a table can be saved, but it returned a {type(result.value).__name__}.")
        return {name: result.table}

    def load(self, name: str) -> Callable[[Mapping[str, Any]], Any]:
        """Runs the node's module, and returns a way to call its function. The project's own test uses this."""
        step, namespace = self._step(name), Namespace(self._spark, _Files(self._pipeline))
        namespace.load_global_code(step)
        return namespace.load_node(step)

    def _step(self, name: str) -> Step:
        """The step runs the global code anew in place of importing it, so that nodes share no variables."""
        folder, node = self._pipeline.folder, self._pipeline.nodes[name]
        code, global_code = (folder / node.file).read_text("utf-8"), ""
        for statement in ast.parse(code, folder / node.file).body:
            if isinstance(statement, ast.ImportFrom) and statement.module == f"{folder.name}.{GLOBAL_CODE}":
                lines = code.split("\n")
                lines[statement.lineno - 1] = ""
                code, global_code = "\n".join(lines), (folder / f"{GLOBAL_CODE}.py").read_text("utf-8")
        arguments = tuple(Argument(alias, edge.source, edge.type, edge.rows) for alias, edge in node.inputs.items())
        return Step(name, name, "python", code, arguments, global_code)
