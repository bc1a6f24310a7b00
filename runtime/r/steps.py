"""R nodes and console commands run in an R session, which starts when it is first needed."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession

from runtime.nodes import plots
from runtime.nodes.node_function import Function, choose
from runtime.nodes.sources import NodeError, Sources
from runtime.nodes.transforms import UNSAVED_INPUT, UNSAVED_OUTPUT, TransformInput, TransformOutput
from runtime.processes.wire import Message
from runtime.protocol import Step
from runtime.r.from_r import read_table
from runtime.r.input_columns import InputColumns
from runtime.r.session import RError, RSession
from runtime.r.to_r import write_table
from runtime.tables.value import LocalTable, Table

PREVIOUS = "previous output:"
SVG_COMMENT = re.compile(r"#+[ \t]*image:[ \t]*svg\b", re.IGNORECASE)
# A device that was opened and never drawn on leaves an SVG with none of these.
SVG_CONTENT = re.compile(rb"<(?:path|use|image|text|circle|line|poly)")


@dataclass(frozen=True)
class RObject:
    """This object stands for a value that stays in R, under the key of the step that returned it."""

    key: str
    kind: str
    text: str
    # The same value is also given as a table when it is handed to a child.
    table: Table | None = None

    def __repr__(self) -> str:
        return self.text


class RTable(LocalTable):
    """This table is an R data frame, which leaves R only if it is read as a table."""

    def __init__(self, spark: SparkSession, session: RSession, key: str, inputs: Sequence[Table]) -> None:
        super().__init__(spark, None, {})
        self._session, self._key, self._inputs = session, key, inputs

    @cached_property
    def arrow(self) -> pa.Table:
        tables = []
        for each in self._inputs:
            # An R parent's object need not be one that a table can hold.
            with suppress(NodeError, RError):
                tables.append(each.arrow)
        columns = InputColumns(tables)
        with tempfile.TemporaryDirectory() as folder:
            description = self._session.call("export", {"key": self._key, "inputs": columns.names, "folder": folder})
            return read_table(description, Path(folder), columns)


class RSteps:
    def __init__(self, spark: SparkSession, sources: Sources) -> None:
        self._spark = spark
        self._sources = sources
        self._session: RSession | None = None
        # The tables that went in have the types that R can't hold. A console keeps them as long as its variables.
        self._console_tables: dict[str, Table] = {}
        self._offered: dict[str, Table] = {}

    def start(self) -> RSession:
        if self._session and not self._session.is_alive:
            print("[R has restarted, and its variables are gone.]", file=sys.stderr)
            self._session = None
        self._session = self._session or RSession()
        return self._session

    def run(
        self, step: Step, inputs: Mapping[str, Any], output: TransformOutput | None, is_command: bool
    ) -> tuple[RObject | None, Table | None, dict[str, Table | None] | None]:
        """Returns the value, its table and its named tables. An input is a `Table`, `RObject` or `TransformInput`."""
        session = self.start()
        folder = Path(tempfile.mkdtemp(dir=session.folder))
        (folder / "plots").mkdir()
        given: dict[str, Table] = {}

        def hand_over(name: str, table: Table) -> Message:
            given[name] = table
            return write_table(table.arrow, Path(tempfile.mkdtemp(dir=folder)))

        def describe(alias: str, value: Any) -> Message:
            if isinstance(value, Table):
                return {"table": hand_over(alias, value)}
            if isinstance(value, TransformInput):
                return {"transform": self._offer(f"{step.key} {alias}", value)}
            if value and value.table:
                given[alias] = value.table
            return {"object": value.key} if value else {}

        def answer(question: str) -> str:
            """R asks for a previous output, for a transform input's table, or else which of its functions to call."""
            if question.startswith(PREVIOUS):
                table = output.previous_table(question.removeprefix(PREVIOUS)) if output else None
                return json.dumps({"table": table and hand_over(question, table)})
            if question in self._offered:
                return json.dumps(hand_over(question, self._offered[question]))
            return json.dumps(choose((Function(**each) for each in json.loads(question)), step.name, inputs).name)

        try:
            request = {
                "key": step.key,
                "name": step.name,
                "code": _source(self._sources, step, is_global=False),
                "global": _source(self._sources, step, is_global=True),
                "inputs": [{"alias": alias} | describe(alias, value) for alias, value in inputs.items()],
                "output": _output(output),
                "plots": str(folder / "plots"),
                "image_type": "svg" if SVG_COMMENT.search(step.code) else "png",
                "is_command": is_command,
            }
            result = session.call("run", request, answer)
        finally:
            _show_plots(folder / "plots")
            shutil.rmtree(folder, ignore_errors=True)
        if is_command:
            given = self._console_tables = given | {k: v for k, v in self._console_tables.items() if k not in given}

        def table_of(key: str, kind: str) -> Table | None:
            return RTable(self._spark, session, key, list(given.values())) if kind == "table" else None

        table = table_of(step.key, result["kind"])
        if output and result["is_written"]:
            output.table = table
            return None, None, None
        if result["kind"] == "named":
            return None, None, {name: table_of(f"{step.key} {name}", kind) for name, kind in result["kinds"].items()}
        value = None if result["kind"] == "nothing" else RObject(step.key, result["class"], result["text"])
        return value, table, None

    def keep(self, key: str, file: Path) -> bool:
        """Writes a step's result. Returns False if it would not come back whole."""
        return bool(self.start().call("keep", {"key": key, "file": str(file)}))

    def restore(self, key: str, file: Path) -> None:
        self.start().call("restore", {"key": key, "file": str(file)})

    def _offer(self, name: str, transform: TransformInput) -> Message:
        """Describes a transform input to R. Its table crosses only when R asks for it by this name."""
        if transform.table:
            self._offered[name] = transform.table
        return {
            "table": name if transform.table else None,
            "no_table": transform.why_no_table,
            "folder": transform.dataset and transform.dataset.folder,
            "no_files": UNSAVED_INPUT.format(transform.alias),
            "rid": transform.rid,
            "branch": transform.branch,
        }


def _output(output: TransformOutput | None) -> Message:
    if output is None:
        return {"refusal": UNSAVED_OUTPUT}
    place = {"folder": str(output.folder), "branch": output.branch}
    return place | {"is_several": bool(output.names), "is_build": output.is_build}


def _source(sources: Sources, step: Step, is_global: bool) -> Message:
    filename = sources.add(step, is_global)
    if "\0" in sources[filename].code:
        raise NodeError("R code can't hold a NUL character.")
    return {"file": filename, "lines": sources[filename].lines}


def _show_plots(folder: Path) -> None:
    for file in sorted(folder.iterdir()):
        content = file.read_bytes()
        if content.startswith(b"\x89PNG"):
            plots.keep("png", content)
        elif b"<svg" not in content[:1000]:
            print("[A plot was left out: graphicsFile takes a PNG or an SVG.]", file=sys.stderr)
        elif SVG_CONTENT.search(content):
            plots.keep("svg", content)
