"""A pipeline stores each table on disk as a Parquet file, or as a folder of them."""

import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from runtime.nodes.sources import NodeError
from runtime.tables.parquet import SPARK_SCHEMA, as_pattern
from runtime.tables.types import spark_equivalent
from runtime.tables.value import LocalTable, SparkTable, StoredTable, Table


def read(spark: SparkSession, path: Path) -> Table | None:
    """Reads a table. Returns None for one with no columns, which is how “nothing” is stored."""
    entries = sorted(each for each in path.iterdir() if each.name[0] not in "._") if path.is_dir() else [path]
    if not entries or not path.exists():
        raise NodeError(f"There is no table at {path}.")
    if any(entry.is_dir() for entry in entries):
        # Spark makes columns of the names of partitions.
        return SparkTable(spark.read.parquet(as_pattern(str(path))))
    if entries[0].name.startswith("_"):
        # Spark passes over such a file even if it is named.
        entries = [Path(tempfile.mkdtemp(), "table.parquet")]
        entries[0].symlink_to(path)
    schema = pq.read_schema(entries[0])
    if not schema.names:
        return None
    if SPARK_SCHEMA in (schema.metadata or {}) or all(kind == spark_equivalent(kind) for kind in schema.types):
        return StoredTable(spark, [str(entry) for entry in entries])
    # The file has types that Spark lacks, such as the nanoseconds of pandas.
    return LocalTable(spark, pa.concat_tables(pq.ParquetFile(entry).read() for entry in entries), {})


def write(table: Table | None, path: Path) -> None:
    """Writes a table. What was at the path stays until the new table is whole."""
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as name:
        staging = Path(name)
        (finished := staging / "new").mkdir()
        if table is None:
            pq.write_table(pa.table({}), finished / "part-00000.parquet")
        else:
            for number, file in enumerate(table.write(staging)):
                file.rename(finished / f"part-{number:05}.parquet")
        if path.exists():
            path.rename(staging / "old")
        finished.rename(path)
