"""The server compares values without Spark. Here real Spark judges it, on seeded tables of awkward values."""

import math
import operator
import random
from decimal import Decimal
from itertools import combinations

import pyarrow as pa
import pytest

from common.errors import Refused
from health import content
from health.measurements import Data
from health.rules import CheckRule
from runtime.values import rules as values
from runtime.values.text import DAY, to_text
from runtime.values.types import INSTANT
from table_queries import ChartSpec, PageQuery, RowFilter, as_source, chart_data, column_stats, page
from tests.modules.harness import sql

ROWS = 24
OPERATORS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
FLOATS = [0.0, -0.0, math.nan, -math.nan, math.inf, -math.inf, 0.1, -0.1, 1.0, 2.5, 2.0**24, 2.0**53]
WORDS = ["", " ", "a", "A", "a ", "á", "a\u0301", "Á", "a\0", "b", "z", "Ö", "😀"]
WORDS += ["ss", "ß", "İ", "i\u0307", "I", "ς", "Σ"]
FINE = ["0", "1", "0.1", "2.5", "-1", "16777216", "1." + "0" * 29 + "1", "0." + "9" * 30, "-0." + "9" * 30]
NUMBERS = {
    "tiny": (pa.int8(), [0, 1, -1, 127, -128]),
    "whole": (pa.int32(), [0, 1, -1, 2**24, 2**24 + 1, -(2**31)]),
    "long": (pa.int64(), [0, 1, -1, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "single": (pa.float32(), FLOATS),
    "twice": (pa.float64(), FLOATS),
    "money": (pa.decimal128(10, 2), [*map(Decimal, ["0", "0.1", "1", "2.5", "-0.01"])]),
    "fine": (pa.decimal128(38, 30), [*map(Decimal, FINE)]),
    "huge": (pa.decimal128(38, 0), [*map(Decimal, [0, 1, 3, 2**53 + 1, 10**38 - 1, 1 - 10**38])]),
}
INSTANTS = [0, 1, -1, DAY, DAY - 1, 3_000_000 * DAY, -800_000 * DAY, 20_000_000 * DAY]
MOMENTS = {
    "day": (pa.date32(), [0, 1, -1, 3_000_000, -800_000, 20_000_000]),
    "at": (INSTANT, INSTANTS),
    "wall": (pa.timestamp("us"), INSTANTS),
}
POOLS = {
    **NUMBERS,
    **MOMENTS,
    "flag": (pa.bool_(), [True, False]),
    "word": (pa.string(), WORDS),
    "bytes": (pa.binary(), [b"", b"\0", b"\0\0", b"\x7f", b"\xff", b"\1\0"]),
    "longs": (pa.list_(pa.int64()), [[], [None], [9], [10], [-1], [9, None], [9, 0], [2**53 + 1], [2**53]]),
    "doubles": (pa.list_(pa.float64()), [[each] for each in FLOATS]),
    "deep": (pa.list_(pa.list_(pa.string())), [[], [[]], [None], [[""]], [["a"], []], [["a", ""]], [["a\0"]], [["a"]]]),
    "record": (
        pa.struct([("n", pa.decimal128(5, 1)), ("on", pa.date32()), ("ok", pa.bool_())]),
        [(n, on, ok) for n in (Decimal(-2), Decimal(9), Decimal(10), None) for on, ok in [(-1, True), (1, None)]],
    ),
}
COLLATIONS = ["UTF8_LCASE", "UTF8_BINARY_RTRIM", "UNICODE", "UNICODE_CI", "sv_CI_AI_RTRIM", "tr_CI", "fr_CAN"]
DERIVED = {
    **{name.lower(): f"word COLLATE {name}" for name in COLLATIONS},
    # Spark's ICU and DuckDB's differ on the case of ß.
    "unicode_ai": "replace(word, 'ß', 'b') COLLATE UNICODE_AI",
    "members": "named_struct('words', array(word COLLATE UTF8_LCASE), 'n', flag)",
    "span": "make_dt_interval(tiny, 0, 0, money)",
    "clock": "make_time(pmod(tiny, 24), 5, abs(money))",
}
NAMES = [*POOLS, *DERIVED]
PAIRS = [*combinations(NUMBERS, 2), *combinations(MOMENTS, 2)]
SPELLINGS = {
    "long": ["007", "+7", " 7 ", "-0", "9223372036854775807", "9223372036854775808", "0x10", "1_0", "1,5", "", "٧"],
    "money": ["1.50", "1.5", "+.5", "1e2", "1.", "100000000", "NaN"],
    "single": ["0.1", "+1E3", "-inf", "Infinity", "nan", "16777217", "one"],
    "flag": ["TRUE", "f", "Yes", "n", "1", "0", "2", "on"],
    "day": ["2024-1-5", "+12345-01-05", "-0044-03-15", "2023-02-29", "15.01.2024"],
    "at": ["2024-01-15", "2024-01-15T01:02", "2024-01-15 1:02:03.5Z", "2024-01-15 01:00:00-05:30", "2024-01-15 25:00"],
}


@pytest.fixture(scope="module")
def stored(module):
    """Saved by Spark, so that the footer names the collations as Spark does."""
    chance = random.Random(15)
    table = {
        name: pa.array(chance.sample([*pool, None, *chance.choices(pool, k=ROWS - len(pool) - 1)], ROWS), kind)
        for name, (kind, pool) in POOLS.items()
    }
    derived = ", ".join(f"{value} AS {name}" for name, value in DERIVED.items())
    query = sql("derived", f"SELECT *, {derived} FROM given", given="given")
    given = module.dataset("given", pa.table({**table, "id": range(ROWS)}))
    return module.run(query, inputs=[given], save=True).succeeded()


@pytest.fixture(scope="module")
def spark(module, stored):
    """By column or pair of columns, a matrix of Spark's verdicts: -1, 0, 1 or null for each two rows."""
    verdicts = [
        f"CASE WHEN a.{x} < b.{y} THEN -1 WHEN a.{x} = b.{y} THEN 0 WHEN a.{x} > b.{y} THEN 1 END AS `{x} {y}`"
        for x, y in [*zip(NAMES, NAMES, strict=True), *PAIRS]
    ]
    query = sql("verdicts", f"SELECT a.id, b.id AS other, {', '.join(verdicts)} FROM t a, t b", t="t")
    found = module.run(query, inputs=[stored.as_input("t")], save=True).saved
    found = found.sort_by([("id", "ascending"), ("other", "ascending")]).to_pydict()
    return {tuple(name.split()): [found[name][at * ROWS :][:ROWS] for at in range(ROWS)] for name in found}


@pytest.fixture(scope="module")
def table(stored):
    return as_source(stored.files)


def texts(table, name):
    return [row[0] for row in page(table, PageQuery(column_offset=table.index_of(name), column_limit=1)).rows]


def ids(table, **view):
    return [int(id) for [id] in page(table, PageQuery(column_offset=table.index_of("id"), column_limit=1, **view)).rows]


@pytest.mark.parametrize("name", NAMES)
def test_a_column_sorts_filters_and_groups_as_in_spark(stored, table, spark, name):
    column, verdicts, shown = table.index_of(name), spark[name, name], texts(table, name)
    present = [row for row in range(ROWS) if shown[row] is not None]
    in_order = sorted(present, key=lambda row: verdicts[row].count(1))
    assert ids(table, sort=[{"column": column}])[: len(present)] == in_order

    for row in {shown[row]: row for row in present}.values():
        for op, test in OPERATORS.items():
            found = ids(table, filters=[RowFilter(column=column, op=op, value=shown[row])])
            assert found == [other for other in present if test(verdicts[other][row], 0)], (op, shown[row])

    groups = {verdicts[row].index(0): verdicts[row].count(0) for row in present}
    stats = column_stats(table, column)
    assert (stats.distinct, stats.top[0].count) == (len(groups), max(groups.values()))
    assert verdicts[shown.index(stats.min)][in_order[0]] == verdicts[shown.index(stats.max)][in_order[-1]] == 0
    [bars] = chart_data(table, ChartSpec(x=name)).series
    assert sorted(count for x, count in zip(bars.x, bars.y, strict=True) if x is not None) == sorted(groups.values())

    def measured(measure, **rule):
        return measure(CheckRule(kind="", **rule), Data(stored.files, True)).value

    assert measured(content.primary_key, columns=[name]) == ROWS - list(groups.values()).count(1)
    assert measured(content.unique_percentage, column=name) == 100 * len(groups) / len(present)
    allowed = [row for row in present if "\0" not in shown[row]][:5]
    others = sum(all(verdicts[row][each] for each in allowed) for row in present)
    assert measured(content.allowed_values, column=name, values=[shown[row] for row in allowed]) == others


@pytest.mark.parametrize(("left", "right"), PAIRS)
def test_two_types_compare_as_in_spark(stored, table, spark, left, right):
    verdicts, data = spark[left, right], Data(stored.files, True)
    mine, theirs = ({text: row for row, text in enumerate(texts(table, name)) if text} for name in (left, right))
    present = [row for row, text in enumerate(texts(table, left)) if text]
    matched = sum(0 in verdicts[row] for row in present)
    rule = CheckRule(kind="relation", column=left, other_column=right)
    assert content.relation(rule, data, data).value == 100 * matched / len(present)

    # In a criterion, a date stands for its whole day.
    for text, row in mine.items() if left != "day" else ():
        for other_text, other in theirs.items():
            one = values.Operand([text], table.schema.field(left))
            another = values.Operand([other_text], table.schema.field(right))
            assert values.holds(one, "lt", another) == (verdicts[row][other] < 0), (text, other_text)
            assert values.holds(another, "eq", one) == (verdicts[row][other] == 0), (text, other_text)


def test_typed_text_is_read_as_spark_casts_it(module, table):
    cases = [(table.index_of(name), text) for name, listed in SPELLINGS.items() for text in listed]
    casts = [f"TRY_CAST('{text}' AS {table.columns[at]['type']}) AS c{n}" for n, (at, text) in enumerate(cases)]
    by_spark = module.run(sql("casts", f"SELECT {', '.join(casts)}"), save=True).saved

    for (at, text), cast in zip(cases, by_spark.columns, strict=True):
        try:
            [read] = to_text(values.parse([text], table.field_of(at))).to_pylist()
        except Refused:
            read = None
        assert [read] == to_text(cast.combine_chunks()).to_pylist(), text


def test_a_preview_keeps_its_collation(module):
    query = sql("words", "SELECT word COLLATE UTF8_LCASE AS word FROM VALUES ('B'), ('a'), ('A') AS t(word)")
    preview = as_source(module.run(query).preview)
    assert page(preview, PageQuery(sort=[{"column": 0}])).rows == [["a"], ["A"], ["B"]]
    assert column_stats(preview, 0).distinct == 2
