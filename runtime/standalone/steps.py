"""The exported modules of SQL nodes and manual entries call these functions."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from runtime.nodes import manual_entry, sql_steps


def sql(query: str, /, **tables: DataFrame) -> DataFrame:
    """Runs a query, with the tables as views for this query alone."""
    return sql_steps.run_query(SparkSession.active(), query, tables)


def table(columns: Sequence[tuple[str, str]], rows: Sequence[Sequence[Any]]) -> pa.Table:
    arrays = [pa.array([row[at] for row in rows], manual_entry.TYPES[kind]) for at, (_, kind) in enumerate(columns)]
    return pa.table(arrays, names=[name for name, _ in columns])
