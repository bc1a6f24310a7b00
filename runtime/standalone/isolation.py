"""Each saved node gets a process, as each job of a workbook gets a kernel. They share Spark, which starts slowly."""

import multiprocessing
import os
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from runtime.nodes import library_settings
from runtime.nodes.sources import NodeError
from runtime.tables import corrections


def run_apart(spark: SparkSession, work: Callable[[SparkSession], None], preload: str) -> str | None:
    """Calls `work` with a new session, in a new process and working folder. Returns why it failed, if it did."""
    context: multiprocessing.context.ForkServerContext | multiprocessing.context.SpawnContext
    if "forkserver" in multiprocessing.get_all_start_methods():
        # The fork server imports these modules once, so they cost a node nothing.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([preload, "sklearn"])
    else:
        context = multiprocessing.get_context("spawn")
    gateway = spark.sparkContext._gateway.gateway_parameters
    with tempfile.TemporaryDirectory() as folder:
        failure_file = Path(folder, "failure")
        process = context.Process(target=_enter, args=(work, gateway.port, gateway.auth_token, failure_file))
        process.start()
        process.join()
        if not failure_file.exists():
            return f"Its process ended with the code {process.exitcode}."
        return failure_file.read_text("utf-8") or None


def _enter(work: Callable[[SparkSession], None], port: int, secret: str, failure_file: Path) -> None:
    tempfile.tempdir = tempfile.mkdtemp(dir=failure_file.parent)
    os.chdir(tempfile.tempdir)
    library_settings.forget_seeds()
    corrections.install()
    # A node's own processes start as they would in a script.
    multiprocessing.set_start_method(None, force=True)
    cause = ""
    try:
        work(_new_session(port, secret))
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, NodeError) else f"\n{traceback.format_exc()}"
    failure_file.write_text(cause, "utf-8", "backslashreplace")


def _new_session(port: int, secret: str) -> SparkSession:
    """Makes the session that `getOrCreate` gives, without the settings, views and functions of earlier nodes."""
    os.environ |= {"PYSPARK_GATEWAY_PORT": str(port), "PYSPARK_GATEWAY_SECRET": secret}
    gateway = launch_gateway()
    shared = gateway.jvm.org.apache.spark.sql.classic.SparkSession.getDefaultSession().get()
    shared.catalog().clearCache()
    java_context = gateway.jvm.JavaSparkContext(shared.sparkContext())
    context = SparkContext(gateway=gateway, jsc=java_context, conf=SparkConf(_jconf=java_context.getConf()))
    # No node may end the Spark of those that follow it.
    SparkSession.stop = SparkContext.stop = lambda _: None
    return SparkSession(context, shared.newSession())
