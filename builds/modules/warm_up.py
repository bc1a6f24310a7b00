"""The warm-up jobs take Spark through what nearly every node does, often enough for Java to compile it."""

from collections.abc import Iterator

from runtime.protocol import Argument, Language, Plan, Step

# Sail has nothing to compile. Its one round starts its kernels.
ROUNDS = {"spark": 12, "sail": 1}
SALES = "sales"
# This plan's result is the stored input of all the others.
MAKE_SALES = Plan(
    (
        Step(
            SALES,
            SALES,
            "python",
            """
import numpy as np
import pandas as pd

def sales():
    ids = np.arange(200_000)
    return pd.DataFrame({
        "id": ids,
        "shop": (ids * 7 % 400).astype("int32"),
        "units": (ids * 13 % 90).astype("int32"),
        "item": np.array(["tea", "rice", "soap", "salt", "oil"])[ids % 5],
        "price": ids % 997 / 4,
        "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(ids % 300, "D"),
    })
""",
        ),
    ),
    save=True,
)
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
PREVIEWED_CODE = """
from pyspark.sql import functions as F

def warm(a, b):
    spent = a.where(F.col("units") > {n}).withColumn("spent", F.col("units") * F.col("price"))
    return spent.groupBy("shop").agg(F.count("*").alias("n"), F.sum("spent").alias("spent"))
"""


def plans(rounds: int) -> Iterator[Plan]:
    yield MAKE_SALES
    for number in range(rounds):
        yield _plan("python", PREVIEWED_CODE.format(n=number), save=False)
        yield _plan("sql", PREVIEWED_QUERY.format(n=number), save=False)
        for query in SAVED_QUERIES:
            yield _plan("sql", query.format(n=number), save=True)


def _plan(language: Language, code: str, save: bool) -> Plan:
    return Plan((Step("warm", "warm", language, code, (Argument("a", SALES), Argument("b", SALES))),), save)
