"""What a module reads from Spark's plans. The listed cases are analysed in one job, since none needs to be run."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.workbooks import Folder, Workbook

# An expected column is its sources, with "?" if there may be more. `a` has k, x, y, s and l; `b` has k and z.
SQL = {
    "SELECT x + y AS t, 1 AS one, current_date() AS d FROM a WHERE k > 0 ORDER BY k LIMIT 5": ["a.x a.y", "", ""],
    "SELECT x AS y, y AS x FROM a": ["a.x", "a.y"],
    "SELECT x + 1 AS p, p * y AS q FROM a": ["a.x", "a.x a.y"],
    "SELECT a.k, b.k, z FROM a JOIN b ON x = z": ["a.k", "b.k", "b.z"],
    "SELECT k, b.k FROM a FULL JOIN b USING (k)": ["a.k b.k", "b.k"],
    "SELECT l.x, r.y FROM a l JOIN a r ON l.k = r.k": ["a.x", "a.y"],
    "SELECT * FROM b ANTI JOIN a USING (k) UNION SELECT x, 0 FROM a": ["a.x b.k", "b.z"],
    "SELECT x FROM a EXCEPT SELECT z FROM b": ["a.x"],
    "SELECT x FROM a INTERSECT SELECT z FROM b": ["a.x b.z"],
    "SELECT k, count(*), sum(x) FILTER (WHERE y > 0) FROM a GROUP BY k HAVING max(y) > 0": ["a.k", "", "a.x a.y"],
    "SELECT k, y, sum(x) FROM a GROUP BY ROLLUP (k, y)": ["a.k", "a.y", "a.x"],
    "SELECT sum(x) OVER (PARTITION BY k), rank() OVER (ORDER BY y) FROM a": ["a.k a.x", "a.y"],
    "SELECT k, e FROM a LATERAL VIEW OUTER explode(l) AS e": ["a.k", "a.l"],
    "SELECT stack(2, 'x', x, 'y', y) FROM a": ["", "a.x a.y"],
    "SELECT n, v FROM a UNPIVOT (v FOR n IN (x, y))": ["", "a.x a.y"],
    "WITH c AS (SELECT x p, y q FROM a), d AS (SELECT q FROM c) SELECT c.p, d.q FROM c, d": ["a.x", "a.y"],
    "SELECT (SELECT max(z) FROM b WHERE b.k = a.k), (SELECT min(k) FROM b), x IN (SELECT z FROM b) FROM a": [
        "b.z",
        "b.k",
        "a.x b.z",
    ],
    "SELECT t FROM a, LATERAL (SELECT x + z AS t FROM b)": ["a.x b.z"],
    "SELECT x, EXISTS (SELECT 1 FROM b WHERE z = y) FROM a": ["a.x", "?"],
    "SELECT s.f, t.q, t FROM (SELECT s, named_struct('p', x, 'q', y) t FROM a)": ["a.s", "a.y", "a.x a.y"],
    "SELECT transform(l, e -> e + x), nvl(y, k), x BETWEEN y AND 3 FROM a": ["a.l a.x", "a.k a.y", "a.x a.y"],
    "WITH RECURSIVE r(n) AS (SELECT x FROM a UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r": ["?"],
}
PYTHON = {
    "b.unionByName(a.select('x', F.col('y').alias('k')), allowMissingColumns=True)": ["a.y b.k", "b.z", "a.x"],
    "b.union(b.select('z', 'k'))": ["b.k b.z", "b.k b.z"],
    "b.withColumn('k', F.lit(1)).withColumnRenamed('z', 'w').dropDuplicates(['w']).repartition(2)": ["", "b.z"],
    "a.groupBy('k').pivot('y', [1, 2]).sum('x')": ["a.k", "a.x a.y", "a.x a.y"],
    "a.select(F.udf(lambda p, q: p)('x', 'y'), F.posexplode('l'))": ["a.x a.y", "a.l", "a.l"],
    "b.join(F.broadcast(spark.range(3))).fillna(0)": ["b.k", "b.z", ""],
    "b.mapInPandas(lambda rows: rows, b.schema)": ["?", "?"],
    "b.groupBy('k').applyInPandas(lambda rows: rows, b.schema).join(a.select('x'))": ["?", "?", "a.x"],
    "b.rdd.toDF(b.schema).union(b)": ["b.k ?", "b.z ?"],
    "spark.createDataFrame(b.toPandas()).withColumn('one', F.lit(1))": ["?", "?", ""],
    "b.selectExpr(*[f'z + {n} AS c{n}' for n in range(2000)])": ["b.z"] * 2000,
    "b.select(F.lit(',' * 17_000_000).alias('too_large'))": None,
}
ANALYSE = """
import json
from urllib.parse import unquote, urlparse
from pyspark.sql import functions as F
from runtime.lineage import column_origins
from runtime.plans import describe
from runtime.protocol import Plan, Step

