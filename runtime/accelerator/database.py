"""A translation runs in a DuckDB of its own, which can open no file but its tables' and its result."""

import glob
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import pyarrow as pa

from runtime.accelerator.sql import STEPS_ASIDE, quoted
from runtime.accelerator.translation import KeptOnSpark, Source, Translation
from runtime.protocol import PREVIEW_ROWS, SPARK_FIELD, SPARK_SCHEMA, AcceleratorLimits

T = TypeVar("T")
PROGRESS_SECONDS = 0.1
# The allow-list is proven for these versions, which pyproject.toml asks for. An environment may bring another.
PROVEN_VERSIONS = re.compile(r"2\.0\.[1-9][0-9]*")
# Spark has optimised the plan. These of DuckDB's are left, and the rest could change a value, an order or an error.
OPTIMISERS = {
    *("expression_rewriter", "filter_pushdown", "empty_result_pullup", "join_order", "deliminator", "unused_columns"),
    *("statistics_propagation", "common_subexpressions", "column_lifetime", "limit_pushdown", "top_n"),
    *("build_side_probe_side", "compressed_materialization", "reorder_filter", "join_filter_pushdown"),
}
ALL_OPTIMISERS = "SELECT name FROM duckdb_optimizers()"
CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
}
# A file that Arrow wrote leaves NaN out of its columns' ranges.
READ_OPTIONS = "hive_partitioning = false, can_have_nan = true"
# In version 2 of the format, DuckDB stores integers that lie far apart in a way that Arrow can't read.
WRITE_OPTIONS = (
    "FORMAT parquet, PARQUET_VERSION v1, DICTIONARY_SIZE_LIMIT 4096, WRITE_BLOOM_FILTER false, USE_TMP_FILE false"
)
ROW_BITS = 40
REASONS: dict[type[Exception], str] = {
    duckdb.OutOfRangeException: "DuckDB met a value that is out of its type's range.",
    duckdb.ConversionException: "DuckDB met a value that it can't convert.",
    duckdb.OutOfMemoryException: "DuckDB ran out of memory.",
}


@dataclass(frozen=True)
class Database:
    """Each method raises KeptOnSpark if DuckDB raises anything."""

    # These are the files of the job's inputs, by key.
    inputs: Mapping[str, Sequence[str]]
    limits: AcceleratorLimits
    on_progress: Callable[[float], None] = lambda _: None

    def table_in(self, first_file: str) -> str:
        own = (key for key, files in self.inputs.items() if files and files[0] == first_file)
        return next(own, str(Path(first_file).parent))

    def reading(self, files: Mapping[str, Sequence[str]]) -> "Database":
        """Returns a database that reads these files in place of those of the same inputs."""
        return replace(self, inputs={**self.inputs, **files})

    def fetch(self, translation: Translation, rows: int | None = None) -> pa.Table:
        with self.prepared(translation) as database:
            query = database.sql(translation.query + ("" if rows is None else f" LIMIT {rows}"))
            table = self._watched(database, query.to_arrow_table)
        return table.rename_columns([json.loads(field)["name"] for field in translation.fields])

    def head(self, translation: Translation) -> pa.Table:
        table = self.fetch(translation, PREVIEW_ROWS + 1)
        pairs = zip(table.schema, translation.fields, strict=True)
        return pa.Table.from_arrays(
            table.columns, schema=pa.schema([field.with_metadata({SPARK_FIELD: own}) for field, own in pairs])
        )

    def write(self, translation: Translation, file: Path) -> None:
        fields = [json.loads(field) | {"nullable": True} for field in translation.fields]
        note = json.dumps({"type": "struct", "fields": fields})
        names = ", ".join('c{} AS "{}"'.format(at, each["name"].replace('"', '""')) for at, each in enumerate(fields))
        options = f"{WRITE_OPTIONS}, KV_METADATA {{{quoted(SPARK_SCHEMA.decode())}: {quoted(note)}}}"
        try:
            with self.prepared(translation, file) as database:
                copy = f"COPY (SELECT {names} FROM ({translation.query})) TO {quoted(str(file))} ({options})"
                self._watched(database, lambda: database.execute(copy).fetchall())
        except KeptOnSpark:
            file.unlink(missing_ok=True)
            raise

    def _files(self, source: Source) -> Sequence[str]:
        return self.inputs.get(source.table) or sorted(map(str, Path(source.table).glob("*.parquet")))

    @contextmanager
    def prepared(self, translation: Translation, *results: Path) -> Iterator[duckdb.DuckDBPyConnection]:
        if not PROVEN_VERSIONS.fullmatch(version := duckdb.__version__):
            raise KeptOnSpark(f"The environment has DuckDB {version}, and acceleration needs 2.0.1 or a later 2.0.")
        files = {source.view: self._files(source) for source in translation.sources}
        limit = self.limits.input_mb
        if limit is not None and sum(Path(file).stat().st_size for own in files.values() for file in own) > limit << 20:
            raise KeptOnSpark(f"The inputs are larger than {limit:,} MB, so they stay on the cluster.")
        try:
            with tempfile.TemporaryDirectory() as folder:
                config = CONFIG | {"memory_limit": f"{self.limits.memory_mb}MiB", "temp_directory": f"{folder}/spill"}
                patterns = {view: _linked(own, Path(folder, view)) for view, own in files.items()}
                paths = [str(path) for each in (*files.values(), *patterns.values(), results) for path in each]
                with duckdb.connect(config=config) as database:
                    _lock(database, paths)
                    for source in translation.sources:
                        _create_view(database, source, patterns[source.view])
                    if stages := translation.stages:
                        self._watched(database, lambda: [database.execute(stage).fetchall() for stage in stages])
                    yield database
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise KeptOnSpark(_reason(error)) from error

    def _watched(self, database: duckdb.DuckDBPyConnection, work: Callable[[], T]) -> T:
        """Works on another thread, since one that is inside DuckDB hears no signal and so no cancel."""
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(work)
            try:
                while not wait([running], PROGRESS_SECONDS).done:
                    self.on_progress(max(database.query_progress(), 0) / 100)
            finally:
                while not running.done():
                    database.interrupt()
                    wait([running], PROGRESS_SECONDS)
        return running.result()


