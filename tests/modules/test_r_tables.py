"""What a table is in R, and what comes back. These need R, but no Spark."""

import datetime as dt
import math
from decimal import Decimal

import pyarrow as pa
import pytest

from runtime.nodes.sources import NodeError, Sources
from runtime.r.session import RError
from runtime.r.steps import RSteps
from tests.modules.harness import r
from tests.modules.r_alone import r_session

UTC = dt.UTC
EVERY_TYPE = pa.table(
    {
        "text": ["", "NA", None, "Zoë 🙂\n" + "x" * 20_000],
        "count(1)": [1, 3_000_000_000, None, -5],
        "id": [2**53 + 1, 2**63 - 1, None, 7],
        "lowest id": [-(2**63), 0, None, 7],
        "int": pa.array([1, -(2**31) + 1, None, 0], pa.int32()),
        "lowest int": pa.array([1, -(2**31), None, 0], pa.int32()),
        "tiny": pa.array([1, -128, None, 0], pa.int8()),
        "größe": [0.1, math.nan, None, -math.inf],
        "float": pa.array([0.1, math.nan, None, 2], pa.float32()),
        "flag": [True, False, None, True],
        "day": [dt.date(1, 1, 1), dt.date(2024, 2, 29), None, dt.date(9999, 12, 31)],
        "at": [
            dt.datetime(2024, 3, 10, 2, 30, 0, 123457, UTC),
            dt.datetime(1969, 12, 31, 23, 59, 59, 999999, UTC),
            None,
            dt.datetime(9999, 12, 31, 23, 59, 59, 999999, UTC),
        ],
        "local": [dt.datetime(2024, 1, 1, 0, 0, 0, 1), dt.datetime(1900, 1, 1), None, dt.datetime(2100, 1, 1)],
        "span": [dt.timedelta(days=3, microseconds=1), dt.timedelta(0), None, dt.timedelta(seconds=-1.5)],
        "clock": [dt.time(1, 2, 3, 4), dt.time(0), None, dt.time(23)],
        "price": pa.array([Decimal("0.10"), Decimal("-12345678.99"), None, Decimal(0)], pa.decimal128(10, 2)),
        "ratio": pa.array([Decimal("0." + "3" * 18), Decimal(1), None, Decimal("1e-18")], pa.decimal128(38, 18)),
        "close": pa.array([Decimal(1), Decimal("1." + "0" * 17 + "1"), None, Decimal(2)], pa.decimal128(38, 18)),
        "key": pa.array([Decimal(2**53), Decimal(10**15), None, Decimal(1)], pa.decimal128(20, 0)),
        "huge": pa.array([Decimal(10**30 + 1), Decimal(1), None, Decimal(2)], pa.decimal128(38, 0)),
        "bytes": [b"\0\xff", b"", None, b"a"],
        "ids": [[2**60 + 1, None], [], None, [1]],
        "words": [[["a", None], []], [None], None, [[""]]],
        "void": pa.nulls(4),
    }
)


@pytest.fixture(scope="module")
def run():
    with r_session() as run:
        yield run


def same(left, right):
    # NaN equals nothing, but reads the same.
    assert left.schema == right.schema
    assert {name: repr(values) for name, values in left.to_pydict().items()} == {
        name: repr(values) for name, values in right.to_pydict().items()
    }


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("t", [0, 1, 2, 3]),
        ("t[c(4, 1, 1), ]", [3, 0, 0]),
        ("t[3, ]", [2]),
        ("t[0, ]", []),
        ("dplyr::filter(dplyr::group_by(tibble::as_tibble(t), flag), !is.na(flag))", [0, 1, 3]),
        ("data.table::as.data.table(t)", [0, 1, 2, 3]),
    ],
)
def test_every_type_survives_a_pass(run, body, rows):
    expected = EVERY_TYPE.take(pa.array(rows, pa.int64()))
    same(run(body, t=EVERY_TYPE), expected)
    same(run("t", t=expected), expected)


def test_columns_arrive_as_ordinary_r_vectors(run):
    found = run("data.frame(name = names(t), class = unname(sapply(t, function(x) class(x)[1])))", t=EVERY_TYPE)
    by_class = {}
    for row in found.to_pylist():
        by_class.setdefault(row["class"], []).append(row["name"])
    assert by_class == {
        "character": ["text", "clock"],
        "numeric": [
            *("count(1)", "id", "lowest id", "lowest int", "größe", "float"),
            *("price", "ratio", "close", "key", "huge"),
        ],
        "integer": ["int", "tiny"],
        "logical": ["flag", "void"],
        "Date": ["day"],
        "POSIXct": ["at", "local"],
        "difftime": ["span"],
        "list": ["bytes", "ids", "words"],
    }
    seen = run("with(t, data.frame(nan = is.nan(größe), na = is.na(text), next_id = id - 1L))", t=EVERY_TYPE)
    assert seen.to_pydict() == {
        "nan": [False, True, False, False],
        "na": [False, False, True, False],
        "next_id": [2**53, 2**63 - 2, None, 6],
    }


