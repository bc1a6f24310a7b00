"""A job that computes only new rows gives what a job on all rows gives, on both engines, or says why it can't."""

from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pytest

from runtime.protocol import new_rows_of
from tests.modules.harness import node, sql, step

ENGINES = pytest.mark.parametrize("accelerate", [True, False], ids=["duckdb", "spark"])
ALL = {"orders": "orders", "returns": "returns", "shops": "shops"}


def orders(ids):
    return pa.table({"id": list(ids), "shop": [n % 4 or None for n in ids], "amount": [n * 1.5 - 3 for n in ids]})


class Days:
    """Three inputs, of which some grow after the first job."""

    def __init__(self, module):
        self.module = module
        self.before = {
            "orders": [orders(range(6))],
            "returns": [orders(range(100, 103))],
            "shops": [pa.table({"shop": [1, 2, 2, 7], "city": ["Oslo", "Lima", "Cusco", "Rome"]})],
        }
        self.added = {
            "orders": [orders(range(6, 8)), orders(range(8, 40))],
            "returns": [orders(range(103, 106))],
            "shops": [pa.table({"shop": [3], "city": ["Pune"]})],
        }

    def inputs(self, grown=(), with_new=False):
        whole = [self.module.dataset(k, *t, *self.added[k] * (k in grown)) for k, t in self.before.items()]
        new = (replace(each, key=new_rows_of(each.key), files=each.files[1:]) for each in whole if each.key in grown)
        return [*whole, *new] if with_new else whole


def rows(*jobs):
    return Counter(str(row) for job in jobs for row in job.saved.to_pylist())


def after_growing(module, *steps, grown=("orders",), **options):
    days = Days(module)
    first = module.run(*steps, inputs=days.inputs(), save=True, **options).succeeded()
    earlier = {"continues": first.outcome.query_digest, "translation": first.outcome.translation}
    second = module.run(*steps, inputs=days.inputs(grown, True), save=True, **earlier, **options).succeeded()
    if second.outcome.incremental:
        full = module.run(*steps, inputs=days.inputs(grown), save=True, **options)
        assert rows(first, second) == rows(full)
        assert full.outcome.query_digest == second.outcome.query_digest == first.outcome.query_digest
        assert second.outcome.origins == full.outcome.origins
    return second


@ENGINES
@pytest.mark.parametrize(
    ("query", "grown"),
    [
        ("SELECT id, amount * 2 AS twice FROM orders WHERE amount > 0", ["orders"]),
        ("SELECT * FROM orders UNION ALL SELECT * FROM returns", ["orders", "returns"]),
        ("WITH o AS (SELECT * FROM orders) SELECT id FROM o UNION ALL SELECT -id FROM o", ["orders"]),
        (
            "SELECT id, city FROM orders LEFT JOIN shops USING (shop) "
            "UNION ALL SELECT id, city FROM shops JOIN returns USING (shop)",
            ["orders"],
        ),
        (
            "SELECT id, n FROM (SELECT shop, count(*) AS n FROM shops GROUP BY shop) RIGHT JOIN orders USING (shop) "
            "WHERE id NOT IN (SELECT id - 95 FROM returns)",
            ["orders"],
        ),
    ],
)
def test_a_row_by_row_query_computes_only_the_new_rows(module, query, grown, accelerate):
    job = after_growing(module, sql("node", query, **ALL), grown=grown, accelerate=accelerate)
    assert job.outcome.incremental, job.outcome.why_in_full
    assert job.outcome.engine == ("duckdb" if accelerate else "spark")


