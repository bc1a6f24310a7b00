import datetime as dt
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.modules.harness import node, python, sql

BIG = 2**53 + 1
# Each column's two values in SQL, and in Python. A third row is all null.
COLUMNS = {
    "long": (f"{BIG}L", "-9223372036854775808L", [BIG, -(2**63)]),
    "count(1)": ("1", "2", [1, 2]),
    "a.b `c`": ("true", "false", [True, False]),
    "decimal": ("CAST('1234567890123456789012345678.0123456789' AS DECIMAL(38, 10))", "CAST(0 AS DECIMAL(38, 10))",
                [Decimal("1234567890123456789012345678.0123456789"), Decimal("0E-10")]),
    "cents": ("CAST(1.5 AS DECIMAL(12, 2))", "CAST(2 AS DECIMAL(12, 2))", [Decimal("1.50"), Decimal("2.00")]),
    "double": ("double('NaN')", "double('-Inf')", [float("nan"), float("-inf")]),
    "float": ("float('NaN')", "float(0.5)", [float("nan"), 0.5]),
    "text": ("''", "'Zoë 🙂'", ["", "Zoë 🙂"]),
    "binary": ("X'00FF'", "X''", [b"\0\xff", b""]),
    "date": ("DATE'0001-01-01'", "DATE'9999-12-31'", [dt.date.min, dt.date.max]),
    "instant": ("TIMESTAMP'0001-01-01 00:00:00'", "TIMESTAMP'2024-06-01 12:00:00.000001+02:00'",
                [dt.datetime(1, 1, 1, tzinfo=dt.UTC), dt.datetime(2024, 6, 1, 10, 0, 0, 1, tzinfo=dt.UTC)]),
    "local": ("TIMESTAMP_NTZ'1582-10-10 01:02:03'", "TIMESTAMP_NTZ'9999-12-31 23:59:59.999999'",
              [dt.datetime(1582, 10, 10, 1, 2, 3), dt.datetime.max]),
    "array": (f"array({BIG}L, NULL)", "array()", [[BIG, None], []]),
    "floats": ("array(float('NaN'), NULL)", "array(float(1))", [[float("nan"), None], [1.0]]),
    "struct": (f"named_struct('id', {BIG}L, 'days', array(DATE'0001-01-01'), 'n', 1)",
               "named_struct('id', NULL, 'days', NULL, 'n', NULL)",
               [{"id": BIG, "days": [dt.date.min], "n": 1}, {"id": None, "days": None, "n": None}]),
    "map": (f"map('a', {BIG}L, 'b', NULL)", "map()", [[("a", BIG), ("b", None)], []]),
    "by_struct": ("map(named_struct('k', 1), 'x')", "map()", [[({"k": 1}, "x")], []]),
    "void": ("NULL", "NULL", [None, None]),
    "no_text": ("string(NULL)", "string(NULL)", [None, None]),
}  # fmt: skip
NAMES = ", ".join("`{}`".format(name.replace("`", "``")) for name in COLUMNS)
ROWS = ", ".join(f"({', '.join(column[row] for column in COLUMNS.values())})" for row in (0, 1))
QUERY = f"SELECT * FROM VALUES {ROWS}, ({', '.join(['NULL'] * len(COLUMNS))}) AS t({NAMES})"
SOURCE = sql("source", QUERY)


def same(name, parent, kind):
    return python(name, f"def {name}(t): return t", t=f"{parent}:{kind}")


def assert_exact(table, rows=3):
    def plain(value):
        return value.replace(tzinfo=dt.UTC) if isinstance(value, dt.datetime) and value.tzinfo else value

    found = {name: repr([plain(value) for value in values]) for name, values in table.to_pydict().items()}
    assert found == {name: repr([*column[2], None][:rows]) for name, column in COLUMNS.items()}


def spark_types(module, *steps, **options):
    return module.run(*steps, node("return t.dtypes", t=steps[-1].key if steps else "d"), **options).text


@pytest.fixture(scope="module")
def types(module):
    return spark_types(module, SOURCE)


@pytest.mark.parametrize("route", [[], ["pandas"], ["pandas", "pandas", "spark"]], ids=str)
def test_values_and_types_cross_unsaved_edges(module, types, route):
    steps = [SOURCE]
    for number, kind in enumerate(route):
        steps.append(same(f"s{number}", steps[-1].key, kind))
    assert_exact(module.run(*steps).preview)
    assert spark_types(module, *steps) == types


@pytest.mark.parametrize("rows", [3, 0])
def test_values_and_types_cross_saved_edges(module, types, rows):
    job = module.run(sql("source", f"{QUERY} LIMIT {rows}"), save=True)
    for kind in ("pandas", "pandas", "spark", "spark"):
        assert_exact(job.saved, rows)
        footer = json.loads(pq.read_metadata(job.files[0]).metadata[b"org.apache.spark.sql.parquet.row.metadata"])
        assert [field["name"] for field in footer["fields"]] == list(COLUMNS)
        job = module.run(same("copy", "d", kind), inputs=[job.as_input("d")], save=True)
    assert spark_types(module, inputs=[job.as_input("d")]) == types


@pytest.mark.parametrize("kind", ["spark", "pandas"])
def test_durations_and_times_of_day_are_saved_and_read(module, kind):
    job = module.run(sql("q", "SELECT INTERVAL '1 00:00:00.000001' DAY TO SECOND AS d, TIME'01:02:03' AS t"), save=True)
    job = module.run(same("copy", "d", kind), inputs=[job.as_input("d")], save=True)
    rows = module.run(same("copy", "d", kind), inputs=[job.as_input("d")]).rows
    assert rows == [{"d": dt.timedelta(1, 0, 1), "t": dt.time(1, 2, 3)}]


def test_types_that_arrow_lacks_are_shown_as_text(module):
    query = sql("q", """SELECT INTERVAL 14 MONTHS AS i, parse_json('{"a":1}') AS v""")
    from_file = module.run(same("copy", "d", "pandas"), inputs=[module.run(query, save=True).as_input("d")])
    assert module.run(query).rows == from_file.rows == [{"i": "INTERVAL '14' MONTH", "v": '{"a":1}'}]


def test_ordinary_libraries_work_on_the_frames(module):
    table = pa.table({"x": [1, 2, None, 4], "y": [2.0, 4.0, 5.0, 8.0], "z": [1.0, float("nan"), None, 2.0]})
    body = """
        import seaborn as sns
        from sklearn.linear_model import LinearRegression
        sns.scatterplot(t, x="x", y="y")
        known = t.dropna()
        return len(known), float(t.z.mean()), round(LinearRegression().fit(known[["x"]], known.y).coef_[0])
    """
    assert module.run(node(body, t="t:pandas"), inputs=[module.dataset("t", table)]).text == "(2, 1.5, 2)"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return spark.sql('SELECT 1 AS a, 2 AS A')", "two columns named “A”"),
        ("return pd.DataFrame([[1, 2]], columns=['a', 'a'])", "two columns named “a”"),
        ("return pd.DataFrame()", "no columns"),
        ("return spark.range(2).select()", "no columns"),
    ],
)
def test_saving_needs_distinct_columns(module, body, message):
    job = module.run(node(body, "import pandas as pd"), save=True)
    assert message in job.failure.message
    assert not (job.results / "output").exists()
    assert module.run(node(body, "import pandas as pd")).succeeded().outcome.returned == "table"
