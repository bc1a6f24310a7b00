"""Aggregates and windows give the bits that one partition of Spark's does."""

import random
import re
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from runtime.accelerator.translation import KeptOnSpark
from tests.accelerator.forms.aggregates import AGGREGATES, WINDOWS
from tests.accelerator.values import TYPES

ROWS = 1500
CLAUSES = {"partition": "PARTITION BY g", "order": "ORDER BY o DESC, id", "ties": "ORDER BY o"}
OF_GROUPS = [form for forms in AGGREGATES.values() for form in forms]
OF_FRAMES = [form for forms in WINDOWS.values() for form in forms]


def ordinary_values(name, draw):
    values = TYPES[name][2]
    match name:
        case "float" | "double":
            return [0.0, -0.0] * 9 + [draw.uniform(-99, 99) for _ in range(200)] + values[-3:]
        case "int" | "bigint" | "date":
            return [*range(-9, 9), 2**30]
        case "wide":
            return values[:-1]
    return values


def mixed_table():
    """One group is long, and many are short. The group's key has no null, which Spark's radix sort would move."""
    draw = random.Random(0)
    columns = {
        "id": range(ROWS),
        "g": [draw.choice([0, int(draw.triangular(1, 120, 1))]) for _ in range(ROWS)],
        "o": [draw.choice([None, 1, 2, 3]) for _ in range(ROWS)],
    }
    for name, (_, kind, _) in TYPES.items():
        values = ordinary_values(name, draw)
        columns[f"a_{name}"] = pa.array([draw.choice([None, *draw.choices(values, k=3)]) for _ in range(ROWS)], kind)
    return pa.table(columns)


MIXED = mixed_table()


def filled(forms):
    return re.sub(r"\{(\w+)\}", lambda hole: CLAUSES.get(hole[1], f"a_{hole[1]}"), ", ".join(forms))


@pytest.fixture
def mixed(engines):
    engines.table("t", MIXED)
    return engines


def test_aggregates_of_groups_and_of_no_rows(mixed):
    plain = filled(form for form in OF_GROUPS if "DISTINCT" not in form)
    mixed.assert_same(f"SELECT g, {plain} FROM t GROUP BY g", ordered=False)
    mixed.assert_same(f"SELECT {plain} FROM t WHERE id < 0")


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT g, {filled(form for form in OF_GROUPS if 'DISTINCT' in form)}, sum(a_double) FROM t GROUP BY g",
        "SELECT g, sum(DISTINCT a_int), avg(DISTINCT a_int), count(DISTINCT a_int), count(*) FROM t GROUP BY g",
        "SELECT count(DISTINCT a_double, a_float) FROM t",
        "SELECT g, listagg(DISTINCT a_string, '|') WITHIN GROUP (ORDER BY a_string DESC) FROM t GROUP BY g",
        "SELECT g, sum(100 DIV a_int) FILTER (WHERE a_int <> 0) FROM t GROUP BY g",
        "SELECT g, avg(id * 7777777777777 + 9999999999) FROM t GROUP BY g",
        "SELECT * FROM (SELECT g, o, a_float, a_string FROM t)"
        " PIVOT (max(a_float) AS high, count(a_string) AS n FOR o IN (1, 3, 9, NULL))",
        "SELECT o, a_boolean FROM t EXCEPT ALL SELECT o, a_boolean FROM t WHERE id > 20",
        "SELECT o, a_boolean FROM t INTERSECT ALL SELECT o, a_boolean FROM t WHERE id < 20",
    ],
)
def test_what_the_optimiser_rewrites(mixed, query):
    mixed.assert_same(query, ordered=False)


def test_dropping_duplicates_keeps_the_first_value_of_every_type(mixed):
    mixed.assert_same(mixed.spark.table("t").dropDuplicates(["g"]), ordered=False)


@pytest.mark.parametrize("keys", ["{order}", "{ties}", "{int} DESC", "{date} RANGE", "({partition})"])
def test_windows(mixed, keys):
    mixed.assert_same(f"SELECT id, {filled(form for form in OF_FRAMES if keys in form)} FROM t", ordered=False)


def test_a_range_of_values_with_nulls_and_ties(mixed):
    bounds = [
        "1 FOLLOWING AND UNBOUNDED FOLLOWING",
        "UNBOUNDED PRECEDING AND 2 PRECEDING",
        "5 PRECEDING AND 1 PRECEDING",
    ]
    calls = ["count(*)", "sum(a_double)", "last(a_float)", "nth_value(id, 2)", "max_by(a_float, o)"]
    over = "OVER (PARTITION BY nullif(g, 1) ORDER BY a_int DESC NULLS FIRST RANGE BETWEEN {})"
    forms = [f"{call} {over.format(each)}" for each in bounds for call in calls]
    mixed.assert_same(f"SELECT id, {filled(forms)} FROM t", ordered=False)


def test_doubles_are_added_in_the_order_of_the_rows_however_the_table_is_split(engines):
    count = 300_000
    values = np.random.default_rng(0).normal(5, 100, count)
    table = pa.table({"g": np.arange(count) % 2, "x": values})
    engines.table("t", table[:10])
    totals = engines.translate("SELECT sum(x) FROM t GROUP BY g")
    running = engines.translate("SELECT sum(x) OVER (PARTITION BY g ORDER BY g ROWS UNBOUNDED PRECEDING) FROM t")
    expected = [np.cumsum(values[g::2]) for g in (0, 1)]
    for parts in ([table], [table[:7], table[7:170_001], table[170_001:]]):
        engines.store("t", *parts)
        assert engines.on_duckdb(totals)[0].to_pylist() == [sums[-1] for sums in expected]
        assert np.array_equal(engines.on_duckdb(running)[0], np.concatenate(expected))


HUGE = Decimal("9" * 38)


@pytest.mark.parametrize(
    ("value", "values"),
    [
        ("sum(x)", pa.array([2**63 - 1, 1, -5])),
        ("CASE WHEN count(*) > 5 THEN sum(x) END", pa.array([2**63 - 1, 1])),
        ("sum(x)", pa.array([HUGE, Decimal(1), Decimal(-5)])),
        ("sum(x)", pa.array([HUGE] * 4)),
        ("avg(x)", pa.array([2**53, 1, 1])),
        ("median(x)", pa.array([0.0, -0.0, 1.0])),
        ("count(*) OVER (ORDER BY x RANGE BETWEEN CURRENT ROW AND 1 FOLLOWING)", pa.array([2**31 - 1], pa.int32())),
        ("lead(1 / x) OVER (ORDER BY x)", pa.array([0.0, 1.0])),
        ("sum(x) OVER (ORDER BY x)", pa.array([1e308, 1.0])),
        ("sum(x) OVER (ORDER BY x ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)", pa.array([0.1] * 1001)),
    ],
)
def test_duckdb_steps_aside_where_spark_may_fail_or_differ(engines, value, values):
    engines.table("t", pa.table({"x": values}))
    assert engines.on_duckdb(engines.translate(f"SELECT {value} FROM t")) is None


@pytest.mark.parametrize("value", ["mode(a_int)", "size(collect_set(a_string))", "listagg(DISTINCT a_string)"])
def test_what_depends_on_sparks_hashes_stays_on_spark(mixed, value):
    with pytest.raises(KeptOnSpark, match="no exact match"):
        mixed.translate(f"SELECT {value} FROM t")
