"""Transform inputs and outputs give a node a dataset as both a table and files."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame

from runtime.nodes.files import FileSystem
from runtime.nodes.sources import NodeError
from runtime.protocol import NO_PREVIOUS_OUTPUT, DatasetView, Plan
from runtime.tables.value import Table

UNSAVED_INPUT = "“{}” is not saved as a dataset, so it has no files. Turn on “Save as dataset” for it."
UNSAVED_OUTPUT = (
    "Only a node that is saved as a dataset has an output to write to, and the console never has. "
    "Turn on “Save as dataset”."
)
NO_NAMED_OUTPUTS = "This node has only one output, so name none."


@dataclass(frozen=True)
class TransformInput:
    alias: str
    table: Table | None = field(repr=False)
    # An unsaved parent has no dataset.
    dataset: DatasetView | None = field(repr=False)

    @property
    def rid(self) -> str | None:
        return self.dataset.id if self.dataset else None

    @property
    def branch(self) -> str | None:
        return self.dataset.branch if self.dataset else None

    @property
    def why_no_table(self) -> str:
        is_raw = self.dataset and self.dataset.is_raw
        return f"“{self.alias}” {'holds raw files, not a table' if is_raw else 'returned no table'}."

    def dataframe(self) -> DataFrame:
        if self.table is None:
            raise NodeError(self.why_no_table)
        return self.table.frame

    def filesystem(self) -> FileSystem:
        if self.dataset is None:
            raise NodeError(UNSAVED_INPUT.format(self.alias))
        return FileSystem(Path(self.dataset.folder), is_writable=False)


class TransformOutput:
    def __init__(
        self, folder: Path, as_table: Callable[[Any], Table | None], plan: Plan, previous: Mapping[str, Table | None]
    ) -> None:
        """`previous` has what each output holds so far. A node's only output has an empty name."""
        folder.mkdir()
        self.names, self._keeps_history, self._previous = plan.outputs, plan.keeps_history, previous
        self.branch, self.is_build = plan.branch, plan.is_build
        self.folder = folder
        self.table: Table | None = None
        self._as_table = as_table

    @property
    def has_files(self) -> bool:
        return any(not entry.is_dir() or entry.is_symlink() for entry in self.folder.rglob("*"))

    def previous_table(self, name: str) -> Table | None:
        if not self._keeps_history:
            raise NodeError(NO_PREVIOUS_OUTPUT)
        if name not in self._previous:
            raise NodeError(f"Name one of the outputs: {', '.join(self.names)}." if self.names else NO_NAMED_OUTPUTS)
        return self._previous[name]

    def filesystem(self) -> FileSystem:
        return FileSystem(self.folder, is_writable=True)

    def write_dataframe(
        self, df: Any, partition_cols: Sequence[str] | None = None, output_format: str | None = None
    ) -> None:
        if self.table is not None:
            raise NodeError("A node writes one table, and this one has already done so.")
        self.table = self._as_table(df)
        if self.table is None:
            raise NodeError(f"write_dataframe() takes a Spark or pandas DataFrame, not a {type(df).__name__}.")
        if partition_cols or output_format not in (None, "parquet"):
            print("[The table is stored as every dataset is: in Parquet files, without partitions.]", file=sys.stderr)


class Transforms:
    """Each Python node has an instance of this class predefined as `Transforms`."""

    def __init__(self, output: TransformOutput | None) -> None:
        self._output = output

    def get_output(self) -> TransformOutput:
        if self._output is None:
            raise NodeError(UNSAVED_OUTPUT)
        return self._output

    def previous_output(self, name: str = "") -> DataFrame | None:
        """Returns the rows that the node's dataset has so far, or None when it is built from all rows."""
        table = self._output.previous_table(name) if self._output else None
        return table and table.frame
