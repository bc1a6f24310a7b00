"""These types are what the engine asks of a module and what it hears back. They all cross as JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from runtime.testing.cases import Case, Findings

PREVIEW_ROWS = 50
PREVIEW_BYTES = 32_000_000
# A column's metadata may hold Spark's JSON form of it, which names the collations that Arrow lacks.
SPARK_FIELD = b"flintbook.spark_field"
# A Parquet file's footer holds Spark's JSON form of its schema under this key.
SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
PLOT_BYTES = 20_000_000
PLOTS_PER_JOB = 50
LINEAGE_BYTES = 600_000
TRANSLATION_BYTES = 200_000
# A saved node writes raw files to this folder in staging.
RAW_FILES = "files"
# A job leaves the cache entry for the step of this number in this folder in staging.
KEPT = "entry-{}"
# With this option, a scan tells the accelerator that it reads a stored table, and from which of its files on.
SCAN_OPTION, FIRST_FILE, LATER_FILE = "flintbook.file", "first", "later"

# A filter that passes every row marks each reading of an input in a plan, with this text and the input's key.
INPUT_MARK = "flintbook.input:"
# A node with several outputs leaves the table of this number in this folder in staging.
OUTPUT_FOLDER = "output-{}"
# This property of a Spark task tells its Python worker where to find the watch over its job's connections.
WATCH_PROPERTY = "flintbook.watch"
# A test's output names this as its branch. No real branch's name starts with a dot.
TEST_BRANCH = ".test"

InputType = Literal["spark", "pandas", "object", "transform"]
Rows = Literal["all", "new"]
Returned = Literal["table", "tables", "files", "object", "nothing"]
Language = Literal["python", "sql", "r", "table"]
Engine = Literal["duckdb", "spark"]


def new_rows_of(key: str) -> str:
    """Names the table that holds only the new rows of this dataset input."""
    return f"{key}#new"


def previous_rows_of(output: str) -> str:
    """Names the table that holds what this output has so far. A node's only output has an empty name."""
    return f"{output}#previous"


def input_behind(table: str) -> str | None:
    """Returns the key of the dataset input whose rows one of a job's tables holds."""
    return None if table.endswith(previous_rows_of("")) else table.removesuffix(new_rows_of(""))


@dataclass(frozen=True)
class Argument:
    """An argument is one input of a step. `source` is the key of an earlier step or of a dataset input."""

    alias: str
    source: str
    type: InputType = "spark"
    # The engine points such an argument at the new rows. Whatever else runs the step gives it all rows.
    rows: Rows = "all"


@dataclass(frozen=True)
class Step:
    """A step is one node's code.

    A `table` step is a manual entry: its code is the JSON `{"columns": [{"name", "type"}], "rows": [[text or null]]}`,
    with the types string, int, bigint, double, boolean and date.
    """

    key: str
    name: str
    language: Language
    code: str
    arguments: tuple[Argument, ...] = ()
    global_code: str = ""
    # The problem says why the step can't run, if that was known beforehand.
    problem: str = ""


NO_PREVIOUS_OUTPUT = "Only a node that appends, merges or reads new rows can read its previous output."


@dataclass(frozen=True)
class Write:
    """A write says what a job's rows do to those that its datasets have."""

    mode: Literal["replace", "append", "merge"] = "replace"
    key: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """A plan lists a job's steps, with the unsaved ancestors first and the target last."""

    steps: tuple[Step, ...]
    save: bool = False
    spark_settings: dict[str, str] = field(default_factory=dict)
    # If a console is named, the last step is a command and not a function, and its variables outlive the job.
    console: str | None = None
    # With this option, the target's result is cached for its descendants even if it is a Spark table.
    cache_spark: bool = False
    # The answers are the same either way, so this is no part of a node's logic.
    accelerate: bool = True
    # The target returns a table under each of these names. With none, it returns its one result.
    outputs: tuple[str, ...] = ()
    write: Write = Write()
    # If the target's query still has this digest, the job may compute only what its inputs' new rows add.
    continues: str = ""
    # With a test, the target runs on the test's rows, and its ancestors only give their types.
    test: Case | None = None
    # These steps read outside data, by their switch or because they have opened a connection.
    outside: tuple[str, ...] = ()
    # These steps may open no connection, since a merge's preview or a test runs them unasked.
    offline: tuple[str, ...] = ()
    # The engine says as the job starts which branch it writes, and whether it is part of a batch build.
    branch: str = TEST_BRANCH
    is_build: bool = False

    def computed_from(self, keys: Iterable[str]) -> set[str]:
        """Returns these steps, and all the steps below them."""
        found = set(keys)
        for step in self.steps:
            if any(argument.source in found for argument in step.arguments):
                found.add(step.key)
        return found

    @property
    def keeps_history(self) -> bool:
        """Returns whether the result depends on earlier jobs, since the node appends, merges or takes new rows."""
        takes_new_rows = any(argument.rows == "new" for step in self.steps for argument in step.arguments)
        return takes_new_rows or self.write.mode != "replace"

    @property
    def has_sql(self) -> bool:
        return any(step.language == "sql" for step in self.steps)

    @property
    def has_r(self) -> bool:
        return any(step.language == "r" for step in self.steps)


