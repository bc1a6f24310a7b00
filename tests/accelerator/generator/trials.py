"""A trial gives a query to DuckDB, and then to Spark with the first rows on which DuckDB finished."""

import random
import re
import traceback
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field

import duckdb
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException

from runtime.accelerator.sql import STEPS_ASIDE
from runtime.accelerator.translation import KeptOnSpark, Source, Translation
from runtime.tables import parquet
from tests.accelerator.engines import MISTAKES, Engines, exact
from tests.accelerator.generator import operands, tables
from tests.accelerator.generator.queries import SETTINGS
from tests.accelerator.generator.relations import GRADE

SHOWN_ROWS = 5
REFUSED, DECLINED, STEPPED_ASIDE, SAME, DIFFERENT = "refused", "declined", "stepped aside", "same", "different"


@dataclass
class Verdict:
    source: str
    # A query is refused if Spark's analyser finds it invalid, and declined if it is not on the allow-list.
    outcome: str = DIFFERENT
    # This says why Spark would have run the query on its first rows, or else what differs.
    reason: str = ""
    # DuckDB finished on tables of this grade, at this attempt.
    grade: str = ""
    attempts: int = 0
    rows: int = 0
    entries: list[str] = field(default_factory=list)


class Difference(Exception):
    pass


class Trials(ExitStack):
    def __init__(self, spark, folder, seed):
        super().__init__()
        self._engines, self._folder, self._seed = Engines(spark.newSession(), folder), folder, seed
        self._settings, self._views = {}, set()
        for number in range(len(tables.LAYOUTS)):
            for grade in tables.GRADES:
                self._engines.store(tables.name_of(number, grade), *tables.files_of(seed, number, grade))
        self._tables = [Source(name, name, []) for name in self._engines.inputs]
        self._connect()

    def _connect(self):
        """Opening DuckDB takes longer than most queries, so one that a job might have opened serves them all."""
        self.close()
        self._duckdb = self.enter_context(self._engines.database.prepared(Translation(self._tables, [], "", [], [])))

    def verdict(self, query):
        verdict = Verdict(query.source)
        self._configure(SETTINGS[query.settings] | {"spark.sql.ansi.enabled": str(query.ansi).lower()})
        try:
            (self._try_forms if query.forms else self._try)(query, verdict)
        except Exception as error:
            what = str(error) if isinstance(error, Difference) else traceback.format_exc(-3)[-1500:]
            mode = f"ANSI {'on' if query.ansi else 'off'}, settings “{query.settings}”"
            text = str(query).replace(GRADE, verdict.grade or query.grades[0])
            verdict.outcome = DIFFERENT
            verdict.reason = f"Query {query.number} of seed {self._seed} ({mode}):\n{text}\n{what}"
            # An internal error leaves DuckDB unusable.
            if isinstance(error, duckdb.Error):
                self._connect()
        return verdict

    def _configure(self, settings):
        for name in self._settings.keys() - settings.keys():
            self._engines.spark.conf.unset(name)
        for name, value in settings.items() - self._settings.items():
            self._engines.spark.conf.set(name, value)
        self._settings = settings

    def _try_forms(self, query, verdict):
        sql, own = operands.deal(self._engines, query.forms, random.Random(f"{self._seed} {query.number}"))
        translation = self._engines.translate(frame := self._engines.frame(sql))
        ours, theirs = self._engines.database.fetch(translation), _on_spark(frame)
        _require_same_types(ours, theirs)
        wrong = [
            f"{form} of {row}: DuckDB gives {mine!r}, and Spark {spark!r}"
            for at, form in enumerate(query.forms)
            for row, (mine,), (spark,) in zip(
                exact(own[at]), *(exact(t.select([at])) for t in (ours, theirs)), strict=False
            )
            if mine != spark
        ]
        if wrong:
            raise Difference("\n".join(list(dict.fromkeys(wrong))[: SHOWN_ROWS * 4]))
        verdict.outcome, verdict.grade, verdict.attempts = SAME, "chosen", 1
        verdict.rows, verdict.entries = ours.num_rows, translation.entries

    def _try(self, query, verdict):
        try:
            translation = self._engines.translate(frame := self._frame(query, query.grades[0]))
        except AnalysisException as error:
            verdict.outcome, verdict.reason = REFUSED, error.getCondition() or ""
            return
        except KeptOnSpark as reason:
            verdict.outcome, verdict.reason = DECLINED, str(reason)
            return
        for verdict.attempts, verdict.grade in enumerate(query.grades, 1):
            try:
                ours = self._on_duckdb(translation, verdict.grade)
                break
            except MISTAKES:
                raise
            except (duckdb.Error, OSError) as error:
                verdict.reason = verdict.reason or _reason(error)
        else:
            verdict.outcome = STEPPED_ASIDE
            return
        # A translation holds for any rows, so it is the first that is compared.
        theirs = _on_spark(frame if verdict.attempts == 1 else self._frame(query, verdict.grade))
        _require_same(ours, theirs, query.is_ordered)
        if query.is_saved:
            self._read_back(self._engines.translate(self._frame(query, verdict.grade)), theirs, query)
        verdict.outcome, verdict.rows, verdict.entries = SAME, ours.num_rows, translation.entries

    def _frame(self, query, grade):
        for name in {f"{table}_{grade}" for table in re.findall(rf"(t\d+)_{GRADE}", str(query))} - self._views:
            parquet.read_with_spark(self._engines.spark, self._engines.inputs[name]).createOrReplaceTempView(name)
            self._views.add(name)
        return query.frame(self._engines.spark, grade)

    def _on_duckdb(self, translation, grade):
        self._duckdb.begin()
        try:
            for source in translation.sources:
                self._duckdb.execute(f"CREATE VIEW {source.view} AS FROM {source.table.split('_')[0]}_{grade}")
            for stage in translation.stages:
                self._duckdb.execute(stage).fetchall()
            return self._duckdb.sql(translation.query).to_arrow_table()
        finally:
            self._duckdb.rollback()

    def _read_back(self, translation, theirs, query):
        self._engines.database.write(translation, file := self._folder / f"saved-{query.number}.parquet")
        by_spark = parquet.read_with_spark(self._engines.spark, [str(file)])
        for saved in (parquet.read_with_arrow([str(file)]), _on_spark(by_spark)):
            _require_same(saved, theirs, query.is_ordered)
        file.unlink()


def _on_spark(frame):
    try:
        return frame.toArrow()
    except (PySparkException, Py4JJavaError) as error:
        raise Difference(f"DuckDB finished, and Spark failed: {str(error)[:600]}") from None


def _require_same_types(ours, theirs):
    if ours.schema.types != theirs.schema.types:
        raise Difference(f"DuckDB gives the types {ours.schema.types}, and Spark {theirs.schema.types}.")


def _require_same(ours, theirs, is_ordered):
    _require_same_types(ours, theirs)
    mine, spark = exact(ours), exact(theirs)
    if Counter(mine) != Counter(spark):
        only = [list((Counter(a) - Counter(b)).elements())[:SHOWN_ROWS] for a, b in ((mine, spark), (spark, mine))]
        raise Difference(f"Only DuckDB gives {only[0]}\nOnly Spark gives  {only[1]}")
    if is_ordered and mine != spark:
        raise Difference(f"The order differs.\nDuckDB: {mine[: SHOWN_ROWS * 4]}\nSpark:  {spark[: SHOWN_ROWS * 4]}")


def _reason(error):
    _, is_own, value = str(error).partition("\n")[0].partition(STEPS_ASIDE)
    return f"DuckDB met {value}." if is_own else f"DuckDB raised {type(error).__name__}."
