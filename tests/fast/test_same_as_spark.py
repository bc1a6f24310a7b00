"""The same work on Sail and on Apache Spark, mostly where Sail left to itself would differ."""

import datetime as dt
import json
import secrets
from decimal import Decimal

import pyarrow as pa

from tests.modules import test_no_code_steps as no_code
from tests.support.clinic_export import clinic
from tests.support.workbooks import Workbook
from tests.walkthroughs.test_import import BIG, PATIENTS
from workbook.nocode.compiler import compile_steps

EXPRESSIONS = [
    "few.union(many).union(few).toPandas().id.iloc[[0, 3, 100_002, 100_003]].tolist()",
    "t.orderBy('x').union(t.orderBy(F.desc('x')))",
    "t.unionByName(few, allowMissingColumns=True)",
    "spark.sql('SELECT 1 AS a UNION ALL SELECT 2.5 UNION ALL SELECT null')",
    "t.orderBy('x').coalesce(1)",
    "t.orderBy('x').dropDuplicates(['k']).orderBy('k')",
    "t.orderBy('x').withColumn('i', F.monotonically_increasing_id()).orderBy('i').select('x')",
    "t.select('k').describe()",
    "t.groupBy('k').applyInPandas(lambda part: part.nsmallest(1, 'x'), t.schema).orderBy('k')",
    "view_then_replaced()",
    "extremes.toPandas().astype(str).values.tolist()",
    "extremes.select(*(F.pandas_udf(lambda s: s, f.dataType)(f.name).alias(f.name) for f in extremes.schema))",
    "extremes.mapInPandas(lambda parts: parts, extremes.schema)",
    "spark.sql(\"SELECT hour(timestamp'2020-01-01 10:00:00+02:00') AS h, try_cast('x' AS int) AS n, 7 / 2 AS q\")",
    "isinstance(spark, SparkSession), isinstance(t, DataFrame), spark.conf.get('spark.sql.ansi.enabled')",
    "SparkSession.builder.master('local[1]').appName('mine').getOrCreate() is spark",
]
EVALUATE = f"""
import pandas as pd
from pyspark.sql import DataFrame, SparkSession, functions as F

t = spark.sql("SELECT * FROM VALUES ('a', 3), ('b', 4), ('a', 1), ('b', 2) t(k, x)")
few, many = spark.range(-3, 0), spark.range(100_000)
extremes = spark.sql(
    "SELECT * FROM VALUES (9223372036854775707L, double('NaN'), timestamp'9999-12-30'), (NULL, NULL, NULL) t(n, x, at)"
)

def view_then_replaced():
    t.createOrReplaceTempView("v")
    earlier = spark.sql("SELECT * FROM v")
    few.createOrReplaceTempView("v")
    return earlier

def answers():
    values = [eval(expression) for expression in {EXPRESSIONS!r}]
    shown = [repr((v.dtypes, v.collect()) if isinstance(v, DataFrame) else v) for v in values]
    return pd.DataFrame({{"expression": {EXPRESSIONS!r}, "answer": shown}})
"""
RUN_STEPS = """
import json

def steps(sales, filtered, events, order):
    for name, table in dict(sales=sales, filtered=filtered, events=events, order=order).items():
        table.createOrReplaceTempView(name)
    rows = [(name, json.dumps(spark.sql(query).collect(), default=str)) for name, query in {queries!r}.items()]
    return spark.createDataFrame(rows, "name string, rows string")
"""


def content_hash(folder, name):
    return folder.api.get(f"/datasets/{folder.find(name)}/history")["entries"][0]["content_hash"]


def part(ids):
    moment = dt.datetime(2024, 3, 31, 1, 30, 0, 5)
    constant = {
        "zoned": moment.replace(tzinfo=dt.UTC),
        "local": moment,
        "day": moment.date(),
        "price": Decimal("1.50"),
        "nested": {"tags": ["a", None]},
        "nothing": "",
    }
    return pa.table({"id": ids} | {name: [value] * len(ids) for name, value in constant.items()})


def test_expressions_and_saved_tables_agree(folder, fast):
    events = folder.dataset("events", part(range(40_000, 0, -1)))
    folder.dataset("events", part([-1, -2]), append=True)
    queries = {
        "kept": "SELECT * FROM EVENTS WHERE id % 3 <> 0",
        "first": "SELECT * FROM events LIMIT 3",
        "stacked": "SELECT id FROM events UNION ALL SELECT 0.5",
        "empty": "SELECT * FROM events WHERE id > 1e9",
    }
    results = []
    for book in (fast, folder.workbook("Default")):
        book.import_dataset("events", events)
        book.python("answers", EVALUATE)
        for name, query in queries.items():
            book.sql(f"{name}_{len(results)}", query, saved=True)
        book.succeed()
        saved = [content_hash(folder, f"{name}_{len(results)}") for name in queries]
        results.append((book.rows("answers"), saved))

    (fast_answers, fast_saved), (answers, saved) = results
    assert fast_answers == answers
    # The hash covers the types, the values and their order.
    assert fast_saved == saved and len(set(saved)) == len(queries)


def test_no_code_steps_give_the_rows_that_they_give_on_spark(folder, fast):
    for alias, table in no_code.TABLES.items():
        fast.import_dataset(alias, folder.dataset(alias, table))
    queries = {name: compile_steps(made, no_code.TABLES).sql for name, (made, _) in no_code.CASES.items()}
    fast.python("steps", RUN_STEPS.format(queries=queries), saved=True)
    fast.succeed("steps")
    results = dict(fast.rows("steps"))

    for name, (_, expected) in no_code.CASES.items():
        rows = json.loads(results[name])
        if isinstance(expected, tuple):
            assert tuple(rows) == expected, name
        else:
            assert sorted(rows, key=repr) == sorted(expected, key=repr), name


def test_an_export_in_three_languages(server, folder, tmp_path):
    folder.dataset("patients", PATIENTS)
    folder.dataset("visits", {"id": [BIG, 2], "n": [1, 4]})
    clinic(secrets.token_hex(4)).write(tmp_path / "export")
    binds = [f"--bind={name}={folder.path}/{name.lower()}" for name in ("patients", "visits")]
    server.cli("import_workbook", tmp_path / "export", f"{folder.path}/Clinic", *binds)
    book = Workbook(folder.api, folder.find("Clinic"))
    book.edit({"op": "set_environment", "choice": {"profile": "fast"}, "base": {}})
    ids = {name: node["id"] for name, node in book.nodes().items()}

    book.succeed(*(ids[name] for name in ("beds_plot", "link_20", "slope", "unnamed")))
    # As the walkthrough of importing finds them on Spark.
    assert sorted(book.rows(ids["by_site"])) == [
        ["Oslo", None, "2.5", "2024-04-01", "4"],
        ["Tromsø", "12", "4.0", "2024-02-01", str(BIG)],
    ]
    assert book.rows(ids["link_20"]) == [[str(BIG), "21"], ["2", "24"]]
    assert (book.rows(ids["slope"]), book.rows(ids["unnamed"])) == ([["2.5"]], [["5"]])
