import datetime as dt
import json

import pyarrow as pa
import pytest

from builds.modules import Input
from tests.modules.harness import node, python, sql, step

NUMBERS = sql("numbers", "SELECT id FROM range(3)")
IDS = [{"id": 0}, {"id": 1}, {"id": 2}]


def test_global_code_then_node_code_then_the_function_with_arguments_by_name(module):
    code = """
        print("node code")
        def helper(b, a): return "wrong"
        def target(b, /, scale=10, *, a):
            return a.crossJoin(b).select((F.col("id") * scale + F.col("x")).alias("n")).orderBy("n")
    """
    global_code = "from pyspark.sql import functions as F\nprint('global code')"
    job = module.run(NUMBERS, sql("one", "SELECT 1 x"), python("target", code, global_code, a="numbers", b="one"))
    assert job.rows == [{"n": 1}, {"n": 11}, {"n": 21}]
    assert job.log == "global code\nnode code\n"


def test_a_function_of_another_name_is_chosen_by_its_parameters(module):
    code = "def helper(x): return 1\ndef main(t): return 2\ndef later(t): return 3"
    assert module.run(NUMBERS, python("renamed", code, t="numbers")).text == "2"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\n\ndef n(): pass", "n() has no parameter for the input “t”"),
        ("def n(t, u): pass", "The parameter “u” of n() is not an input"),
        ("x = 1", "defines no function"),
    ],
)
def test_arguments_and_parameters_must_match(module, code, message):
    assert message in module.run(NUMBERS, python("n", code, t="numbers")).failure.message


def test_steps_share_no_names_or_views(module):
    parent = python("parent", "secret = 1\ndef parent(): spark.range(1).createTempView('v')")
    child = node("return 'secret' in globals(), p, spark.catalog.tableExists('v')", p="parent")
    assert module.run(parent, child).text == "(False, None, False)"


def test_what_a_parent_sets_in_a_library_does_not_reach_its_child(module):
    imports = "import decimal, os, time\nimport matplotlib, numpy as np, pandas as pd, sklearn"
    meddler = """
        def meddler():
            pd.options.mode.copy_on_write = True
            np.seterr(divide="raise")
            decimal.getcontext().prec = 2
            sklearn.set_config(transform_output="pandas")
            matplotlib.rcParams["lines.linewidth"] = 9
            os.environ["TZ"] = "JST-9"
            time.tzset()
            os.chdir("/")
    """
    facts = """
        return (
            pd.options.mode.copy_on_write, np.geterr(), decimal.Decimal(1000) / 3, sklearn.get_config(),
            matplotlib.rcParams["lines.linewidth"], time.localtime(0).tm_hour, os.getcwd() == "/",
        )
    """
    alone = module.run(node(facts, imports))
    assert module.run(python("meddler", meddler, imports), node(facts, imports, m="meddler")).text == alone.text


def test_udfs_and_rdds_use_helpers_of_the_node_and_of_global_code(module):
    code = """
        def plus_one(x): return double(x) + 1
        def n(t):
            total = spark.sparkContext.accumulator(0)
            factor = spark.sparkContext.broadcast(3)
            t.rdd.foreach(lambda row: total.add(row.id * factor.value))
            negate = F.pandas_udf(lambda s: -s, "long")
            return t.select(F.udf(plus_one, "long")("id").alias("a"), negate("id").alias("b"), F.lit(total.value))
    """
    global_code = "from pyspark.sql import functions as F\ndef double(x): return 2 * x"
    job = module.run(NUMBERS, python("n", code, global_code, t="numbers"))
    assert job.preview.to_pydict() == {"a": [1, 3, 5], "b": [0, -1, -2], "9": [9, 9, 9]}


def test_each_edge_has_its_own_pandas_table(module):
    parent = python("p", "import pandas as pd\ndef p(): return pd.DataFrame({'x': [1], 'tags': [['a']]})")
    body = "a.loc[0, 'x'] = 9\na.tags[0].append('b')\nc['x'] = 7\nreturn [b.values.tolist(), d.values.tolist()]"
    job = module.run(parent, node(body, a="p:pandas", b="p:pandas", c="p:object", d="p:object"))
    assert job.text == "[[[1, ['a']]], [[1, ['a']]]]"


def test_unsaved_spark_results_stay_lazy(module):
    parent = sql("p", "SELECT id, raise_error('computed') AS never FROM range(3)")
    assert module.run(parent, sql("child", "SELECT id FROM p", p="p")).rows == IDS


