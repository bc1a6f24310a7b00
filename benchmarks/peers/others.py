"""Timing the peers."""

import ast
import os
import subprocess
import tempfile
import time
from pathlib import Path

from jupyter_client import KernelManager
from jupyter_client.blocking import BlockingKernelClient

from benchmarks.peers import exploring
from benchmarks.peers.environments import peers_python
from benchmarks.peers.pipeline import NODES, Failed, Workload
from builds.modules.java import java_home

PROGRAMS = Path(__file__).parent / "programs"
OPENING = """
from pyspark.sql import SparkSession
{imports}
spark = SparkSession.builder.config("spark.driver.memory", "4g").getOrCreate()
flights = spark.read.parquet({flights!r})
"""


def build_with_dagster(workload: Workload) -> float:
    """From the start of its process to the end."""
    python = peers_python()
    with tempfile.TemporaryDirectory() as output:
        command = [python, PROGRAMS / "dagster_build.py", workload.folder, output]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=output, env=_variables(python), capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise Failed(f"Dagster failed:\n{done.stderr[-3000:]}")
        workload.check("Dagster", {name: list(Path(output, name).glob("*.parquet")) for name in NODES})
    return seconds


def explore_with_jupyter(workload: Workload) -> list[float]:
    """The first time includes the start of the kernel and of Spark. No browser or Jupyter server takes part."""
    python, flights = peers_python(), workload.input("flights")
    manager = KernelManager()
    assert manager.kernel_spec
    manager.kernel_spec.argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    times, opening = [], OPENING.format(imports=exploring.IMPORTS, flights=str(flights))
    start = time.perf_counter()
    manager.start_kernel(env=_variables(python), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready()
        for threshold in exploring.THRESHOLDS:
            rows = _cell(client, f"{opening}{exploring.question(threshold)}.limit(50).toPandas().values.tolist()")
            times.append(time.perf_counter() - start)
            if sorted(rows) != exploring.answer(flights, threshold):
                raise Failed(f"Jupyter disagrees with DuckDB: {rows}")
            time.sleep(exploring.PAUSE_SECONDS)
            opening, start = "", time.perf_counter()
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
    return times


def _cell(client: BlockingKernelClient, code: str) -> list[list[int]]:
    messages: list[dict] = []
    reply = client.execute_interactive(code, output_hook=messages.append)["content"]
    if reply["status"] != "ok":
        raise Failed(f"Jupyter failed: {reply['evalue']}")
    [result] = [message["content"] for message in messages if message["msg_type"] == "execute_result"]
    return ast.literal_eval(result["data"]["text/plain"])


def _variables(python: Path) -> dict[str, str]:
    return os.environ | {"JAVA_HOME": str(java_home()), "PYSPARK_PYTHON": str(python), "SPARK_LOCAL_IP": "127.0.0.1"}