def analyse(a, b):
    inputs = {{key: [unquote(urlparse(f).path) for f in frame.inputFiles()] for key, frame in dict(a=a, b=b).items()}}
    a.createOrReplaceTempView("a")
    b.createOrReplaceTempView("b")
    plan = Plan((Step("", "", "python", ""),))
    frames = [*map(spark.sql, {sql!r}), *(eval(code, dict(globals(), a=a, b=b)) for code in {python!r})]
    found = [column_origins(describe(frame, "analysed"), frame.columns, plan, inputs) for frame in frames]
    texts = [f and [" ".join([*map(".".join, c.sources), *"?" * (not c.complete)]) for c in f] for f in found]
    return spark.createDataFrame([(json.dumps(texts),)], "found string")
"""


@pytest.fixture(scope="module")
def found(server):
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("a", folder.dataset("a", {"k": [1], "x": [2], "y": [3], "s": [{"f": 1}], "l": [[1]]}))
    book.import_dataset("b", folder.dataset("b", {"k": [1], "z": [2]}))
    book.python("analyse", ANALYSE.format(sql=list(SQL), python=list(PYTHON)))
    job = book.succeed("analyse")["analyse"]["id"]
    [[text]] = book.api.post(f"/jobs/{job}/table/page", {"full": True})["rows"]
    return dict(zip(SQL | PYTHON, json.loads(text), strict=True))


@pytest.mark.parametrize("code", SQL | PYTHON)
def test_the_origins_of_columns(found, code):
    assert found[code] == (SQL | PYTHON)[code]


def test_a_column_is_traced_across_workbooks_and_on_a_branch(server, open_page):
    folder = Folder(server)
    orders = folder.dataset("orders", {"price": [2], "count": [3], "note": ["a"]})
    folder.dataset("orders", {"price": [4], "count": [5], "note": ["b"]}, append=True)
    first, second = folder.workbook("First"), folder.workbook("Second")
    first.import_dataset("orders", orders)
    first.python("renamed", "def renamed(orders):\n    return orders.withColumnRenamed('price', 'each')")
    first.sql("totals", "SELECT each * count AS total, note, k FROM renamed, (VALUES (1)) v(k)", saved=True)
    first.succeed("totals")
    totals = folder.find("totals")
    second.import_dataset("totals", totals)
    second.sql("report", "SELECT sum(total) + max(one) AS revenue FROM totals, (VALUES (1)) v(one)", saved=True)
    second.python("local", "def local(totals):\n    return totals.toPandas()", saved=True)
    second.succeed()
    report = folder.find("report")

    def upstream(**on):
        found = folder.api.get("/lineage/columns", dataset=report, column="revenue", **on)
        return [(found["names"][each["dataset"]], each["column"], each["gaps"]) for each in found["upstream"][1:]]

    first.post("/branches", {"name": "draft"})
    draft = Workbook(first.api, first.id, "draft")
    draft.set_code("totals", "SELECT length(note) AS total FROM renamed")
    draft.succeed("totals")
    assert upstream() == [("totals", "total", []), ("orders", "count", []), ("orders", "price", [])]
    assert upstream(branch="draft", fallbacks=["master"]) == [("totals", "total", []), ("orders", "note", [])]
    fed = folder.api.get("/lineage/columns", dataset=orders, column="price")
    assert [each["column"] for each in fed["downstream"]] == ["total", "revenue"]
    unknown = {fed["names"][each["dataset"]]: each["columns"] for each in fed["may_feed"]}
    assert unknown == {"local": ["total", "note", "k"], "totals": ["k"]}

    page = open_page(server, f"/datasets/{totals}")
    page.get_by_label("Branch", exact=True).select_option("draft")
    expect(page.get_by_role("gridcell")).to_have_text(["1", "1"])
    page.get_by_role("tab", name="Compare").click()
    expect(page.get_by_role("group", name="Schema")).to_contain_text("total: bigint → int")
    page.get_by_role("link", name="First").click()
    expect(page).to_have_url(re.compile(f"/workbooks/{first.id}.*branch=draft"))
    expect(page.get_by_role("tabpanel", name="Logic").get_by_text("SELECT length(note)")).to_be_visible()
