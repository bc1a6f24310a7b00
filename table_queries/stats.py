"""Statistics say what one column holds, over all rows that pass the filters. Counts are exact."""

import math
from collections.abc import Sequence

import pyarrow as pa
from pydantic import BaseModel

from runtime.values.parquet import BATCH_ROWS
from runtime.values.text import cut
from runtime.values.types import is_moment, is_number
from table_queries.bins import find_bins
from table_queries.figures import Counted, deviation_of, figure, mean_of
from table_queries.filters import RowFilter, digest_of
from table_queries.paging import CELL_LENGTH, texts_of
from table_queries.query import Connection, fetch, querying
from table_queries.source import Source

TOP_VALUES = 10
HISTOGRAM_BINS = 30


class ValueCount(BaseModel):
    value: str
    count: int
    # If the value is cut, a filter finds its rows by this digest.
    digest: str | None = None


class ColumnHistogram(BaseModel):
    # A bin holds the values from its edge up to, but without, the next.
    edges: list[str]
    counts: list[int]


class ColumnStats(BaseModel):
    rows: int
    nulls: int
    distinct: int
    min: str | None
    max: str | None
    top: list[ValueCount]
    # This counts NaN and the infinities, which the mean, the deviation and the histogram leave out.
    not_finite: int = 0
    mean: float | None = None
    deviation: float | None = None
    # These texts are for display. A mean of long numbers has more digits here than a double holds.
    mean_text: str | None = None
    deviation_text: str | None = None
    histogram: ColumnHistogram | None = None


def column_stats(source: Source, column: int, filters: Sequence[RowFilter] = ()) -> ColumnStats:
    kind = source.type_of(column)
    with querying(source, {"v": column}, filters) as connection:
        connection.execute("CREATE TABLE counts AS SELECT v, count(*) AS n, min(place) AS place FROM feed GROUP BY v")
        stats = _count(connection, source, column)
        if is_number(kind):
            _add_moments(connection, stats, kind)
        if (is_number(kind) or is_moment(kind)) and (
            bins := find_bins(connection, "counts", "v", kind, HISTOGRAM_BINS)
        ):
            sql = f"SELECT {bins.number_of('v')}, sum(n) FROM counts WHERE isfinite(v) GROUP BY 1"
            counts = dict(connection.execute(sql).fetchall())
            stats.histogram = ColumnHistogram(edges=bins.edges(), counts=[counts.get(n, 0) for n in range(bins.count)])
    return stats


def finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _count(connection: Connection, source: Source, column: int) -> ColumnStats:
    [(rows, nulls, distinct)] = connection.execute(
        "SELECT coalesce(sum(n), 0), coalesce(sum(n) FILTER (v IS NULL), 0), count(v) FROM counts"
    ).fetchall()
    ends = fetch(connection, "SELECT unnest([min(v), max(v)]) AS v FROM counts")["v"]
    top = fetch(connection, f"SELECT v, n FROM counts WHERE v IS NOT NULL ORDER BY n DESC, v LIMIT {TOP_VALUES}")
    shown = texts_of(connection, "counts", "v", pa.concat_arrays([ends, top["v"]]), source, column)
    least, most, *values = cut(shown, CELL_LENGTH).to_pylist()
    frequent = [
        ValueCount(value=value, count=n.as_py(), digest=digest_of(key) if len(value) > CELL_LENGTH else None)
        for value, key, n in zip(values, top["v"], top["n"], strict=True)
    ]
    return ColumnStats(rows=rows, nulls=nulls, distinct=distinct, min=least, max=most, top=frequent)


def _finite_counts(connection: Connection) -> Counted:
    batches = connection.sql("SELECT v, n FROM counts WHERE isfinite(v)").to_arrow_reader(BATCH_ROWS)
    return ((batch["v"], batch["n"]) for batch in batches)


def _add_moments(connection: Connection, stats: ColumnStats, kind: pa.DataType) -> None:
    [(stats.not_finite,)] = connection.execute(
        "SELECT coalesce(sum(n), 0) FROM counts WHERE NOT isfinite(v)"
    ).fetchall()
    if (mean := mean_of(_finite_counts(connection))) is None:
        return
    stats.mean, stats.mean_text = float(mean), figure(mean, kind)
    if (deviation := finite(deviation_of(_finite_counts(connection), mean))) is not None:
        stats.deviation, stats.deviation_text = deviation, figure(deviation, kind if kind == pa.float32() else None)
