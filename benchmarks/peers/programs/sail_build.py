"""The pipeline as a plain script on Sail: sail_build.py WORKLOAD OUTPUT"""

import json
import sys
from pathlib import Path

from pysail.spark import SparkConnectServer
from pyspark.sql import SparkSession

workload, output = map(Path, sys.argv[1:])
graph = json.loads((workload / "graph.json").read_text())
server = SparkConnectServer()
server.start()
spark = SparkSession.builder.remote("sc://{}:{}".format(*server.listening_address)).getOrCreate()
for name in graph["inputs"]:
    spark.read.parquet(str(workload / f"{name}.parquet")).createOrReplaceTempView(name)
for name, (_, query) in graph["nodes"].items():
    spark.sql(query).write.parquet(str(output / name))
    spark.read.parquet(str(output / name)).createOrReplaceTempView(name)
spark.stop()
server.stop()
