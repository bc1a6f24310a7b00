"""These corrections make Sail order rows and name types as Spark does, where it would differ even on one partition."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from pyspark.sql.connect import functions
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

Method = Callable[..., DataFrame]

PLACE = "flintbook_place"
# This pattern matches a physical plan in which nothing sorts or gathers the rows that come out of a union.
ENDS_IN_UNION = re.compile(r"== Physical Plan ==\n(?: *(?:Projection|Filter|Cooperative)Exec.*\n)* *UnionExec")
STATISTICS = ("count", "mean", "stddev", "min", "25%", "50%", "75%", "max")
# A limit can't be larger than this.
MOST_ROWS = 2**31 - 1
# The original method is kept here, since `install` replaces it.
_with_column = DataFrame.withColumn


def install() -> None:
    for wrap, names in (
        (_part_after_part, ("union", "unionAll", "unionByName")),
        (_listing_statistics, ("describe", "summary")),
        (_heeding_order, ("dropDuplicates", "drop_duplicates", "distinct", "mapInPandas", "mapInArrow")),
        (_numbering_in_order, ("select", "selectExpr", "withColumn", "withColumns")),
    ):
        for name in names:
            setattr(DataFrame, name, wraps(method := getattr(DataFrame, name))(wrap(method)))
    # There is one partition to begin with. Sail's own methods would drop a sort, or mix the rows of several.
    DataFrame.coalesce = DataFrame.repartition = lambda self, *_, **__: self


def of_union_query(frame: DataFrame) -> DataFrame:
    if not frame.columns:
        return frame
    frame = _truly_typed(frame)
    return _ordered(frame) if ENDS_IN_UNION.match(frame._explain_string()) else frame


def _part_after_part(union: Method) -> Method:
    def method(self: DataFrame, other: DataFrame, *args: Any, **kwargs: Any) -> DataFrame:
        # A chain of unions is put in order once.
        one, two = (vars(part).get("_parts") or _keeping_sort(part) for part in (self, other))
        result = _ordered(parts := _truly_typed(union(one, two, *args, **kwargs)))
        result._parts = parts
        return result

    return method


def _truly_typed(union: DataFrame) -> DataFrame:
    """Sail reports the types of a union's first part, and widens the values only as it runs."""
    reported = union.schema.toNullable()
    real = from_arrow_schema(union.limit(0)._to_table()[0].schema, prefer_timestamp_ntz=True).toNullable()
    if [field.dataType for field in real] == [field.dataType for field in reported]:
        return union
    numbered = union.toDF(*(f"c{number}" for number in range(len(real))))
    casts = (functions.col(f"c{number}").cast(field.dataType) for number, field in enumerate(real))
    return numbered.select(*casts).toDF(*reported.names)


def _listing_statistics(original: Method) -> Method:
    def method(self: DataFrame, *args: Any) -> DataFrame:
        names = args if original.__name__ == "summary" and args else STATISTICS
        listed = functions.array(*map(functions.lit, names[0] if isinstance(names[0], list) else names))
        return original(self, *args).orderBy(functions.array_position(listed, functions.col("summary")))

    return method


def _heeding_order(original: Method) -> Method:
    return lambda self, *args, **kwargs: original(_keeping_sort(self), *args, **kwargs)


def _numbering_in_order(original: Method) -> Method:
    def method(self: DataFrame, *args: Any, **kwargs: Any) -> DataFrame:
        numbers_rows = "monotonically_increasing_id" in repr((args, kwargs))
        return original(_keeping_sort(self) if numbers_rows else self, *args, **kwargs)

    return method


def _keeping_sort(frame: DataFrame) -> DataFrame:
    """Sail drops a sort that no later step is known to need. A limit needs it."""
    return frame.limit(MOST_ROWS)


def _ordered(union: DataFrame) -> DataFrame:
    """Sail gives the rows of a union's parts as they come. The ids start with the number of the part."""
    return _with_column(union, PLACE, functions.monotonically_increasing_id()).orderBy(PLACE).drop(PLACE)
