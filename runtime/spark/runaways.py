"""A runaway is a task that goes on after Spark has killed it, as some of Spark's generated loops do.

On a cluster, Spark's task reaper ends their executor. On one machine it only logs, and they would keep their slots.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from py4j.protocol import Py4JError

CHECK_SECONDS = 1
# Spark itself takes up to four seconds to stop a task that is inside a Python function.
PATIENCE_SECONDS = 6
REAPER_SETTINGS = {"spark.task.reaper.enabled": "true", "spark.task.reaper.killTimeout": f"{PATIENCE_SECONDS}s"}


def watch(jvm: Any, on_found: Callable[[], None]) -> None:
    """Gives runaways' slots to other jobs until the JVM ends, which alone ends their threads."""
    spark = jvm.org.apache.spark
    with suppress(Py4JError):
        context = spark.SparkContext.getOrCreate()
        running = context.taskScheduler().taskIdToTaskSetManager()
        unwanted_since: dict[int, float] = {}
        while True:
            time.sleep(CHECK_SECONDS)
            now, entries = time.monotonic(), () if running.isEmpty() else running.entrySet().toArray()
            # A task set is a zombie once its job has been canceled or has failed.
            unwanted = [entry.getKey() for entry in entries if entry.getValue().isZombie()]
            unwanted_since = {task: unwanted_since.get(task, now) for task in unwanted}
            for task, since in unwanted_since.items():
                if now - since >= PATIENCE_SECONDS:
                    on_found()
                    killed, no_reason = spark.TaskState.KILLED(), jvm.java.nio.ByteBuffer.allocate(0)
                    context.schedulerBackend().statusUpdate(task, killed, no_reason)
