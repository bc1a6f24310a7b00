"""The points of a no-code chart are computed over all rows. A chart says what it leaves out."""

import zlib
from typing import Literal

import pyarrow as pa
from pydantic import BaseModel, Field

from common.errors import Refused
from runtime.values.rules import scale_of
from runtime.values.text import cut
from runtime.values.types import MAX_DECIMAL_DIGITS, is_exact, is_moment, is_number
from table_queries.bins import Bins, find_bins
from table_queries.paging import CELL_LENGTH, texts_of
from table_queries.query import Connection, fetch, querying
from table_queries.source import Source
from table_queries.stats import finite

MAX_SERIES = 10
MAX_BARS = 50
MAX_STEPS = 2_000
MAX_POINTS = 5_000
HISTOGRAM_BINS = 60


class ChartSpec(BaseModel):
    """Columns go by name, so that a chart outlives a change in their order."""

    kind: Literal["bar", "line", "scatter", "histogram"] = "bar"
    x: str | None = Field(None, max_length=1000)
    y: str | None = Field(None, max_length=1000)
    aggregate: Literal["count", "sum", "mean", "min", "max"] = "count"
    series: str | None = Field(None, max_length=1000)


class ChartSeries(BaseModel):
    name: str | None
    x: list[str | None]
    y: list[float | None]


class ChartData(BaseModel):
    x_axis: Literal["number", "date", "category"]
    # These values give the order of a category axis, or the edges of a histogram's bins.
    x_values: list[str | None]
    y_title: str
    series: list[ChartSeries]
    notes: list[str]


def chart_data(source: Source, spec: ChartSpec) -> ChartData:
    columns = _columns(source, spec)
    kind = source.type_of(columns["x"])
    measured = "y" in columns
    y_title = "rows" if not measured else str(spec.y) if spec.kind == "scatter" else f"{spec.aggregate} of {spec.y}"
    continuous = spec.kind != "bar" and (is_number(kind) or is_moment(kind))
    axis: Literal["number", "date", "category"] = "date" if is_moment(kind) else "number"
    chart = ChartData(x_axis=axis if continuous else "category", x_values=[], y_title=y_title, series=[], notes=[])

    def labels(name: str, keys: pa.Array) -> list[str | None]:
        return _labels(texts_of(connection, "t", name, keys, source, columns[name]))

    with querying(source, columns) as connection:
        _load(connection, chart, spec, columns, source.row_count)
        aggregate = _aggregate(connection, spec, source.type_of(columns["y"])) if measured else "count(*)"
        bins = None
        if spec.kind == "histogram" or (spec.kind == "line" and continuous and _distinct(connection, "x") > MAX_STEPS):
            count = HISTOGRAM_BINS if spec.kind == "histogram" else MAX_STEPS
            bins = find_bins(connection, "t", "x", kind, count, plotted=True)
        if spec.kind == "scatter":
            points = _sample(connection, chart)
        elif bins:
            points = _by_interval(connection, chart, spec, bins, aggregate)
        else:
            points, shown = _by_value(connection, chart, spec, aggregate, not (is_number(kind) or is_moment(kind)))
            chart.x_values = labels("x", shown)
        names = labels("s", points["s"]) if "s" in columns else [None] * len(points)
        xs = points["start"].to_pylist() if bins else labels("x", points["x"])

    if chart.x_axis == "number" and len({float(str(x)) for x in xs}) < len(set(xs)):
        chart.notes.append(f"Some values of {spec.x} differ only past the 15th digit, and are drawn in one place.")
    by_name: dict[str | None, ChartSeries] = {}
    for name, x, y in zip(names, xs, points["y"].to_pylist(), strict=True):
        series = by_name.get(name) or by_name.setdefault(name, ChartSeries(name=name, x=[], y=[]))
        series.x.append(x)
        series.y.append(finite(y))
    chart.series = list(by_name.values())
    return chart


def _columns(source: Source, spec: ChartSpec) -> dict[str, int]:
    if spec.x is None:
        raise Refused("Choose a column for X.")
    columns = {"x": source.index_of(spec.x)}
    kind = source.type_of(columns["x"])
    if spec.kind == "histogram" and not (is_number(kind) or is_moment(kind)):
        raise Refused(f"A histogram needs numbers or dates, which {spec.x} does not hold. A bar chart can count it.")
    if spec.kind == "scatter" or (spec.kind != "histogram" and spec.aggregate != "count"):
        if spec.y is None:
            raise Refused("Choose a column for Y.")
        columns["y"] = source.index_of(spec.y)
        if not is_number(source.type_of(columns["y"])):
            raise Refused(f"Y needs numbers, which {spec.y} does not hold.")
    if spec.series is not None:
        columns["s"] = source.index_of(spec.series)
    return columns


