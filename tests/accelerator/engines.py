"""Runs one query on both engines, in this process, and compares what they give."""

import itertools
from pathlib import Path

import duckdb
import pyarrow as pa

from runtime.accelerator.database import Database
from runtime.accelerator.translating import translate
from runtime.accelerator.translation import KeptOnSpark
from runtime.protocol import AcceleratorLimits
from runtime.tables import parquet
from runtime.tables.value import SparkTable

# DuckDB raises these for a mistake in the SQL, and never for a value.
MISTAKES = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException, duckdb.InternalException)


def exact(table):
    """Rows that are equal only if every bit is, but for the kinds of NaN. Python's own dates end at the year 9999."""

    def values(column):
        kind = column.type
        if pa.types.is_floating(kind):
            return [v if v is None else repr(v) for v in column.to_pylist()]
        if pa.types.is_temporal(kind):
            return column.cast(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
        return column.to_pylist()

    return list(zip(*map(values, table.columns), strict=True))


class Engines:
    def __init__(self, spark, folder):
        self.spark, self._folder = spark, Path(folder)
        self._numbers = itertools.count()
        self.inputs = {}
        self.database = Database(self.inputs, AcceleratorLimits())

    def ansi(self, on):
        self.spark.conf.set("spark.sql.ansi.enabled", str(on).lower())

    def store(self, name, *parts):
        """Gives DuckDB these rows under the name, one file for each part. A translation holds for any rows."""
        (folder := self._folder / str(next(self._numbers))).mkdir()
        self.inputs[name] = [str(folder / f"part-{at:05}.parquet") for at in range(len(parts))]
        for part, file in zip(parts, self.inputs[name], strict=True):
            parquet.write_with_arrow(part, Path(file))

    def table(self, name, *parts):
        """Gives both engines these rows under the name."""
        self.store(name, *parts)
        frame = parquet.read_with_spark(self.spark, self.inputs[name])
        frame.createOrReplaceTempView(name)
        return frame

    def frame(self, query):
        return self.spark.sql(query) if isinstance(query, str) else query

    def translate(self, query):
        return translate(self.frame(query), self.database.table_in)

    def on_duckdb(self, translation):
        """Returns None if DuckDB steps aside at a value."""
        try:
            return self.database.fetch(translation)
        except KeptOnSpark as reason:
            if isinstance(reason.__cause__, MISTAKES):
                raise reason.__cause__ from None
            return None

    def on_spark(self, query):
        return SparkTable(self.frame(query)).arrow

    def assert_same(self, query, ordered=True):
        """DuckDB must run the query, and give Spark's types and rows. Returns the translation."""
        frame = self.frame(query)
        translation = self.translate(frame)
        ours, theirs = self.database.fetch(translation), self.on_spark(frame)
        assert ours.schema == theirs.schema
        arrange = list if ordered else lambda rows: sorted(rows, key=repr)
        assert arrange(exact(ours)) == arrange(exact(theirs))
        return translation
