import math
import statistics
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from common.errors import Refused
from table_queries import ChartSpec, PageQuery, RowFilter, as_source, chart_data, column_stats, page
from table_queries.paging import WINDOW_ROWS
from tests.datasets.samples import COLUMNS, TABLE, TEXTS
from tests.support.names import FOUND_BY

NUMBERS = [
    st.integers(-(2**63), 2**63 - 1),
    st.integers(2**63 - 99, 2**63 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    st.decimals("1e30", "1000000000000000000000000000000.5", places=7),
]


def rows(source, **query):
    return page(source, PageQuery(**query)).rows


def memory(**columns):
    return as_source(pa.table(columns))


def chart(source, **spec):
    return chart_data(source, ChartSpec(**spec))


@pytest.fixture(params=["memory", "files"])
def awkward(request, parquet):
    if request.param == "memory":
        return as_source(TABLE)
    return as_source([parquet(TABLE[:1]), parquet(TABLE[:0]), parquet(TABLE[1:], row_group_size=2)])


def test_cells_are_exact_text(awkward):
    assert awkward.columns == COLUMNS
    assert rows(awkward) == TEXTS
    for column in range(len(COLUMNS)):
        assert rows(awkward, offset=1, limit=2, column_offset=column, column_limit=1) == [
            [row[column]] for row in TEXTS[1:3]
        ]


@pytest.mark.parametrize("column", range(len(COLUMNS)))
def test_every_type_sorts_filters_and_has_statistics(awkward, column):
    for descending in (False, True):
        ordered = rows(awkward, sort=[{"column": column, "descending": descending}])
        assert sorted(ordered[:3]) == sorted(TEXTS[:3])
        assert ordered[3] == TEXTS[3]
    for row in TEXTS[:3]:
        found = rows(awkward, filters=[{"column": column, "op": "eq", "value": row[column]}])
        assert found == [other for other in TEXTS if other[column] == row[column]]
    stats = column_stats(awkward, column)
    assert (stats.rows, stats.nulls, stats.distinct) == (4, 1, len({row[column] for row in TEXTS[:3]}))
    assert not stats.histogram or sum(stats.histogram.counts) == 3 - stats.not_finite
    name = COLUMNS[column]["name"]
    assert sum(sum(series.y) for series in chart(awkward, x=name, series=name).series) == 4


def test_repeated_names_go_by_position():
    source = as_source(pa.table([[1, 2], ["b", "a"], [None, None]], names=["x", "x", ""]))
    assert rows(source, sort=[{"column": 1}]) == [["2", "a", None], ["1", "b", None]]
    assert column_stats(source, 2).nulls == 2
    with pytest.raises(Refused, match="several columns named x"):
        chart(source, x="x")


def test_sorted_pages_follow_a_stable_sort_across_windows(parquet):
    count = 2 * WINDOW_ROWS + 30_000
    keys = np.random.default_rng(1).integers(0, 5, count)
    table = pa.table({"key": keys, "n": np.arange(count)})
    source = as_source([parquet(table[:70_001], row_group_size=9_000), parquet(table[70_001:])])
    filters = [{"column": 0, "op": "ne", "value": "2"}]
    kept = np.flatnonzero(keys != 2)
    views = [([], kept), ([{"column": 0, "descending": True}], kept[np.argsort(-keys[kept], kind="stable")])]
    for sort, expected in views:
        for offset in (0, 950, WINDOW_ROWS - 40, WINDOW_ROWS, len(kept) - 30, count):
            found = page(source, PageQuery(offset=offset, sort=sort, filters=filters))
            assert found.total == len(kept)
            assert [int(n) for _, n in found.rows] == list(expected[offset : offset + 100])


@pytest.mark.parametrize(
    ("values", "op", "value", "expected"),
    [
        ([2, 3, None], "gt", "2.5", ["3"]),
        ([2**53, 2**53 + 1], "eq", str(2**53 + 1), [str(2**53 + 1)]),
        (pa.array([1], pa.int8()), "lt", "1000", ["1"]),
        ([1.0, math.nan, None], "gt", "5", ["NaN"]),
        (["A%b", "ab", None], "contains", "a%", ["A%b"]),
        ([timedelta(days=10), timedelta(days=2)], "gt", "259200", ["10 00:00:00"]),
        ([time(9), time(11)], "gt", "9:30", ["11:00:00"]),
        ([1, 2], "eq", "+2.0", ["2"]),
        ([1, 2], "lt", "1e99", ["1", "2"]),
        (pa.array([0.1, math.inf], pa.float32()), "eq", "0.1", ["0.1"]),
        (pa.array([0.1, math.inf], pa.float32()), "gt", "1e39", ["Infinity"]),
        ([[9], [10]], "gt", "[9]", ["[10]"]),
        (pa.array([[(1, 2), (3, 4)]], pa.map_(pa.int8(), pa.int8())), "eq", '{"3": 4, "1": 2}', ['{"1": 2, "3": 4}']),
        (pa.array([0, 20_000_000], pa.date32()), "gt", "9999-12-31", ["56728-02-22"]),
        (pa.array([0, -(2**63)], pa.timestamp("us")), "lt", "0001-01-01", ["-290308-12-21 19:59:05.224192"]),
        (["", None], "is_null", "", [None]),
        ([datetime(2024, 1, 1, 5), datetime(2023, 1, 1)], "ge", "2024-01-01", ["2024-01-01 05:00:00"]),
    ],
)
def test_filters(values, op, value, expected):
    assert [row[0] for row in rows(memory(v=values), filters=[{"column": 0, "op": op, "value": value}])] == expected


@pytest.mark.parametrize("zone", ["UTC", None])
def test_a_date_stands_for_its_whole_day(zone):
    midnight, tick = datetime(2024, 1, 15), timedelta(microseconds=1)
    times = [midnight - tick, midnight, midnight + timedelta(1) - tick, midnight + timedelta(1)]
    source = memory(n=list("abcd"), at=pa.array(times, pa.timestamp("us", zone)))
    for op, expected in {"eq": "bc", "ne": "ad", "lt": "a", "le": "abc", "gt": "d", "ge": "bcd"}.items():
        assert [n for n, _ in rows(source, filters=[{"column": 1, "op": op, "value": "2024-01-15"}])] == list(expected)
    assert [n for n, _ in rows(source, filters=[{"column": 1, "op": "eq", "value": "2024-01-15 00:00"}])] == ["b"]


def test_contains_ignores_case_in_any_script():
    source = memory(name=[name for names in FOUND_BY.values() for name in names] + ["ü" * 10_000])
    for text, names in {**FOUND_BY, "Ü" * 10_000: ["ü" * 10_000]}.items():
        assert rows(source, filters=[{"column": 0, "op": "contains", "value": text}], full=True) == [[n] for n in names]


@pytest.mark.parametrize("long", ["x" * 400, "é" * 50_000, ["x" * 400]], ids=["long", "very long", "array"])
def test_a_long_frequent_value_finds_its_rows(long):
    alike = [long[0][:-1] + "y"] if isinstance(long, list) else long[:-1] + "è"
    source = memory(n=[1, 2, 3, 4], v=[long, alike, long, None])
    top = column_stats(source, 1).top[0]
    found = rows(source, filters=[{"column": 1, "op": "eq", "value": top.value, "digest": top.digest}])
    assert (top.count, [n for n, _ in found]) == (2, ["1", "3"])


@pytest.mark.parametrize(
    ("values", "mean", "deviation"),
    [
        ([14_981_134.96], "14,981,134.96", None),
        ([2**62, 2**62 + 1], "4,611,686,018,427,387,904.5", "0.707107"),
        ([Decimal("9" * 36 + ".01"), Decimal("9" * 36 + ".03")], "999," * 11 + "999.02", "0.0141421"),
        ([1e16, 1.0, -1e16], "0.333333", "1e+16"),
        ([1.5e308, 1.5e308], "1.5e+308", "0"),
        ([1e-200, 3e-200], "2e-200", "1.41421e-200"),
        (pa.array([1234.56] * 3, pa.float32()), "1,234.56", "0"),
    ],
)
def test_statistics_have_no_false_digit(values, mean, deviation):
    stats = column_stats(memory(v=values), 0)
    assert (stats.mean_text, stats.deviation_text) == (mean, deviation)


@settings(max_examples=40)
@example([0, 10**18 - 1], False)
@example([0.0, 0.29999999999, 2.9], False)
@example([Decimal("0." + "9" * 37), Decimal(0)], True)
@given(st.one_of(st.lists(each, min_size=1, max_size=8) for each in NUMBERS), st.booleans())
def test_any_numbers_are_counted_between_their_own_edges(values, plotted):
    source = memory(v=values)
    if plotted:
        drawn = chart(source, kind="histogram", x="v")
        edges, counts = drawn.x_values, dict(zip(drawn.series[0].x, drawn.series[0].y, strict=True))
    else:
        histogram = column_stats(source, 0).histogram
        edges, counts = histogram.edges, dict(zip(histogram.edges, histogram.counts, strict=False))
    for low, high in pairwise(edges):
        assert counts.get(low, 0) == sum(Decimal(low) <= Decimal(str(value)) < Decimal(high) for value in values)


def test_a_chart_adds_longs_exactly_and_says_when_it_cannot_draw_them_apart():
    source = memory(x=[2**62, 2**62, 2**62 + 1], y=[2**62 + 1, -(2**62), 5], wide=[Decimal("9" * 38)] * 3)
    line = chart(source, kind="line", x="x", y="y", aggregate="sum")
    assert line.series[0].y == [1, 5]
    assert line.notes == ["Some values of x differ only past the 15th digit, and are drawn in one place."]
    assert chart(source, x="x", y="wide", aggregate="sum").series[0].y == pytest.approx([2e38, 1e38])


def test_bad_queries_name_the_cause():
    source = memory(n=[1], s=["a"])
    with pytest.raises(Refused, match="n is of type bigint, and 'one' is not"):
        rows(source, sort=[{"column": 0}], filters=[{"column": 0, "op": "eq", "value": "one"}])
    with pytest.raises(Refused, match="no column -1"):
        rows(source, sort=[{"column": -1}])
    with pytest.raises(Refused, match="Y needs numbers"):
        chart(source, x="n", y="s", aggregate="sum")
    with pytest.raises(Refused, match="no column named gone"):
        chart(source, x="gone")


def test_a_long_value_is_cut_and_can_be_had_whole():
    source = memory(text=["é" * 300, "é" * 5000])
    found = page(source, PageQuery())
    assert (found.rows, found.cut) == ([["é" * 300], ["é" * 300 + "…"]], [(1, 0)])
    assert rows(source, offset=1, full=True) == [["é" * 5000]]


def test_a_table_without_rows(parquet):
    source = as_source([parquet(TABLE[:0])])
    assert rows(source, sort=[{"column": 0}]) == []
    assert column_stats(source, 0).rows == 0
    for kind in ("bar", "line", "scatter", "histogram"):
        assert chart(source, kind=kind, x="id", y="ID").series == []


def test_statistics_of_the_filtered_rows():
    finite = [0.0, 0.3, 0.3, 0.7, 2.9]
    source = memory(v=[*finite, math.inf, None, 50.0], keep=[True] * 7 + [False])
    stats = column_stats(source, 0, [RowFilter(column=1, op="eq", value="true")])
    assert (stats.rows, stats.nulls, stats.not_finite, stats.min, stats.max) == (7, 1, 1, "0.0", "Infinity")
    assert (stats.mean, stats.deviation) == pytest.approx((statistics.mean(finite), statistics.stdev(finite)))
    assert (stats.top[0].value, stats.top[0].count) == ("0.3", 2)
    filled = {edge: count for edge, count in zip(stats.histogram.edges, stats.histogram.counts, strict=False) if count}
    assert filled == {"0": 1, "0.3": 2, "0.7": 1, "2.9": 1}


@pytest.mark.parametrize("values", [[5, 5], [-1.7e308, 1.7e308], [0.0, 5e-324], [2**62, 2**62 + 1]])
def test_histograms_of_extreme_ranges_hold_every_value(values):
    assert sum(column_stats(memory(v=values), 0).histogram.counts) == 2


def test_bars_aggregate_by_value_and_series():
    source = memory(x=["a", "b", "b", None, "a"], y=[1, 10, 20, 5, None], s=["p", "p", "q", "q", "q"])
    data = chart(source, x="x", y="y", aggregate="sum", series="s")
    assert data.x_values == ["b", None, "a"]
    assert [(s.name, s.x, s.y) for s in data.series] == [("p", ["a", "b"], [1, 10]), ("q", ["b", None], [20, 5])]
    assert data.notes == ["Leaves out 1 of 5 rows, where y is null or not finite."]


def test_a_chart_says_what_it_leaves_out():
    n = np.arange(6000)
    source = memory(n=n, label=(n % 60).astype(str), day=[date(2000, 1, 1) + timedelta(int(i)) for i in n])
    bars = chart(source, x="label", y="n", aggregate="max")
    assert bars.x_values == [str(label) for label in range(59, 9, -1)]
    assert bars.notes == ["Shows only the top 50 of 60 values of label, by max of n."]
    dots = chart(source, kind="scatter", x="n", y="n")
    assert (len(dots.series[0].x), dots.notes) == (5000, ["Shows a random sample of 5,000 of 6,000 rows."])
    line = chart(source, kind="line", x="day", y="n", aggregate="sum")
    assert (sum(line.series[0].y), line.x_axis) == (n.sum(), "date")
    assert "equal intervals of day" in line.notes[0]
    split = chart(source, kind="histogram", x="n", series="label")
    assert [sum(series.y) for series in split.series] == [100] * 10
    assert split.notes == ["Shows only the 10 most frequent of 60 values of label."]
