"""A job reads the cache entries that the server lent it, and leaves new ones in staging for the server to keep."""

import json
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from runtime.cache import pickling
from runtime.cache.choice import Tokens, choose
from runtime.cache.pickling import TOO_LARGE, Unkeepable
from runtime.nodes import plots
from runtime.protocol import KEPT, Request, Step
from runtime.r.steps import RObject, RSteps
from runtime.tables import parquet
from runtime.tables.value import LocalTable, SparkTable, Table

TOKENS, VALUE, R_VALUE = "tokens.json", "value.pickle", "value.rds"
# The number is limited, since each file's name is looked for in every cached value.
MAX_OWN_FILES = 200

Kept = tuple[Any, Table | None]


class Entries:
    """`session_state` gives what a node can change in Spark for the steps after it."""

    def __init__(self, request: Request, spark: SparkSession, r: RSteps, session_state: Callable[[], object]) -> None:
        self._request, self._spark, self._r, self._session_state = request, spark, r, session_state
        self._steps = request.plan.steps
        self._from_outside = request.plan.computed_from(request.plan.outside)
        self._home = Path.home()
        self._tokens: dict[str, Tokens] = {}
        self._changed_session: Step | None = None
        # The flag is set when a Spark result comes from the cache, since its plan no longer leads to the datasets.
        self.hides_lineage = False

    def reuse(self) -> tuple[dict[Step, Kept], list[Step]]:
        """Returns the results that the job takes from the cache, and the steps that it must run."""
        lent = {key: Path(folder) for key, folder in self._request.lent.items()}
        entries: dict[str, Tokens] = {}
        for key, folder in lent.items():
            with suppress(OSError, ValueError):
                entries[key] = json.loads((folder / TOKENS).read_text())
        loaded: dict[Step, Kept] = {}
        while True:
            reused, run = choose(self._steps, entries)
            try:
                for step in reused:
                    if step not in loaded:
                        loaded[step] = self._load(step, lent[step.key])
                break
            except Exception:
                del entries[step.key]
        self._tokens = {step.key: entries[step.key] for step in reused}
        if reused:
            names = ", ".join(step.name for step in reused)
            print(f"[Reused from an earlier run: {names}. “Run with ancestors” computes them again.]", file=sys.stderr)
        return {step: loaded[step] for step in reused}, run

    @contextmanager
    def watching(self, step: Step) -> Iterator[None]:
        """Notes whether a step changes the session, since a job that skipped the step would miss the change."""
        before = self._request.cache_bytes and self._session_state()
        yield
        if self._request.cache_bytes and self._session_state() != before:
            self._changed_session = self._changed_session or step

    def keep(self, step: Step, value: Any, table: Table | None) -> Kept:
        """Caches a step's value before any child has it, and returns what the job goes on with."""
        plan, is_target = self._request.plan, step is self._steps[-1]
        if not self._request.cache_bytes or (is_target and (plan.save or plan.console)):
            return value, table
        sources = (self._tokens.get(argument.source, {}) for argument in step.arguments)
        self._tokens[step.key] = tokens = {key: token for each in sources for key, token in each.items()}
        is_lazy = isinstance(table, SparkTable) and not (is_target and plan.cache_spark)
        if is_lazy or step.language == "table":
            return value, table
        tokens[step.key] = secrets.token_hex(8)
        if value is None or step.key in self._from_outside or plots.figure_of(value) is not None:
            return value, table
        staging = Path(self._request.staging)
        unfinished, folder = staging / "unfinished-entry", staging / KEPT.format(self._steps.index(step))
        try:
            unfinished.mkdir()
            self._write(value, table, unfinished)
            (unfinished / TOKENS).write_text(json.dumps(tokens))
            if sum(file.stat().st_size for file in unfinished.iterdir()) > self._request.cache_bytes:
                raise Unkeepable(TOO_LARGE)
            unfinished.rename(folder)
        except Exception as error:
            shutil.rmtree(unfinished, ignore_errors=True)
            reason = error if isinstance(error, Unkeepable) else "it could not be stored"
            print(f"[{step.name} is not cached, so each run computes it again: {reason}.]", file=sys.stderr)
            return value, table
        if not isinstance(table, SparkTable):
            return value, table
        print(f"[{step.name} is cached, until it changes or runs again.]", file=sys.stderr)
        return self._load(step, folder)

    def _write(self, value: Any, table: Table | None, folder: Path) -> None:
        if self._changed_session:
            raise Unkeepable(f"{self._changed_session.name} changes Spark's settings or functions")
        limit, file = self._request.cache_bytes, folder / VALUE
        if isinstance(table, SparkTable):
            # The columns are numbered, since their names may repeat.
            for number, part in enumerate(table.store(folder, [*map(str, range(len(table.frame.columns)))])):
                part.rename(folder / f"part-{number:08}.parquet")
            shutil.rmtree(folder / "spark", ignore_errors=True)
            return pickling.dump(table.frame.columns, file, limit)
        if isinstance(value, RObject):
            if not self._r.keep(value.key, folder / R_VALUE):
                raise Unkeepable("it holds a pointer to something outside R")
            # The value is also stored as a table, so that a Python or SQL child needs no R.
            pickling.dump((value, table and table.arrow), file, limit)
            file = folder / R_VALUE
        else:
            pickling.dump((value, table.known if isinstance(table, LocalTable) else None), file, limit)
        pickling.refuse_paths(file, self._passing_names())

    def _load(self, step: Step, folder: Path) -> Kept:
        with plots.collecting(None):
            stored = pickling.load(folder / VALUE)
        if parts := sorted(map(str, folder.glob("part-*.parquet"))):
            self.hides_lineage = True
            frame = parquet.read_with_spark(self._spark, parts).toDF(*stored)
            return frame, SparkTable(frame)
        if step.language != "r":
            value, known = stored
            return value, None if known is None else LocalTable(self._spark, value, known)
        value, arrow = stored
        edges = (argument for child in self._steps if child.language == "r" for argument in child.arguments)
        if any(edge.source == step.key and (arrow is None or edge.type == "object") for edge in edges):
            self._r.restore(step.key, folder / R_VALUE)
        return value, None if arrow is None else LocalTable(self._spark, arrow, {})

    def _passing_names(self) -> list[str]:
        """Returns the names of the job's folder, of what lies in it, and of its inputs' folders."""
        names = [entry.name for entry in self._home.iterdir() if not entry.name.startswith(".")]
        if len(names) > MAX_OWN_FILES:
            raise Unkeepable(f"the job has over {MAX_OWN_FILES} files in its working folder")
        inputs = [Path(view.folder).name for view in self._request.datasets.values()]
        return [self._home.name, tempfile.gettempdir(), *names, *inputs]
