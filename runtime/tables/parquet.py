"""These functions read and write datasets' files, with or without Spark."""

import json
import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import DoubleType, FloatType, StructType, _has_type

from runtime.protocol import FIRST_FILE, LATER_FILE, SCAN_OPTION, SPARK_SCHEMA
from runtime.spark.settings import PARQUET_SETTINGS, READ_EVERY_ROW
from runtime.tables.types import for_spark, spark_equivalent

SPARK_PART = re.compile(r"part-(\d+)-.*c(\d+)\b")
# Each file that is read by itself adds to the time of planning a query. For large files that is less than a sort takes.
SEPARATE_SCANS, SEPARATE_LARGE_SCANS, LARGE_FILE_BYTES = 32, 256, 8 << 20
ROW_GROUP_ROWS = 250_000
# At the default of 1 MB, a column of ids is hashed for half a row group before its dictionary is given up.
DICTIONARY_BYTES = 1 << 17
SAMPLE_ROWS = 10_000
# Hadoop starts a `chmod` process for each file, so it writes no marker or checksums here. The server makes its own.
WRITE_OPTIONS = {
    "compression": "snappy",
    "fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "fs.file.impl.disable.cache": "true",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
}


def spark_schema(file: str) -> StructType:
    schema = pq.read_schema(file)
    if stored := (schema.metadata or {}).get(SPARK_SCHEMA):
        return StructType.fromJson(json.loads(stored)).toNullable()
    return from_arrow_schema(for_spark(schema.empty_table()).schema)


def as_pattern(path: str) -> str:
    """Spark takes a path for a glob. Told not to, it reads every file once for each path that looks like one."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", path)


def read_with_spark(spark: SparkSession, files: Sequence[str]) -> DataFrame:
    """Reads the rows in their stored order. The files' names must be in alphabetical order."""
    # Given the schema, Spark runs no job to find it.
    schema = spark_schema(files[0])
    reader = spark.read.schema(schema).option(SCAN_OPTION, FIRST_FILE)
    if _has_type(schema, (FloatType, DoubleType)):
        reader = reader.options(**READ_EVERY_ROW)
    paths = [as_pattern(file) for file in files]
    # One scan of several files takes the largest first.
    are_large = sum(Path(file).stat().st_size for file in files) >= len(files) * LARGE_FILE_BYTES
    if len(files) <= (SEPARATE_LARGE_SCANS if are_large else SEPARATE_SCANS):
        first = reader.parquet(paths[0])
        return reduce(
            DataFrame.union, (reader.option(SCAN_OPTION, LATER_FILE).parquet(each) for each in paths[1:]), first
        )
    # Spark drops this sort under a join or a sum, which does not depend on the order.
    scan = reader.parquet(*paths)
    place = scan.metadataColumn("_metadata")
    return scan.orderBy(place.file_name, place.row_index)


def read_with_arrow(files: Sequence[str]) -> pa.Table:
    fields = to_arrow_schema(spark_schema(files[0]), timezone="UTC")
    schema = pa.schema([(field.name, spark_equivalent(field.type)) for field in fields])
    return pa.concat_tables(pq.ParquetFile(file).read().cast(schema) for file in files)


def write_with_arrow(table: pa.Table, file: Path) -> None:
    schema = table.schema.with_metadata({SPARK_SCHEMA: from_arrow_schema(table.schema).json()})
    with pq.ParquetWriter(file, schema, dictionary_pagesize_limit=DICTIONARY_BYTES, **_encodings(table)) as writer:
        writer.write_table(table, ROW_GROUP_ROWS)


def _encodings(table: pa.Table) -> dict[str, Any]:
    """Rising numbers, such as ids, take a few bits each when stored as differences."""
    # Encodings go by the column's name, which would leave the parts of a nested one with no dictionary.
    if table.num_rows < SAMPLE_ROWS or any(kind.num_fields for kind in table.schema.types):
        return {}
    rising = {
        name: "DELTA_BINARY_PACKED"
        for name, column in zip(table.column_names, table.slice(0, SAMPLE_ROWS).columns, strict=True)
        if column.type == pa.int64() and pc.all(pc.less(column[:-1], column[1:])).as_py()
    }
    return {"column_encoding": rising, "use_dictionary": [name for name in table.column_names if name not in rising]}


def write_with_spark(frame: DataFrame, folder: Path) -> list[Path]:
    """Returns the files in the order of their rows."""
    # Whatever the node has set, a dataset has one format.
    for name, value in PARQUET_SETTINGS.items():
        frame.sparkSession.conf.set(name, value)
    frame.write.options(**WRITE_OPTIONS).parquet(str(folder))
    parts = {file: match for file in folder.iterdir() if (match := SPARK_PART.match(file.name))}
    return sorted(parts, key=lambda file: [int(number) for number in parts[file].groups()])