def test_a_changed_column_keeps_its_type_only_if_that_holds_it(run):
    table = pa.table({"a": [1, 2], "b": [1, 2], "c": [1, 2], "d": pa.array([1, 2], pa.decimal128(22, 2))})
    found = run("transform(t, a = a * 2, b = b / 2, c = as.character(c), d = d / 3)", t=table)
    same(found, pa.table({"a": [2, 4], "b": [0.5, 1.0], "c": ["1", "2"], "d": [1 / 3, 2 / 3]}))


def test_ids_survive_functions_that_drop_their_class(run):
    table = pa.table({"id": [2**53 + 1, None, 7, 8]})
    found = run("transform(t, id = ifelse(c(TRUE, TRUE, TRUE, FALSE), id, NA))", t=table)
    same(found, pa.table({"id": [2**53 + 1, None, 7, None]}))


def test_what_r_makes_becomes_its_values(run):
    found = run("""
        t <- data.frame(f = addNA(factor(c("b", NA), c("z", "b"))), l = iconv(c("é", "x"), "UTF-8", "latin1"))
        t$scaled <- scale(c(1, 3), scale = FALSE)
        t$at <- as.POSIXlt(c("2024-07-01 12:00:00", NA), tz = "Europe/Oslo")
        t$gap <- as.Date("2024-01-03") - as.Date(c("2024-01-01", NA))
        t$days <- list(NA, as.Date("2024-01-01"))
        t
    """)
    assert found.to_pydict() == {
        "f": ["b", None],
        "l": ["é", "x"],
        "scaled": [-1, 1],
        "at": [dt.datetime(2024, 7, 1, 10, tzinfo=UTC), None],
        "gap": [dt.timedelta(days=2), None],
        "days": [[None], [dt.date(2024, 1, 1)]],
    }


def test_row_names_are_kept_when_they_hold_data(run):
    assert run("mtcars[1, 1:2]").to_pylist() == [{"row_name": "Mazda RX4", "mpg": 21, "cyl": 6}]
    assert run("data.frame(n = 1:2, row.names = c('2019', '2020'))")["row_name"].to_pylist() == ["2019", "2020"]
    assert run("cars[c(9, 3), ]").column_names == ["speed", "dist"]
    assert run("data.frame(k = c(a = 'a'))").column_names == ["k"]


def test_a_matrix_or_table_in_a_column_is_spread(run):
    summary = run("aggregate(n ~ g, data.frame(g = 'a', n = c(1, 3)), function(n) c(mean = mean(n), max(n)))")
    assert summary.to_pylist() == [{"g": "a", "n.mean": 2, "n.2": 3}]
    nested = run("t <- data.frame(n = 1:2)\nt$m <- matrix(1:4, 2)\nt$d <- data.frame(x = c('a', NA))\nt")
    assert nested.to_pydict() == {"n": [1, 2], "m.1": [1, 2], "m.2": [3, 4], "d.x": ["a", None]}


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ("list(1, 'a')", "mixes character and double"),
        ("list(cars, cars)", "list of tables"),
        ("array(1:8, c(2, 2, 2))", "several dimensions"),
        ("c(1i, 2i)", "complex"),
        ("`Encoding<-`(rep(rawToChar(as.raw(255)), 2), 'bytes')", "not valid UTF-8"),
        (".Date(c(1, Inf))", "infinite date"),
    ],
)
def test_a_column_that_no_table_can_hold_is_named(run, column, reason):
    with pytest.raises((RError, NodeError), match=f"Column “odd” can't be part of a table: .*{reason}"):
        run(f"t <- data.frame(n = 1:2)\nt$odd <- {column}\nt")


@pytest.mark.parametrize(("values", "reason"), [([{"a": 1}], "structs or maps"), (["a\0b"], "NUL")])
def test_a_column_that_r_cannot_hold_is_named(run, values, reason):
    with pytest.raises(NodeError, match=f"Column “odd” can't be read in R: .*{reason}"):
        run("t", t=pa.table({"odd": values}))


def test_without_r_a_node_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NodeError, match="apt install r-base-core"):
        RSteps(None, Sources()).run(r("1"), {}, None, is_command=False)
