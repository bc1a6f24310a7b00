"""A workbook's Spark settings are applied in the same way on either backend."""

from collections.abc import Mapping

from pyspark.sql import SparkSession


def replace_settings(spark: SparkSession, old: Mapping[str, str], new: Mapping[str, str]) -> None:
    if new != old:
        for name in old:
            spark.conf.unset(name)
        for name, value in new.items():
            spark.conf.set(name, value)
