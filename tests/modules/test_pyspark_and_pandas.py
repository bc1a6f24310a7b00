"""What code gets from `toPandas()`, in a pandas UDF and from pandas on Spark, and what it may hand back."""

import datetime as dt

import pyarrow as pa
import pytest

from tests.modules.harness import node, python, sql

LONG = 9223372036854775707
IMPORTS = "import numpy as np\nimport pandas as pd\nfrom pyspark.sql import functions as F"
IDS = sql("ids", f"SELECT /*+ COALESCE(1) */ * FROM VALUES ({LONG}L, 1L, 1), (NULL, NULL, 2) AS t(id, small, k)")


def on_ids(module, body, kind="spark", **options):
    return module.run(IDS, node(body, IMPORTS, t=f"ids:{kind}"), **options)


def test_to_pandas_keeps_pysparks_dtypes_wherever_they_lose_nothing(module):
    body = """
        t = t.select("*", F.expr("timestamp'2024-01-01' AS near"), F.expr("array(1, 2) AS list"), (t.id > 0).alias("b"))
        frame = t.selectExpr("*", "timestamp'9999-12-31' AS far", "timestamp_ntz'0001-01-01' AS old").toPandas()
        return list(map(str, frame.dtypes)), type(frame.list[0]).__name__, int(frame.id[0]), str(frame.far[0])
    """
    dtypes = ["Int64", "float64", "int32", "datetime64[ns]", "object", "object", "datetime64[us]", "datetime64[us]"]
    assert on_ids(module, body).text == repr((dtypes, "ndarray", LONG, "9999-12-31 00:00:00"))


@pytest.mark.parametrize(
    ("function", "kind", "column", "values"),
    [
        ("s", "long", "id", [LONG, None]),
        ("s - 1", "long", "id", [LONG - 1, None]),
        ("s.apply(lambda v: v)", "long", "id", [LONG, None]),
        ("s.map(str, na_action='ignore')", "string", "id", [str(LONG), None]),
        ("pd.Series(np.where(s != 1, s.fillna(0.5), 0))", "double", "small", [0, 0.5]),
        ("pd.Series(np.dot(s.values[:, None], [2]))", "long", "k", [2, 4]),
        ("s.where(s > 1) / 2", "double", "k", [None, 1.0]),
    ],
)
def test_a_pandas_udf_computes_on_exact_values(module, function, kind, column, values):
    body = f"return t.select(F.pandas_udf(lambda s: {function}, '{kind}')('{column}').alias('x'))"
    assert on_ids(module, body).preview["x"].to_pylist() == values


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("return t.mapInPandas(lambda parts: (part.astype(float) for part in parts), t.schema)", "spark"),
        ("return t.assign(v=0.5).apply(lambda row: row, axis=1)", "pandas"),
        ("return spark.createDataFrame(t.dropna().toPandas()[['id']].reindex([0, 1]))", "spark"),
        ("return t[['k']].merge(t.dropna().astype('int64'), how='left')", "pandas"),
        ("return pd.DataFrame({'k': [1, 2]}).merge(t.dropna().toPandas(), how='left').fillna(0)", "spark"),
    ],
)
def test_ids_that_code_has_rounded_are_refused(module, body, kind):
    message = on_ids(module, body, kind).failure.message
    assert "Column “id”" in message
    assert "Int64" in message


def test_floats_that_were_computed_from_ids_are_welcome(module):
    assert on_ids(module, "return pd.concat([t.dropna()] * 2).astype('int64').describe()", "pandas").rows[0]["id"] == 2
    assert on_ids(module, "return t.assign(id=t.id.astype(float) / 4)", "pandas").rows[0]["id"] == LONG / 4


@pytest.mark.parametrize(("body", "kind"), [("return t", "pandas"), ("return t.toPandas()", "spark")])
def test_a_date_that_python_lacks_is_refused_by_its_column(module, body, kind):
    far = sql("far", "SELECT date'9999-12-31' + 1 AS due")
    assert "Column “due” can't be read in pandas" in module.run(far, node(body, t=f"far:{kind}")).failure.message


SALES = pa.table({"shop": ["a", "b", "a"], "n": [1, 2, 4], "at": [dt.datetime(2024, 1, 1, 0, 0, s) for s in (0, 0, 1)]})


@pytest.mark.parametrize(
    ("body", "column", "shown"),
    [
        ("return t.toPandas().describe(include='all')", "shop", ["3", "2", "a", "2"]),
        ("return t.toPandas()[['at']].mean()", "value", ["2024-01-01 00:00:00.333333"]),
    ],
)
def test_what_no_table_can_hold_has_a_preview_as_text(module, body, column, shown):
    options = {"inputs": [module.dataset("t", SALES)]}
    job = module.run(node(body, t="t"), **options)
    assert all(text.startswith(start) for text, start in zip(job.preview[column].to_pylist(), shown, strict=False))
    assert f"Column “{column}” can't be part of a table" in job.log
    child = python("child", "def child(t): return t", t="node")
    for refused in (
        module.run(node(body, t="t"), save=True, **options),
        module.run(node(body, t="t"), child, **options),
    ):
        assert f"Column “{column}” can't be part of a table" in refused.failure.message


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("p[p.n > 1][['shop', 'n']]", {"shop": ["b", "a"], "n": [2, 4]}),
        (
            "p.groupby('shop').agg({'n': ['min', 'max']}).sort_index()",
            {"shop": ["a", "b"], "n_min": [1, 2], "n_max": [4, 2]},
        ),
        ("p.groupby('shop').n.sum().sort_index()", {"shop": ["a", "b"], "n": [5, 2]}),
        ("p.groupby((p.n % 2).rename(None))[['n']].sum().sort_index()", {"index": [0, 1], "n": [6, 1]}),
        ("p.groupby('shop')[['n']].sum().reset_index().sort_values('n')", {"shop": ["b", "a"], "n": [2, 5]}),
        ("p.set_index('shop', drop=False)[['shop', 'n']]", {"shop": ["a", "b", "a"], "n": [1, 2, 4]}),
    ],
)
def test_pandas_on_spark_is_a_table_as_pandas_is(module, result, expected):
    job = module.run(
        node(f"p = t.pandas_api()\nreturn {result}", t="t"), inputs=[module.dataset("t", SALES)], save=True
    )
    assert job.saved.to_pydict() == expected