@ENGINES
def test_new_rows_keep_their_order(module, accelerate):
    job = after_growing(module, sql("node", "SELECT id FROM orders", **ALL), accelerate=accelerate)
    assert job.saved["id"].to_pylist() == list(range(6, 40))


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT id, sum(amount) OVER (ORDER BY id) AS total FROM orders", "window"),
        ("SELECT id FROM orders WHERE amount > (SELECT avg(amount) FROM orders)", "subquery"),
        ("SELECT city FROM shops WHERE EXISTS (SELECT 1 FROM orders WHERE orders.shop = shops.shop)", "subquery"),
        ("SELECT id, rand() AS r FROM orders", "random"),
        ("SELECT id FROM orders WHERE id IN (SELECT id FROM returns WHERE rand() < 2)", "random"),
        ("SELECT id FROM orders JOIN (SELECT * FROM shops TABLESAMPLE (50 PERCENT)) USING (shop)", "random"),
        ("SELECT id, current_date() AS day FROM orders", "clock"),
        ("SELECT id, CAST('today' AS date) AS day FROM orders", "clock"),
        ("SELECT DISTINCT shop FROM orders", "duplicates"),
        ("SELECT id FROM orders ORDER BY id DESC", "sorts"),
        ("SELECT id FROM orders LIMIT 7", "only some"),
        ("SELECT city, id FROM shops LEFT JOIN orders USING (shop)", "joins"),
        ("SELECT a.id FROM orders a JOIN orders b ON a.id = b.id + 1", "joins"),
        ("SELECT id FROM orders UNION ALL SELECT count(*) FROM returns", "can't be left out"),
        ("SELECT shop FROM orders JOIN shops USING (shop) UNION ALL SELECT shop FROM shops", "can't be left out"),
    ],
)
def test_any_other_query_computes_all_rows_and_says_why(module, query, reason):
    inputs = Days(module).inputs(["orders"], with_new=True)
    outcome = module.run(sql("node", query, **ALL), inputs=inputs, save=True, continues="0").succeeded().outcome
    assert not outcome.incremental and reason in outcome.why_in_full


@ENGINES
def test_pyspark_code_runs_once_and_sees_all_rows(module, accelerate):
    lookup = '{"columns": [{"name": "shop", "type": "bigint"}, {"name": "v", "type": "int"}], "rows": [["1", "5"]]}'
    body = """
        from pyspark.sql import functions as F
        print("counted", orders.count())
        both = orders.withColumn("kind", F.lit("sale")).unionByName(returns, allowMissingColumns=True)
        return both.join(F.broadcast(rates), "shop", "left").withColumn("n", F.explode(F.array(F.lit(1), F.lit(2))))
    """
    steps = step("table", "rates", lookup), node(body, orders="orders", returns="returns", rates="rates")
    job = after_growing(module, *steps, accelerate=accelerate)
    assert job.outcome.incremental, job.outcome.why_in_full
    assert job.log.count("counted") == 1 and "counted 40" in job.log


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ("orders.withColumn('share', F.col('amount') / orders.count())", "collected"),
        ("orders.withColumn('bytes', F.lit(bytes([orders.count()])))", "collected"),
        ("orders.withColumn('list', F.lit(__import__('numpy').array([orders.count()])))", "collected"),
        (
            "orders.withColumn('s', F.lit(__import__('numpy').array('a,b'.split(',', orders.count() // 9))))",
            "collected",
        ),
        ("orders.select(F.lit(None).cast(f'struct<n{orders.count()}: int>').cast('string').alias('s'))", "collected"),
        ("orders.crossJoin(spark.createDataFrame(orders.toPandas()[['id']].tail(1)).toDF('last'))", "collected"),
        ("orders.crossJoin(spark.createDataFrame([(orders.count(),)], 'n long'))", "code made"),
        ("orders.select(F.udf(lambda n: n, 'long')('id').alias('id'))", "UDF"),
        ("orders.toPandas()", "no Spark table"),
    ],
)
def test_pyspark_code_that_a_plan_hides_computes_all_rows(module, result, reason):
    code = node(f"from pyspark.sql import functions as F\nreturn {result}", orders="orders")
    job = after_growing(module, code)
    assert not job.outcome.incremental and reason in job.outcome.why_in_full
    assert job.saved.num_rows == 40


def test_names_that_pyspark_makes_up_leave_the_query_the_same(module):
    body = """
        from pyspark.sql import functions as F
        query = "SELECT id, m, s FROM {o}, VALUES (map('k', array(1)), struct('a')) AS t(m, s) WHERE id BETWEEN 1 AND 9"
        return spark.sql(query, o=orders).withColumn("next", F.transform(F.array("id"), lambda each: each + 1))
    """
    outcome = after_growing(module, node(body, orders="orders")).outcome
    assert outcome.incremental, outcome.why_in_full


def test_the_query_is_the_same_in_any_number_of_files(module):
    def job(files, **options):
        whole = module.dataset("orders", *(orders([n]) for n in range(files)))
        inputs = [whole, replace(whole, key=new_rows_of("orders"), files=whole.files[1:])]
        return module.run(node("return orders.select('id')", orders="orders"), inputs=inputs, save=True, **options)

    many = job(40, continues=job(1).outcome.query_digest, accelerate=False)
    assert many.outcome.incremental and many.saved["id"].to_pylist() == list(range(1, 40))
