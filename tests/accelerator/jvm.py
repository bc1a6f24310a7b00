"""The accelerator's tests run Spark in their own process, on a JVM that starts as a module's does."""

import os
import signal
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

from builds.modules.class_archive import archive_file
from builds.modules.java import java_home
from runtime.spark.driver import Driver

MEMORY_MB = 4096
# These save time on thousands of tiny queries, and change no result. Spark's code generator meets many exceptions as
# it looks for classes, and little of the code is hot enough to repay Java's second compiler.
QUICK_OPTIONS = (
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=256m",
    "-XX:MaxJavaStackTraceDepth=24",
)
QUICK_SETTINGS = {
    "spark.buffer.pageSize": "256k",
    "spark.broadcast.blockSize": "64k",
    "spark.broadcast.compress": "false",
    "spark.shuffle.compress": "false",
    "spark.sql.codegen.cache.maxEntries": "2000",
}


@contextmanager
def running_jvm(cores=2, *, quick=True):
    """Yields the JVM's address, at which any number of processes may attach."""
    options, settings = (QUICK_OPTIONS, QUICK_SETTINGS) if quick else ((), {})
    java = [str(java_home() / "bin" / "java"), f"-XX:SharedArchiveFile={archive_file()}", *options]
    with tempfile.TemporaryDirectory() as scratch:
        driver = Driver(java, MEMORY_MB, f"local[{cores}]", Path(scratch), settings | {"spark.log.level": "OFF"})
        try:
            yield _address_of(driver)
        finally:
            driver.disown()
            psutil.Process(driver.pid).wait()


def _address_of(driver):
    """The driver leaves it to its caller to notice a JVM that ends as it starts."""
    found = []
    (waiting := threading.Thread(target=lambda: found.append(driver.wait_until_ready()), daemon=True)).start()
    while waiting.is_alive() and psutil.Process(driver.pid).status() != psutil.STATUS_ZOMBIE:
        waiting.join(0.1)
    assert found, "Spark did not start."
    return found[0]


def attach(address):
    with patch.dict(os.environ, PYSPARK_GATEWAY_PORT=str(address.port), PYSPARK_GATEWAY_SECRET=address.secret):
        gateway = launch_gateway()
    on_interrupt = signal.getsignal(signal.SIGINT)
    java_context = gateway.jvm.JavaSparkContext(gateway.jvm.org.apache.spark.SparkContext.getOrCreate())
    context = SparkContext(gateway=gateway, jsc=java_context, conf=SparkConf(_jconf=java_context.getConf()))
    signal.signal(signal.SIGINT, on_interrupt)
    for logger in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        PySparkLogger.getLogger(logger).disabled = True
    return SparkSession(context, gateway.jvm.org.apache.spark.sql.classic.SparkSession(java_context.sc()))


@contextmanager
def running_spark():
    """Yields a session, and then leaves PySpark as it was. A process that is attached to a JVM keeps that one."""
    if SparkContext._gateway:
        yield SparkSession.builder.getOrCreate().newSession()
        return
    with running_jvm() as address:
        spark = attach(address)
        try:
            yield spark
        finally:
            spark.stop()
            SparkContext._gateway.shutdown()
            SparkContext._gateway = SparkContext._jvm = None
