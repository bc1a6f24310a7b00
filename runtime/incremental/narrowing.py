"""Spark's analysed plan is pointed at other files, so that a node's code runs once, and sees all rows as it does."""

from py4j.java_gateway import JavaObject
from pyspark.sql import DataFrame

from runtime.incremental.shapes import Inputs
from runtime.protocol import INPUT_MARK
from runtime.tables.parquet import read_with_spark

CATALYST = "org.apache.spark.sql.catalyst"


def narrowed(frame: DataFrame, files: Inputs) -> DataFrame:
    """Returns the same query on these files, in place of those of the same inputs."""
    spark = frame.sparkSession
    jvm = spark._jvm
    as_sequence, as_list = jvm.PythonUtils.toSeq, jvm.scala.jdk.javaapi.CollectionConverters.asJava
    tables = {f"{INPUT_MARK}{key} IS NOT NULL": own for key, own in files.items()}

    def replaced(plan: JavaObject) -> JavaObject:
        if plan.nodeName() == "Filter" and (own := tables.get(plan.condition().sql().strip("()").replace("'", ""))):
            table = read_with_spark(spark, own)._jdf.queryExecution().analyzed()
            alias = getattr(jvm, f"{CATALYST}.expressions.Alias")
            # The columns keep their ids, by which the rest of the plan knows them.
            columns = [
                alias(new, old.name(), old.exprId(), old.qualifier(), jvm.scala.Option.empty(), as_sequence([]))
                for old, new in zip(as_list(plan.output()), as_list(table.output()), strict=True)
            ]
            return getattr(jvm, f"{CATALYST}.plans.logical.Project")(as_sequence(columns), table)
        return plan.withNewChildren(as_sequence([replaced(child) for child in as_list(plan.children())]))

    plan = replaced(frame._jdf.queryExecution().analyzed())
    return DataFrame(jvm.org.apache.spark.sql.classic.Dataset.ofRows(spark._jsparkSession, plan), spark)