@dataclass(frozen=True)
class DatasetView:
    """A view shows a dataset input as a folder that holds its files and no others."""

    folder: str
    is_raw: bool
    id: str
    branch: str


@dataclass(frozen=True)
class AcceleratorLimits:
    # Beyond this, DuckDB spills to disk.
    memory_mb: int = 2048
    # A query whose files are larger in all stays on the cluster. With no cluster, there is no such limit.
    input_mb: int | None = None


@dataclass(frozen=True)
class Request:
    """A request is a job as its kernel gets it."""

    plan: Plan
    # Each dataset input's key maps to its Parquet files.
    inputs: dict[str, list[str]]
    datasets: dict[str, DatasetView]
    staging: str
    # Each cached ancestor's key maps to the folder of its entry.
    lent: dict[str, str]
    # A new cache entry may take at most this many bytes. With 0, the job makes none.
    cache_bytes: int
    limits: AcceleratorLimits = AcceleratorLimits()
    # An earlier job of the same plan left this in its outcome.
    translation: str | None = None

    @classmethod
    def from_json(cls, request: dict[str, Any]) -> "Request":
        steps = tuple(
            Step(**step | {"arguments": tuple(Argument(**argument) for argument in step["arguments"])})
            for step in request["plan"]["steps"]
        )
        datasets = {key: DatasetView(**view) for key, view in request["datasets"].items()}
        test = request["plan"]["test"] and Case.from_json(request["plan"]["test"])
        plan = Plan(**request["plan"] | {"steps": steps, "write": Write(**request["plan"]["write"]), "test": test})
        read: dict[str, Any] = {"plan": plan, "datasets": datasets, "limits": AcceleratorLimits(**request["limits"])}
        return cls(**request | read)


@dataclass(frozen=True)
class Failure:
    """A failure says why a job failed, led by the user's own line where there is one."""

    message: str
    # The step is named by its key.
    step: str | None = None
    in_global_code: bool = False
    line: int | None = None
    source_line: str | None = None
    # The traceback has only the user's frames.
    traceback: str = ""
    # The details are the Java stack and other text that stays folded away.
    details: str = ""
    # A sync would get past the failure if it read this column as text.
    column: str | None = None


@dataclass(frozen=True)
class Progress:
    """Progress counts the Spark tasks of the job's stages so far."""

    done: int
    total: int
    # The job's code is waiting for Spark, which is still starting.
    awaits_spark: bool = False


@dataclass(frozen=True)
class Plot:
    file: str
    format: Literal["png", "svg", "plotly"]


@dataclass(frozen=True)
class ColumnOrigin:
    """An origin says what feeds one column of a saved table."""

    name: str
    # Each source is the key of a dataset input and one of its columns.
    sources: tuple[tuple[str, str], ...]
    # An origin is incomplete if it may have more sources that can't be known.
    complete: bool
    # The column belongs to this one of several outputs.
    output: str = ""


@dataclass(frozen=True)
class Outcome:
    failure: Failure | None = None
    returned: Returned = "nothing"
    # The text briefly describes a returned object.
    text: str = ""
    # A truncated table has rows beyond the preview.
    truncated: bool = False
    plots: tuple[Plot, ...] = ()
    # The origins are None if they are unknown.
    origins: tuple[ColumnOrigin, ...] | None = None
    # The engine ran the target's query. A target that returned no Spark table has none.
    engine: Engine | None = None
    # This sentence names the first thing that kept the query on Spark.
    kept_on_spark: str = ""
    # With this, a later job of the same plan and input types needs no Spark. Only the accelerator reads the text.
    translation: str | None = None
    # The digest of the target's query lets a later job continue this result. It is empty if none can.
    query_digest: str = ""
    # An incremental job continued what its datasets had. Otherwise a sentence says why it computed all rows.
    incremental: bool = False
    why_in_full: str = ""
    # A sync or an export says here what it did. That is also the note of its version.
    summary: str = ""
    # Only a test's job has findings. It fails if its rows differ.
    findings: Findings | None = None
