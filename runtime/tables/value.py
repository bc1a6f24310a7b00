"""A table gives what a step returned or a dataset holds in whichever form the next reader wants."""

import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import CalendarIntervalType, StructType, VariantType, YearMonthIntervalType

from runtime.nodes.sources import NodeError
from runtime.protocol import INPUT_MARK, PREVIEW_ROWS, SPARK_FIELD
from runtime.tables import pandas_on_spark, parquet
from runtime.tables.from_pandas import as_shown, from_pandas
from runtime.tables.given_columns import GivenColumns
from runtime.tables.types import for_spark

# Arrow has no readable form for these types.
SHOWN_AS_TEXT = (CalendarIntervalType, VariantType, YearMonthIntervalType)


class Table:
    """Conversions happen on first use, so that a table which stays in one world never visits the other."""

    @property
    def arrow(self) -> pa.Table:
        raise NotImplementedError

    @property
    def frame(self) -> DataFrame:
        raise NotImplementedError

    def head(self) -> pa.Table:
        """Returns the preview's rows, and one more if there is one."""
        return self.arrow.slice(0, PREVIEW_ROWS + 1)

    def write(self, folder: Path) -> list[Path]:
        _check_names(self.arrow.column_names)
        parquet.write_with_arrow(self.arrow, folder / "table.parquet")
        return [folder / "table.parquet"]


class StoredTable(Table):
    def __init__(self, spark: SparkSession, files: Sequence[str], key: str = "") -> None:
        """With the input's `key`, a plan shows where it reads the input, in however many files."""
        self._spark = spark
        self._files = files
        self._key = key

    @property
    def schema(self) -> StructType:
        return parquet.spark_schema(self._files[0])

    @cached_property
    def arrow(self) -> pa.Table:
        if any(isinstance(field.dataType, SHOWN_AS_TEXT) for field in self.schema):
            return _collect(self.frame)
        return parquet.read_with_arrow(self._files)

    @property
    def frame(self) -> DataFrame:
        # The files are read anew for each edge, so that two aliases of one dataset can be joined by their columns.
        frame = parquet.read_with_spark(self._spark, self._files)
        return frame.where(f"'{INPUT_MARK}{self._key}' IS NOT NULL") if self._key else frame


class SparkTable(Table):
    def __init__(self, frame: DataFrame) -> None:
        self._frame = frame

    @cached_property
    def arrow(self) -> pa.Table:
        return self._all_rows()

    @property
    def frame(self) -> DataFrame:
        return self._frame

    def head(self) -> pa.Table:
        head = _collect(self._frame.limit(PREVIEW_ROWS + 1))
        pairs = zip(head.schema, self._frame.schema, strict=True)
        return head.cast(pa.schema([field.with_metadata({SPARK_FIELD: own.json()}) for field, own in pairs]))

    def write(self, folder: Path) -> list[Path]:
        _check_names(self._frame.columns)
        return self.store(folder)

    def store(self, folder: Path, names: list[str] | None = None) -> list[Path]:
        """Returns the files in the order of their rows. With `names`, the columns are stored under those."""
        return parquet.write_with_spark(self._frame.toDF(*names) if names else self._frame, folder / "spark")

    def _all_rows(self) -> pa.Table:
        return _collect(self._frame)


class LocalTable(Table):
    def __init__(self, spark: SparkSession, table: Any, known: Mapping[str, pa.DataType]) -> None:
        self._spark = spark
        self._table = table
        self.known = known

    @cached_property
    def arrow(self) -> pa.Table:
        return for_spark(self._table) if isinstance(self._table, pa.Table) else from_pandas(self._table, self.known)

    def head(self) -> pa.Table:
        if isinstance(self._table, pd.DataFrame | pd.Series):
            return as_shown(self._table, self.known, PREVIEW_ROWS + 1)
        return super().head()

    @cached_property
    def _file(self) -> Path:
        """Spark reads a local table as it would if it were saved, so saving a node changes nothing for its children."""
        # The temporary folder's short name holds on this machine only, and an executor may be on another.
        file = Path(tempfile.mkdtemp()).resolve() / "table.parquet"
        parquet.write_with_arrow(self.arrow.rename_columns(_numbered(self.arrow.num_columns)), file)
        return file

    @property
    def frame(self) -> DataFrame:
        if not self.arrow.num_columns:
            return self._spark.range(0).select()
        return parquet.read_with_spark(self._spark, [str(self._file)]).toDF(*self.arrow.column_names)


def as_table(spark: SparkSession, value: Any, given: GivenColumns) -> Table | None:
    if isinstance(value, DataFrame):
        return SparkTable(value)
    if pandas_on_spark.is_table(value):
        return SparkTable(pandas_on_spark.to_spark(value))
    if isinstance(value, pd.DataFrame | pd.Series):
        given.refuse_rounded_ids(value)
    if isinstance(value, pd.DataFrame | pd.Series | pa.Table):
        return LocalTable(spark, value, given.types)
    return None


def _collect(frame: DataFrame) -> pa.Table:
    fields = frame.schema.fields
    names = _numbered(len(fields))
    # The columns are numbered, since their names may repeat.
    numbered = frame.toDF(*names)
    as_text = [name for name, field in zip(names, fields, strict=True) if isinstance(field.dataType, SHOWN_AS_TEXT)]
    if as_text:
        numbered = numbered.withColumns({name: numbered[name].cast("string") for name in as_text})
    return for_spark(numbered.toArrow().rename_columns([field.name for field in fields]))


def _numbered(count: int) -> list[str]:
    return [f"c{number}" for number in range(count)]


def _check_names(names: Sequence[str]) -> None:
    if not names:
        raise NodeError("A table with no columns can't be saved.")
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise NodeError(
                f"A saved table can't have two columns named “{name}” (upper and lower case count as the same). "
                "Rename or drop one."
            )
        seen.add(name.lower())
