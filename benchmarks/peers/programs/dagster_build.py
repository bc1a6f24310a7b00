"""The pipeline as Dagster assets, in one process with one Spark session: dagster_build.py WORKLOAD OUTPUT"""

import json
import sys
from pathlib import Path

import dagster
from pyspark.sql import SparkSession

workload, output = map(Path, sys.argv[1:])
graph = json.loads((workload / "graph.json").read_text())
spark = SparkSession.builder.config("spark.driver.memory", "4g").config("spark.ui.enabled", "false").getOrCreate()


def asset(name: str, parents: list[str], query: str) -> dagster.AssetsDefinition:
    @dagster.asset(name=name, deps=parents)
    def build() -> None:
        for parent in parents:
            place = workload / f"{parent}.parquet" if parent in graph["inputs"] else output / parent
            spark.read.parquet(str(place)).createOrReplaceTempView(parent)
        spark.sql(query).write.parquet(str(output / name))

    return build


dagster.materialize([asset(name, *node) for name, node in graph["nodes"].items()])
