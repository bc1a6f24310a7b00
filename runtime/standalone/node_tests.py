"""An exported project runs its nodes' tests here, by the rules that a workbook runs them by."""

import json
import os
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql.types import StructType

from runtime.nodes.sources import NodeError
from runtime.standalone.command import ENVIRONMENT
from runtime.standalone.graph import Pipeline
from runtime.standalone.isolation import run_apart
from runtime.standalone.running import Job, start_spark
from runtime.tables.value import LocalTable, Table
from runtime.testing import comparing, tables, wording
from runtime.testing.cases import Cells

# This file holds Spark's schema of each table whose types the workbook knew, by the table's name.
TYPES = "tests/nodes/types.json"


def check(pipeline: Pipeline, name: str, inputs: Mapping[str, Cells], expected: Mapping[str, Cells]) -> None:
    """Runs one test of a node, in a process of its own. Raises AssertionError unless it passes."""
    os.environ |= ENVIRONMENT | {"PYSPARK_PYTHON": sys.executable}
    if cause := run_apart(start_spark(pipeline), partial(_run, pipeline, name, inputs, expected), preload=__name__):
        raise AssertionError(cause)


def _run(
    pipeline: Pipeline, name: str, inputs: Mapping[str, Cells], expected: Mapping[str, Cells], spark: SparkSession
) -> None:
    node, parents, edges, files = pipeline.nodes[name], _Parents(pipeline, spark), {}, {}
    for alias, edge in node.inputs.items():
        files[f"test:{alias}"] = _written(tables.given(inputs, alias), parents.schema(edge.source), alias)
        stays_pandas = edge.type == "object" and parents.returns_pandas(edge.source)
        edges[alias] = replace(edge, source=f"test:{alias}", type="pandas" if stays_pandas else edge.type)
    made = Job(replace(pipeline, imports=list(files), nodes={name: replace(node, inputs=edges)}), spark).compute(
        name, files
    )
    results = {node.outputs.get(output, ""): comparing.collect(table) for output, table in made.items()}
    if differences := [each for each in comparing.compare_all(expected, results) if each.differs]:
        raise NodeError("\n".join([wording.summary(differences), *wording.row_lines(differences)]))


class _Parents:
    """A table whose types the workbook did not know is computed from inputs with no rows."""

    def __init__(self, pipeline: Pipeline, spark: SparkSession) -> None:
        self._pipeline, self._spark = pipeline, spark
        known = json.loads((pipeline.folder.parent / TYPES).read_text("utf-8"))
        self._schemas = {name: StructType.fromJson(schema).toNullable() for name, schema in known.items()}

    def schema(self, name: str) -> StructType:
        if name not in self._schemas:
            self._schemas[name] = tables.schema_of(self._computed(name))
        return self._schemas[name]

    def returns_pandas(self, name: str) -> bool:
        return not self._is_stored(name) and isinstance(self._computed(name), LocalTable)

    def _is_stored(self, name: str) -> bool:
        return name not in self._pipeline.nodes or self._pipeline.nodes[name].saved

    def _computed(self, name: str) -> Table:
        nodes = self._pipeline.nodes
        maker = next((key for key, node in nodes.items() if name == key or name in node.outputs), None)
        if maker is None:
            raise NodeError(f"The types of {name} were not known at the export. Add its schema to {TYPES}.")
        stored = filter(self._is_stored, self._pipeline.needed_for(maker)[:-1])
        empty = {each: _written(Cells(), self.schema(each), each) for each in stored}
        if table := Job(self._pipeline, self._spark).compute(maker, empty)[name]:
            return table
        raise NodeError(f"{name} returned no table, so a test can't give rows for it.")


def _written(cells: Cells, schema: StructType, alias: str) -> Path:
    tables.write_input(cells, schema, alias, file := Path(tempfile.mkdtemp(), "table.parquet"))
    return file