def _load(connection: Connection, chart: ChartData, spec: ChartSpec, columns: dict[str, int], total: int) -> None:
    """Fills the table t with the rows that can be drawn."""
    needed = {"x": spec.x} if chart.x_axis != "category" else {}
    needed |= {"y": spec.y} if "y" in columns else {}
    y, series = "y" if "y" in columns else "0", "s" if "s" in columns else "NULL::VARCHAR"
    drawable = " AND ".join(f"isfinite({name})" for name in needed) or "true"
    connection.execute(f"CREATE TABLE t AS SELECT place, x, {y} AS y, {series} AS s FROM feed WHERE {drawable}")
    if left_out := total - _count(connection):
        names = " or ".join(dict.fromkeys(map(str, needed.values())))
        chart.notes.append(f"Leaves out {left_out:,} of {total:,} rows, where {names} is null or not finite.")
    if "s" in columns and (count := _distinct(connection, "s")) > MAX_SERIES:
        largest = f"SELECT s FROM t GROUP BY s ORDER BY count(*) DESC, s LIMIT {MAX_SERIES}"
        connection.execute(
            f"CREATE OR REPLACE TABLE t AS FROM t SEMI JOIN ({largest}) kept ON t.s IS NOT DISTINCT FROM kept.s"
        )
        chart.notes.append(f"Shows only the {MAX_SERIES} most frequent of {count:,} values of {spec.series}.")


def _aggregate(connection: Connection, spec: ChartSpec, kind: pa.DataType) -> str:
    """Whole numbers and decimals are added exactly, unless DuckDB's 38 digits might not hold their sum."""
    if spec.aggregate in ("min", "max"):
        return f"{spec.aggregate}(y)::DOUBLE"
    [(bound,)] = connection.execute("SELECT coalesce(sum(abs(y::DOUBLE)), 0) FROM t").fetchall()
    fits = is_exact(kind) and bound < 10 ** (MAX_DECIMAL_DIGITS - 1 - scale_of(kind))
    total = "sum(y)::DOUBLE" if fits else "fsum(y::DOUBLE)"
    return f"{total} / count(*)" if spec.aggregate == "mean" else total


def _sample(connection: Connection, chart: ChartData) -> pa.RecordBatch:
    if (count := _count(connection)) > MAX_POINTS:
        chart.notes.append(f"Shows a random sample of {MAX_POINTS:,} of {count:,} rows.")
    sample = f"FROM t ORDER BY hash(place) LIMIT {MAX_POINTS}"
    return fetch(connection, f"SELECT s, x, y::DOUBLE AS y FROM ({sample}) ORDER BY s, x, y")


def _by_interval(
    connection: Connection, chart: ChartData, spec: ChartSpec, bins: Bins, aggregate: str
) -> pa.RecordBatch:
    sql = f"SELECT s, {bins.number_of('x')} AS bin, {aggregate} AS y FROM t GROUP BY s, bin ORDER BY s, bin"
    points = fetch(connection, sql)
    edges = bins.edges()
    if spec.kind == "histogram":
        chart.x_values = list(edges)
    else:
        chart.notes.append(f"Each point stands for one of {bins.count:,} equal intervals of {spec.x}.")
    starts = [edges[number] for number in points["bin"].to_pylist()]
    return points.append_column("start", pa.array(starts, pa.string()))


def _by_value(
    connection: Connection, chart: ChartData, spec: ChartSpec, aggregate: str, by_size: bool
) -> tuple[pa.RecordBatch, pa.Array]:
    """Returns the chart's points, and the values of X in the order of the axis."""
    ranked = by_size and spec.kind == "bar"
    limit = MAX_BARS if ranked else MAX_STEPS
    top = f"SELECT x, {aggregate} AS size FROM t GROUP BY x ORDER BY size DESC, x LIMIT {limit}"
    connection.execute(f"CREATE TABLE shown AS {top}")
    if (count := _distinct(connection, "x")) > limit:
        chart.notes.append(f"Shows only the top {limit:,} of {count:,} values of {spec.x}, by {chart.y_title}.")
    shown = fetch(connection, f"SELECT x FROM shown ORDER BY {'size DESC, x' if ranked else 'x'}")["x"]
    points = fetch(
        connection,
        f"""SELECT s, x, {aggregate} AS y FROM t SEMI JOIN shown ON t.x IS NOT DISTINCT FROM shown.x
            GROUP BY s, x ORDER BY s, x""",
    )
    return points, shown


def _count(connection: Connection) -> int:
    return connection.execute("SELECT count(*) FROM t").fetchall()[0][0]


def _distinct(connection: Connection, column: str) -> int:
    return connection.execute(f"SELECT count(*) FROM (SELECT DISTINCT {column} FROM t)").fetchall()[0][0]


def _labels(whole: pa.Array) -> list[str | None]:
    """A long value is cut, and ends in a checksum so that it is not merged with another."""
    pairs = list(zip(whole.to_pylist(), cut(whole, CELL_LENGTH).to_pylist(), strict=True))
    return [short if text == short else f"{short} #{zlib.crc32(text.encode()):08x}" for text, short in pairs]
