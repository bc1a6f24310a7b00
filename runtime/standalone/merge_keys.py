"""A pipeline has no earlier rows to merge with, but refuses the same keys as a workbook does."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from runtime.nodes.sources import NodeError

KEYS_NAMED = 5


def check(table: DataFrame, key: Sequence[str], output: str) -> None:
    """Refuses a null or repeated key. Spark finds the key's columns, in any letter case."""
    for name in key:
        if name.lower() not in map(str.lower, table.columns):
            raise NodeError(f"{output} has no key column {name}. Its columns are {', '.join(table.columns)}.")
    columns = (table[f"`{name.replace('`', '``')}`"].alias(f"k{at}") for at, name in enumerate(key))
    counts = table.groupBy(*columns).count()
    has_null = reduce(or_, (F.isnull(f"k{at}") for at in range(len(key))))
    faulty = counts.where(has_null | (counts["count"] > 1))
    if rows := faulty.select([F.col(name).cast("string") for name in faulty.columns]).take(KEYS_NAMED):
        found = (f"({', '.join('null' if each is None else each for each in values)}) in {n}" for *values, n in rows)
        raise NodeError(f"The key ({', '.join(key)}) of {output} is null or repeated: {'; '.join(found)} of its rows.")
