"""These functions move tables into and out of Sail, which is reached through Spark Connect."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, functions, types
from pyspark.sql.pandas.types import to_arrow_schema

from runtime.sail.lacking import lacking
from runtime.tables.types import spark_equivalent

PIECE_BYTES = 64 << 20
# Spark stores these types in forms of its own.
UNSTORED_TYPES = (types.CalendarIntervalType, types.VariantType, types.YearMonthIntervalType)


def read(spark: SparkSession, files: Sequence[str], schema: types.StructType) -> DataFrame:
    # A plain path is taken for a pattern, and one that matches nothing for an empty table.
    frame = spark.read.schema(schema).parquet(*(Path(file).as_uri() for file in files))
    # A limit that reached the scan would take whichever file was listed first.
    return frame if len(files) == 1 else frame.where(functions.rand(0) >= 0)


def stored_schema(frame: DataFrame) -> pa.Schema:
    for field in frame.schema:
        if types._has_type(field.dataType, UNSTORED_TYPES):
            raise lacking(f"saving the {field.dataType.simpleString()} column “{field.name}”")
    fields = to_arrow_schema(frame.schema.toNullable(), timezone="UTC")
    return pa.schema([(field.name, spark_equivalent(field.type)) for field in fields])


def pieces(frame: DataFrame, schema: pa.Schema, rows: int) -> Iterator[pa.Table]:
    """Yields all the rows in order, with at most about `rows` of them in memory."""
    # Sail's own writer deals a result out among files, which loses its order, and writes no file for an empty one.
    client = frame.sparkSession.client
    held: list[pa.Table] = []
    count = size = 0
    for answer in client.to_table_as_iterator(frame._plan.to_proto(client), frame._plan.observations):
        if isinstance(answer, pa.Table) and answer.num_rows:
            if held and (count + answer.num_rows > rows or size > PIECE_BYTES):
                yield pa.concat_tables(held)
                held, count, size = [], 0, 0
            held.append(answer.cast(schema))
            count, size = count + answer.num_rows, size + answer.nbytes
    if held:
        yield pa.concat_tables(held)
