"""In a job, every Spark table is offered to DuckDB first."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame

from runtime import plans
from runtime.accelerator.database import Database
from runtime.accelerator.lasting import lasts
from runtime.accelerator.reuse import input_types
from runtime.accelerator.translating import translate
from runtime.accelerator.translation import KeptOnSpark, Translation
from runtime.incremental.narrowing import narrowed
from runtime.incremental.shapes import Inputs
from runtime.plans.trees import Tree
from runtime.protocol import Engine, Plan
from runtime.tables.value import SparkTable

T = TypeVar("T")
TURNED_OFF = "Acceleration is off in this workbook."


class AcceleratedTable(SparkTable):
    def __init__(self, frame: DataFrame, plan: Plan, database: Database) -> None:
        super().__init__(frame)
        self._plan, self._database = plan, database
        self._translation: Translation | None = None
        # The table is stored from these files, in place of those of the same inputs.
        self.narrowed_to: Inputs = {}
        # There is no engine until the rows are asked for.
        self.engine: Engine | None = None
        self.kept_on_spark = "" if plan.accelerate else TURNED_OFF

    def head(self) -> pa.Table:
        return self._on_either_engine(self._database.head, super().head)

    @cached_property
    def analysed(self) -> Tree | None:
        return plans.describe(self.frame, "analysed")

    def reusable_translation(self) -> Translation | None:
        """Returns the translation that just ran, if it is all that the plan does and will hold on any other day."""
        translation, inputs = self._translation, self._database.inputs
        if self.engine != "duckdb" or not translation or any(step.language != "sql" for step in self._plan.steps):
            return None
        if any(source.table not in inputs for source in translation.sources):
            return None
        # A preview's translation may serve a save, which refuses such names.
        if len({name.lower() for name in self.frame.columns}) < len(self.frame.columns):
            return None
        if self.analysed is None or not lasts([step.code for step in self._plan.steps], self.analysed):
            return None
        return replace(translation, input_types=input_types(inputs))

    def _all_rows(self) -> pa.Table:
        return self._on_either_engine(self._database.fetch, super()._all_rows)

    def store(self, folder: Path, names: list[str] | None = None) -> list[Path]:
        def on_duckdb(translation: Translation) -> list[Path]:
            if names:
                pairs = zip(translation.fields, names, strict=True)
                translation = replace(translation, fields=[json.dumps(json.loads(f) | {"name": n}) for f, n in pairs])
            self._database.reading(self.narrowed_to).write(translation, file := folder / "table.parquet")
            return [file]

        def on_spark() -> list[Path]:
            frame = narrowed(self.frame, self.narrowed_to) if self.narrowed_to else self.frame
            return SparkTable(frame).store(folder, names)

        return self._on_either_engine(on_duckdb, on_spark)

    def _translate(self) -> Translation:
        try:
            return translate(self.frame, self._database.table_in)
        except KeptOnSpark:
            raise
        except Exception as error:
            # A plan that nobody foresaw must cost the job only its speed.
            raise KeptOnSpark(f"The query's plan could not be translated ({type(error).__name__}).") from error

    def _on_either_engine(self, on_duckdb: Callable[[Translation], T], on_spark: Callable[[], T]) -> T:
        if not self.kept_on_spark:
            try:
                self._translation = self._translation or self._translate()
                self.engine = "duckdb"
                return on_duckdb(self._translation)
            except KeptOnSpark as reason:
                self.kept_on_spark = str(reason)
        self.engine = "spark"
        return on_spark()