def test_an_object_reaches_children_but_cannot_be_saved(module):
    model = python(
        "model",
        "def model(): return LinearRegression().fit([[0], [1]], [1, 3])",
        "from sklearn.linear_model import LinearRegression",
    )
    assert module.run(model, node("return round(m.predict([[2]])[0])", m="model:pandas")).text == "5"
    alone = module.run(model).outcome
    assert (alone.returned, alone.text) == ("object", "LinearRegression()")
    assert "returned a LinearRegression" in module.run(model, save=True).failure.message
    assert "“m” returned a LinearRegression" in module.run(model, sql("q", "SELECT 1", m="model")).failure.message


def test_a_saved_node_may_return_nothing(module):
    job = module.run(node("pass"), save=True).succeeded()
    assert job.outcome.returned == "nothing"
    assert list(job.results.iterdir()) == []
    assert module.run(node("return [d]", d="d:pandas"), inputs=[Input("d", "1", ())]).text == "[None]"


@pytest.mark.parametrize(("count", "truncated"), [(50, False), (51, True)])
def test_the_preview_is_the_first_fifty_rows(module, count, truncated):
    job = module.run(sql("q", f"SELECT id, id FROM range(0, {count}, 1, 7) ORDER BY 1 DESC"))
    assert job.preview.column_names == ["id", "id"]
    assert job.preview[1].to_pylist() == list(range(count))[::-1][:50]
    assert job.outcome.truncated is truncated


def test_huge_rows_make_a_shorter_preview(module):
    job = module.run(node("import pandas as pd\nreturn pd.DataFrame({'s': ['x' * 1_000_000] * 40})"))
    assert (job.preview.num_rows, job.outcome.truncated) == (25, True)


def test_rows_keep_their_order_through_files(module):
    saved = module.run(sql("q", "SELECT id FROM range(0, 1200, 1, 12)"), save=True, accelerate=False)
    assert [file.name for file in saved.files] == [f"part-{n:05}.parquet" for n in range(12)]
    assert saved.saved["id"].to_pylist() == list(range(1200))
    growing = module.dataset("d", *(pa.table({"id": range(a, b)}) for a, b in [(0, 2), (2, 30), (30, 9000)]))
    for accelerate in (True, False):
        job = module.run(node("return d", d="d"), inputs=[growing], accelerate=accelerate)
        assert job.preview["id"].to_pylist() == list(range(50))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t;",
        "-- it's; a comment\nSELECT * FROM t ; -- done;",
        'WITH x AS (SELECT * FROM t WHERE \';\' != "it\\";s") /* ; */ SELECT * FROM x;;\n/* end */',
    ],
)
def test_sql_takes_comments_and_a_final_semicolon(module, query):
    assert module.run(NUMBERS, sql("q", query, t="numbers")).rows == IDS


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("CREATE TABLE x AS SELECT 1", "can't create, change or set"),
        ("SET spark.sql.ansi.enabled=false", "can't create, change or set"),
        ("WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x", "can't create, change or set"),
        ("FROM t INSERT INTO t SELECT id", "can't create, change or set"),
        ("SELECT 1; SELECT 2", "more follows this semicolon"),
        ("-- nothing", "no query"),
    ],
)
def test_sql_is_one_query(module, query, message):
    assert message in module.run(NUMBERS, sql("q", query, t="numbers")).failure.message


def test_sql_aliases_belong_to_one_query(module):
    first = sql("first", "SELECT id + 10 AS id FROM order", order="numbers")
    assert module.run(NUMBERS, first, sql("q", "SELECT min(id) m FROM order", order="first")).rows == [{"m": 10}]
    assert "cannot be found" in module.run(NUMBERS, first, sql("q", "SELECT * FROM order")).failure.message
    assert "“t” and “T”" in module.run(NUMBERS, sql("q", "SELECT 1", t="numbers", T="numbers")).failure.message


def test_ansi_mode_is_on_unless_the_plan_turns_it_off(module):
    query = sql("q", "SELECT CAST('x' AS INT) AS n, current_timezone() AS zone")
    assert module.run(query, spark_settings={"spark.sql.ansi.enabled": "false"}).rows == [{"n": None, "zone": "UTC"}]
    assert "CAST_INVALID_INPUT" in module.run(query).failure.message


def manual(types, rows):
    return step("table", "t", json.dumps({"columns": [{"name": t, "type": t} for t in types], "rows": rows}))


def test_manual_entry(module):
    types = ["string", "int", "bigint", "double", "boolean", "date"]
    table = manual(types, [["007", " 7", "9007199254740993", "1.5", "TRUE", "2024-02-29"], ["", "", *[None] * 4]])
    rows = module.run(table, sql("q", "SELECT * FROM t", t="t")).rows
    assert [list(row.values()) for row in rows] == [
        ["007", 7, 2**53 + 1, 1.5, True, dt.date(2024, 2, 29)],
        ["", None, None, None, None, None],
    ]
    failure = module.run(manual(["int"], [["1"], ["1.5"]])).failure
    assert failure.message == "“1.5” in row 2 of column “int” is not a valid int."
