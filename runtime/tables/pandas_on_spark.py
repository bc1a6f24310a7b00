"""A pandas-on-Spark result becomes a Spark table, with the columns that it would have as a pandas one."""

import re
import sys
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import IntegralType

from runtime.tables.from_pandas import column_name, level_name

INDEX_MAKER = re.compile(r"\b(?:Aggregate|AttachDistributedSequence)\b")


def is_table(value: Any) -> bool:
    # The library is slow to import, and code that returns one of its tables has imported it already.
    library = sys.modules.get("pyspark.pandas")
    return library is not None and isinstance(value, library.DataFrame | library.Series)


def to_spark(table: Any) -> DataFrame:
    is_series = table.ndim == 1
    if is_series:
        table = table.to_frame("value" if table.name is None else table.name)
    parts, levels = table._internal, table.index.names
    columns = list(zip(map(column_name, table.columns), parts.data_spark_columns, strict=True))
    if is_series or not _has_row_numbers(parts):
        names = (level_name(label, level, len(levels)) for level, label in enumerate(levels))
        repeated = {(name, repr(column)) for name, column in columns}
        keys = zip(names, parts.index_spark_columns, strict=True)
        columns = [(name, key) for name, key in keys if (name, repr(key)) not in repeated] + columns
    return parts.spark_frame.select(*(column.alias(name) for name, column in columns))


def _has_row_numbers(parts: Any) -> bool:
    """An unnamed index of integers holds keys if a grouping was the last thing to make it."""
    if parts.index_names != [None] or not isinstance(parts.index_fields[0].spark_type, IntegralType):
        return False
    index = parts.spark_frame.select(parts.index_spark_columns)
    plan = index._jdf.queryExecution().optimizedPlan().toString()
    maker = INDEX_MAKER.search(plan)
    return not maker or maker[0] != "Aggregate"
