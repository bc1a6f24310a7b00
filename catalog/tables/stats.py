"""What one column holds, over all rows that pass the filters. Counts are exact."""

import math
from collections.abc import Sequence

from pydantic import BaseModel

from catalog.tables.bins import find_bins
from catalog.tables.filters import RowFilter
from catalog.tables.paging import CELL_LENGTH
from catalog.tables.query import Connection, fetch, querying
from catalog.tables.source import Source
from catalog.tables.text import cut, to_text
from catalog.tables.types import is_moment, is_number

TOP_VALUES = 10
HISTOGRAM_BINS = 30


class ValueCount(BaseModel):
    value: str
    count: int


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
    # NaN and the infinities, which the mean, the deviation and the histogram leave out.
    not_finite: int = 0
    mean: float | None = None
    deviation: float | None = None
    histogram: ColumnHistogram | None = None


def column_stats(source: Source, column: int, filters: Sequence[RowFilter] = ()) -> ColumnStats:
    kind = source.type_of(column)
    with querying(source, {"v": column}, filters) as connection:
        connection.execute("CREATE TABLE counts AS SELECT v, count(*) AS n FROM feed GROUP BY v")
        stats = _count(connection)
        if is_number(kind):
            stats.not_finite, stats.mean, stats.deviation = _moments(connection)
        if (is_number(kind) or is_moment(kind)) and (
            bins := find_bins(connection, "counts", "v", kind, HISTOGRAM_BINS)
        ):
            sql = f"SELECT {bins.number_of('v')}, sum(n) FROM counts WHERE isfinite(v) GROUP BY 1"
            counts = dict(connection.execute(sql).fetchall())
            stats.histogram = ColumnHistogram(edges=bins.edges(), counts=[counts.get(n, 0) for n in bins.numbers])
    return stats


def finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _count(connection: Connection) -> ColumnStats:
    totals = fetch(
        connection,
        """SELECT coalesce(sum(n), 0)::BIGINT AS rows, coalesce(sum(n) FILTER (v IS NULL), 0)::BIGINT AS nulls,
           count(v) AS "distinct", min(v) AS min, max(v) AS max FROM counts""",
    )
    top = fetch(connection, f"SELECT v, n FROM counts WHERE v IS NOT NULL ORDER BY n DESC, v LIMIT {TOP_VALUES}")
    values = cut(to_text(top["v"]), CELL_LENGTH).to_pylist()
    return ColumnStats(
        **{name: totals[name][0].as_py() for name in ("rows", "nulls", "distinct")},
        **{name: cut(to_text(totals[name]), CELL_LENGTH)[0].as_py() for name in ("min", "max")},
        top=[ValueCount(value=value, count=n) for value, n in zip(values, top["n"].to_pylist(), strict=True)],
    )


def _moments(connection: Connection) -> tuple[int, float | None, float | None]:
    [(not_finite, mean, deviation)] = connection.execute(
        """WITH finite AS NOT MATERIALIZED (SELECT v::DOUBLE AS v, n FROM counts WHERE isfinite(v)),
           centre AS (SELECT fsum(v * n) / sum(n) AS mean FROM finite)
           SELECT (SELECT coalesce(sum(n), 0) FROM counts WHERE NOT isfinite(v)), any_value(mean),
           sqrt(sum((v - mean) * (v - mean) * n) / nullif(sum(n) - 1, 0)) FROM finite, centre"""
    ).fetchall()
    return not_finite, finite(mean), finite(deviation)
