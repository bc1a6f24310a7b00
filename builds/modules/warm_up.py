"""The warm-up jobs take Spark through what nearly every node does, often enough for Java to compile it."""

from collections.abc import Iterator

from runtime.protocol import Argument, Language, Plan, Step

ROUNDS = 10
# Most queries need Spark only to plan them, which is cheap to repeat. In one round of this many, it also runs them.
SPARK_RUNS_EVERY = 4
# These tables are made first, and are the stored inputs of all other jobs.
TABLE_ROWS = {"few": 2_000, "many": 200_000}
SALES = """
import numpy as np
import pandas as pd

def sales():
    ids = np.arange({rows})
    return pd.DataFrame({{
        "id": ids,
        "shop": (ids * 7 % 400).astype("int32"),
        "units": (ids * 13 % 90).astype("int32"),
        "item": np.array(["tea", "rice", "soap", "salt", "oil"])[ids % 5],
        "price": ids % 997 / 4,
        "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(ids % 300, "D"),
    }})
"""
# {n} varies, since Spark compiles code for each new query.
SAVED_QUERIES = (
    "SELECT * FROM a WHERE units > 70 + {n}",
    "SELECT shop, item, count(*) AS n, sum(units + {n}) AS units, avg(price) AS price FROM a GROUP BY shop, item",
    "SELECT a.*, b.item AS other FROM a JOIN b ON a.shop = b.id WHERE b.id < 40 + {n}",
    "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY shop ORDER BY price DESC, id) AS place FROM a "
    "WHERE id < 5000) ranked WHERE place <= 2 + {n}",
    "SELECT id, upper(item) AS item FROM a WHERE shop = {n} UNION ALL SELECT id, item FROM b WHERE units = {n}",
)
PREVIEWED_QUERY = "SELECT month(sold) AS m, max(price) AS top FROM a WHERE units != {n} GROUP BY 1 ORDER BY top"
IMPORTS = "from pyspark.sql import Window, functions as F"
PREVIEWED_CODE = """
def warm(a, b):
    spent = a.where(F.col("units") > {n}).withColumn("spent", F.col("units") * F.col("price"))
    return spent.groupBy("shop").agg(F.count("*").alias("n"), F.sum("spent").alias("spent"))
"""
SAVED_CODE = """
def warm(a, b):
    joined = a.filter(F.col("id") < 5000).join(b.select(F.col("id").alias("shop")), "shop")
    place = F.row_number().over(Window.partitionBy("shop").orderBy(F.desc("price"), "id"))
    return joined.select("id", place.alias("place")).filter(F.col("place") <= 2 + {n})
"""


def plans(rounds: int) -> Iterator[Plan]:
    for name, rows in TABLE_ROWS.items():
        yield Plan((Step(name, name, "python", SALES.format(rows=rows)),), save=True)
    for number in range(rounds):
        if number % SPARK_RUNS_EVERY == 0:
            yield from _round(number, "many", accelerate=False)
        yield from _round(number, "few", accelerate=True)


def _round(number: int, table: str, accelerate: bool) -> Iterator[Plan]:
    def plan(language: Language, code: str, save: bool) -> Plan:
        arguments = tuple(Argument(alias, table) for alias in "ab")
        step = Step("warm", "warm", language, code.format(n=number), arguments, IMPORTS * (language == "python"))
        return Plan((step,), save, accelerate=accelerate)

    yield plan("python", PREVIEWED_CODE, save=False)
    yield plan("python", SAVED_CODE, save=True)
    yield plan("sql", PREVIEWED_QUERY, save=False)
    yield from (plan("sql", query, save=True) for query in SAVED_QUERIES)
