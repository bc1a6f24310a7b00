"""Spark's Python workers serve all of a module's jobs, so each puts itself under the watch of its own task's job."""

import os
import socket
from array import array
from contextlib import suppress
from typing import Any

from pyspark import TaskContext

from runtime.outside import seccomp
from runtime.protocol import WATCH_PROPERTY


def install() -> None:
    set_context = TaskContext._setTaskContext

    def set_and_enrol(context: Any) -> None:
        set_context(context)
        # A worker that is used again would outlive its job's watch, and could then connect to nothing.
        if context and not os.environ.get("SPARK_REUSE_WORKER") and (path := context.getLocalProperty(WATCH_PROPERTY)):
            _enrol(path)

    TaskContext._setTaskContext = set_and_enrol


def _enrol(path: str) -> None:
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as watch:
        watch.connect(path)
        if (listener := seccomp.hold_connects()) is not None:
            # The path ends in the supervisor's process id.
            seccomp.show_calls_to(int(path.rpartition("-")[2]))
            try:
                watch.sendmsg([b"{}"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [listener]))])
            finally:
                # A listener that stayed here would hold each call for ever.
                os.close(listener)
