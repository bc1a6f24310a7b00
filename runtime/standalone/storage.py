"""A pipeline stores each table on disk as a Parquet file, or as a folder of them."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from runtime.nodes.sources import NodeError
from runtime.spark.settings import READ_EVERY_ROW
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
        return SparkTable(spark.read.options(**READ_EVERY_ROW).parquet(as_pattern(str(path))))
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


def write(table: Table | None, folder: Path) -> None:
    """Writes a table into an empty folder."""
    if table is None:
        pq.write_table(pa.table({}), folder / "part-00000.parquet")
        return
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for number, file in enumerate(table.write(Path(scratch))):
            file.rename(folder / f"part-{number:05}.parquet")


@contextmanager
def replacing(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Gives an empty folder for each path. Once all are filled, all take their paths' places, or none does."""
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=paths[0].parent) as staging:
        folders = [Path(staging, str(number)) for number in range(len(paths))]
        for folder in folders:
            folder.mkdir()
        yield folders
        with ExitStack() as undoing:
            for folder, path in zip(folders, paths, strict=True):
                if path.exists():
                    undoing.callback(path.rename(folder.with_suffix(".old")).rename, path)
                undoing.callback(folder.rename(path).rename, folder)
            undoing.pop_all()
