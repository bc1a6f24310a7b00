"""On a standalone cluster, a module keeps its driver and the cluster runs its executors."""

import os
import socket
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from py4j.protocol import Py4JJavaError

from runtime import shared_code
from runtime.spark.runaways import REAPER_SETTINGS

CONNECT_SECONDS = 5
CHECK_SECONDS = 5
# This wait is long enough for a standby master to take over.
ABSENT_SECONDS = 90

# An admin may change these settings.
DEFAULTS = {
    "spark.cores.max": "4",
    # A module holds executors only while it has work for them, so one that is idle or a spare takes nothing.
    "spark.dynamicAllocation.enabled": "true",
    "spark.dynamicAllocation.executorIdleTimeout": "60s",
    "spark.dynamicAllocation.shuffleTracking.timeout": "60s",
    **REAPER_SETTINGS,
}
# Results are right only with these settings.
FIXED = {
    "spark.authenticate": "true",
    # A task's files appear together or not at all. With version 2, one that died while committing would leave some.
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "1",
    # If a lost stage comes out differently when it is computed again, all that read it starts over.
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "true",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "true",
    "spark.executor.defaultJavaOptions": "-Xss4m -Dfile.encoding=UTF-8 -Duser.timezone=UTC",
    "spark.python.daemon.module": "runtime.spark.udf_daemon",
}
# With these variables, a UDF finds `runtime` and behaves as it would on the driver.
PASSED_VARIABLES = ("LANG", "PYTHONHASHSEED", "PYTHONNOUSERSITE", "PYTHONPATH", "PYTHONSAFEPATH", "PYTHONUTF8", "TZ")


class Unreachable(Exception):
    pass


def is_cluster(master: str) -> bool:
    return not master.startswith("local")


def cluster_settings(master: str, chosen: Mapping[str, str]) -> dict[str, str]:
    variables = {f"spark.executorEnv.{name}": os.environ[name] for name in PASSED_VARIABLES}
    variables[f"spark.executorEnv.{shared_code.VARIABLE}"] = shared_code.FOLDER
    return {"spark.driver.host": _address_towards(master), **DEFAULTS, **chosen, **variables, **FIXED}


def not_accepted(master: str) -> str:
    return (
        f"The Spark master at {master} did not accept this module. An admin should check that FLINTBOOK_SPARK_SECRET, "
        "the encryption settings and the version of Spark are the cluster's. The module's log has more."
    )


def require_accepted(context: Any) -> None:
    """When Spark gives up on its master, it still returns a context, with an id of its own making."""
    if not context.isLocal() and context.applicationId().startswith("spark-application-"):
        raise Unreachable(not_accepted(context.master()))


def awaits_executors(context: Any) -> bool:
    """`context` is the JVM's. Its first executor is the driver."""
    tracker = context.statusTracker()
    return not context.isLocal() and len(tracker.getExecutorInfos()) < 2 and len(tracker.getActiveJobIds()) > 0


def watch(jvm: Any) -> str:
    """Returns why the module can't go on, once that is so. Spark itself would wait for a lost master for ever."""
    context = jvm.org.apache.spark.SparkContext.getOrCreate()
    last_fine = time.monotonic()
    while time.monotonic() - last_fine < ABSENT_SECONDS:
        time.sleep(CHECK_SECONDS)
        if context.isStopped():
            return "The Spark master ended this module's application. Its log, or its workers', says why."
        if not awaits_executors(context) or _master_knows_us(jvm, context):
            last_fine = time.monotonic()
    return f"The Spark master at {context.master()} has stopped answering, or has restarted."


def _master_knows_us(jvm: Any, context: Any) -> bool:
    # This is the one request that changes nothing, and that a master refuses to an application it does not know.
    answer = context.schedulerBackend().doKillExecutors(jvm.org.apache.spark.api.python.PythonUtils.toSeq([]))
    try:
        patience = jvm.scala.concurrent.duration.Duration.create(f"{CONNECT_SECONDS}s")
        return bool(jvm.scala.concurrent.Await.result(answer, patience))
    except Py4JJavaError:
        return False


def _address_towards(master: str) -> str:
    """Returns this machine's address as a master sees it. Spark would take a minute to give up, and not say why."""
    for place in master.removeprefix("spark://").split(","):
        try:
            parts = urlsplit(f"//{place}")
            with socket.create_connection((parts.hostname, parts.port or 0), CONNECT_SECONDS) as connection:
                return str(connection.getsockname()[0])
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
    raise Unreachable(f"The Spark master at {master} can't be reached: {cause}.")