def _linked(files: Sequence[str], folder: Path) -> list[str]:
    """DuckDB takes a path for a glob, and would list folders that the sandbox hides. The links' paths are plain."""
    folder.mkdir()
    for at, file in enumerate(files):
        (folder / str(at)).symlink_to(file)
    return [glob.escape(str(folder / str(at))) for at in range(len(files))]


def _lock(database: duckdb.DuckDBPyConnection, paths: Sequence[str]) -> None:
    off = [name for (name,) in database.execute(ALL_OPTIMISERS).fetchall() if name not in OPTIMISERS]
    database.execute(
        f"SET disabled_optimizers = {quoted(','.join(off))}; SET TimeZone = 'UTC';"
        "SET enable_progress_bar = true; SET enable_progress_bar_print = false;"
        f"SET allowed_paths = [{', '.join(map(quoted, paths))}];"
        "SET enable_external_access = false; SET lock_configuration = true"
    )


def _create_view(database: duckdb.DuckDBPyConnection, source: Source, files: Sequence[str]) -> None:
    """Columns go by position, since their names are data."""
    scan = f"read_parquet([{', '.join(map(quoted, files))}], {READ_OPTIONS})"
    found = [str(kind) for kind in database.sql(f"FROM {scan}").types]
    if any(wanted and wanted != kind for wanted, kind in zip(source.types, found, strict=False)):
        raise KeptOnSpark("An input's files store a column in a form that only Spark reads.")
    names = ", ".join(f"c{at}" for at in range(len(found)))
    place = "file_row_number" if len(files) == 1 else f"(CAST(file_index AS BIGINT) << {ROW_BITS}) + file_row_number"
    database.execute(f"CREATE VIEW {source.view} AS SELECT *, {place} AS place FROM {scan} AS files({names})")


def _reason(error: Exception) -> str:
    """DuckDB's own message is left out, since it may quote the SQL or a value."""
    _, is_own, value = str(error).partition("\n")[0].partition(f"Invalid Input Error: {STEPS_ASIDE}")
    if is_own:
        return f"DuckDB met {value}, which it leaves to Spark."
    return REASONS.get(type(error), f"DuckDB could not run the query ({type(error).__name__}).")
