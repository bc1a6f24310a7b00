"""The question that an analyst asks again and again, with another threshold each time."""

from pathlib import Path

import duckdb

THRESHOLDS = range(0, 80, 10)
# The analyst looks at each answer for this long.
PAUSE_SECONDS = 1.5
IMPORTS = "from pyspark.sql import functions as F"


def question(threshold: int) -> str:
    totals = 'F.count("*").alias("n"), F.sum("miles").alias("miles")'
    return f'flights.filter(F.col("delay") > {threshold}).groupBy("carrier").agg({totals})'


def answer(flights: Path, threshold: int) -> list[list[int]]:
    late = duckdb.read_parquet(str(flights)).filter(f"delay > {threshold}")
    return sorted(map(list, late.aggregate("carrier, count(*), sum(miles)").fetchall()))
