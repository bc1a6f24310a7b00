import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from runtime.nodes.sources import NodeError
from runtime.tables.from_pandas import from_pandas
from runtime.tables.to_pandas import to_pandas

SALES = pd.DataFrame({"shop": ["a", "b", "a"], "n": [1, 2, 3]})


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (SALES[SALES.n > 1], {"shop": ["b", "a"], "n": [2, 3]}),
        (SALES.groupby("shop").sum(), {"shop": ["a", "b"], "n": [4, 2]}),
        (SALES.groupby("n").size(), {"n": [1, 2, 3], "value": [1, 1, 1]}),
        (SALES.shop.value_counts(), {"shop": ["a", "b"], "count": [2, 1]}),
        (SALES.set_index("shop", drop=False), {"shop": ["a", "b", "a"], "n": [1, 2, 3]}),
        (SALES.groupby("shop").agg({"n": ["min", "max"]}), {"shop": ["a", "b"], "n_min": [1, 2], "n_max": [3, 2]}),
        (SALES[["n"]].agg(["min", "max"]), {"index": ["min", "max"], "n": [1, 3]}),
        (SALES.head(0).groupby("shop").sum(), {"shop": [], "n": []}),
        (SALES.n, {"index": [0, 1, 2], "n": [1, 2, 3]}),
        (pd.Series({2013: 5, 2014: 7}), {"index": [2013, 2014], "value": [5, 7]}),
        (SALES.groupby(SALES.n.to_numpy() // 2 + 7).n.sum(), {"index": [7, 8], "n": [1, 5]}),
        (
            SALES.groupby(["shop", SALES.n.to_numpy() + 7]).sum(),
            {"shop": ["a", "a", "b"], "level_1": [8, 10, 9], "n": [1, 3, 2]},
        ),
        (pd.DataFrame([[1, 2]]), {"0": [1], "1": [2]}),
    ],
)
def test_an_index_that_holds_data_becomes_columns(frame, expected):
    assert from_pandas(frame, {}).to_pydict() == expected


def objects(*values):
    return pd.Series(values, dtype=object)


@pytest.mark.parametrize(
    ("series", "kind", "values"),
    [
        (pd.Series(["x", None], dtype="category"), pa.string(), ["x", None]),
        (pd.cut(pd.Series([1, 9]), [0, 5]), pa.string(), ["(0, 5]", None]),
        (pd.Series(["2024-03", None], dtype="period[M]"), pa.string(), ["2024-03", None]),
        (pd.Series([255], dtype="uint8"), pa.int16(), [255]),
        (pd.Series([2**64 - 1], dtype="uint64"), pa.decimal128(20, 0), [2**64 - 1]),
        (pd.Series([0.5, np.nan], dtype="float16"), pa.float32(), [0.5, None]),
        (pd.Series([0.0, 1.0]) / pd.Series([0.0, 2.0]), pa.float64(), [None, 0.5]),
        (pd.Series([0, 1], dtype="Sparse[int]"), pa.int64(), [0, 1]),
        (pd.Series(["x", None], dtype="string[pyarrow]"), pa.string(), ["x", None]),
        (pd.to_datetime(pd.Series(["2024-01-01", None])), pa.timestamp("us"), [dt.datetime(2024, 1, 1), None]),
        (
            pd.Series([pd.Timestamp("2024-01-01 01:00", tz="Europe/Paris")]),
            pa.timestamp("us", "UTC"),
            [dt.datetime(2024, 1, 1, tzinfo=dt.UTC)],
        ),
        (objects(None, np.nan, pd.NA), pa.null(), [None] * 3),
        (objects("x", np.nan), pa.string(), ["x", None]),
        (objects(1, 2.5), pa.float64(), [1.0, 2.5]),
        (objects(2**70, None), pa.decimal128(22, 0), [2**70, None]),
        (objects(Decimal("0.5"), 10), pa.decimal128(3, 1), [Decimal("0.5"), 10]),
        (objects(["a", np.nan], np.array(["b"])), pa.list_(pa.string()), [["a", None], ["b"]]),
        (objects({1: "a"}, None), pa.map_(pa.int64(), pa.string()), [[(1, "a")], None]),
        (
            objects({"a": 1}, {"b": "x"}),
            pa.struct({"a": pa.int64(), "b": pa.string()}),
            [{"a": 1, "b": None}, {"a": None, "b": "x"}],
        ),
    ],
)
def test_columns_get_a_type_that_spark_has(series, kind, values):
    column = from_pandas(series, {})["value"]
    assert (column.type, column.to_pylist()) == (kind, values)


@pytest.mark.parametrize(
    ("series", "reason"),
    [
        (objects(1, "a"), "mixes integers and text"),
        (objects("a", b"b"), "mixes bytes and text"),
        (objects(True, 2), "mixes booleans and integers"),
        (objects(np.float32(1), "a"), "mixes floats and text"),
        (objects([dt.date.min], [dt.datetime.max]), "mixes dates and timestamps"),
        (objects(2**53 + 1, 0.5), "a float can't hold"),
        (objects(dt.datetime.max, dt.datetime(2024, 1, 1, tzinfo=dt.UTC)), "with and without a time zone"),
        (objects(object()), "object objects"),
        (objects(10**40), "38 digits"),
        (objects([pd.Timestamp(1)]), "nanoseconds"),
        (pd.Series([pd.Timestamp(1)]), "nanoseconds"),
        (pd.Series([1j]), ""),
    ],
)
def test_a_column_that_would_change_is_refused_by_name(series, reason):
    with pytest.raises(NodeError, match=f"Column “odd”.*{reason}"):
        from_pandas(series.rename("odd"), {})


def test_an_input_type_is_dropped_when_the_values_outgrow_it():
    frame = pd.DataFrame({"price": [Decimal("1.234")], "ids": [[2**40]], "ratios": [[0.1]], "day": ["text"]})
    known = {
        "price": pa.decimal128(5, 2),
        "ids": pa.list_(pa.int32()),
        "ratios": pa.list_(pa.float32()),
        "day": pa.date32(),
    }
    assert from_pandas(frame, known).to_pydict() == frame.to_dict("list")


def test_nan_and_null_stay_apart_through_ordinary_work():
    frame = to_pandas(pa.table({"k": [2, 1, 3], "x": [float("nan"), None, 1.0]}))
    assert frame.x.isna().tolist() == [True, True, False]
    moved = frame.sort_values("k").merge(pd.DataFrame({"k": [1, 2]})).rename(columns={"x": "y"})
    assert repr(from_pandas(moved, {})["y"].to_pylist()) == "[None, nan]"
