"""The host is a module's first process. It forks a kernel on request, and starts Spark when the server says so.

    reaper ─ host ─┬─ JVM ─ UDF workers
                   └─ supervisor ─ kernel      (one pair for each job or console)

A request for a kernel is a pair of sockets, passed over the control socket: one to the supervisor and one to the
kernel. Until Spark is wanted, the host imports next to nothing, and its kernels run only stored translations.
"""

import gc
import importlib
import os
import select
import socket
import sys
from functools import partial
from pathlib import Path

from runtime import shared_code
from runtime.module import kernel_supervisor
from runtime.processes import process_tree
from runtime.processes.wire import START_SPARK, Message, Wire
from runtime.spark.service import SparkService

# These modules are imported once here, so they cost a job nothing.
FOR_TRANSLATIONS = ("runtime.accelerator.reuse",)
FOR_CODE = (
    "runtime.job",
    "runtime.testing.job",
    "runtime.outside.spark_sources",
    "runtime.spark.lease",
    "pyspark.sql.functions",
    "pyspark.sql.window",
    "seaborn",
    "sklearn.linear_model",
    # PySpark and Arrow import the rest on first use.
    "pyarrow.pandas_compat",
    "pyspark.sql.classic.dataframe",
    "pyspark.sql.classic.window",
    "pyspark.testing.utils",
)


def main() -> None:
    server = Wire(socket.socket(fileno=int(sys.argv[1])))
    server.connection.set_inheritable(False)
    settings = server.receive()
    if settings is None:
        return
    shared_code.add_to_path()
    scratch = Path.cwd()
    process_tree.use_for_temporary_files(scratch)
    os.environ |= {
        "MPLBACKEND": "module://runtime.nodes.matplotlib_backend",
        "PYSPARK_PYTHON": sys.executable,
    }
    spark = _start_spark(settings, scratch, server) if settings["with_spark"] else None
    # A process's first database is slow to open. Closing it ends its threads, which a process that forks can't have.
    importlib.import_module("duckdb").connect().close()
    _import(FOR_TRANSLATIONS)
    server.send(event="ready")

    def supervise(descriptors: list[int]) -> None:
        server.close()
        orders, jobs = (Wire(socket.socket(fileno=descriptor)) for descriptor in descriptors)
        kernel_supervisor.supervise(orders, jobs, spark, scratch, settings["kernel_memory_mb"])

    while True:
        ended = process_tree.reap()
        if spark and (reason := spark.end_reason(ended)):
            return server.send(event="died", reason=reason)
        if select.select([server.connection], [], [], 0.25)[0]:
            request, descriptors, _, _ = socket.recv_fds(server.connection, 1, 2)
            if not request:
                return
            if request == START_SPARK:
                spark = _start_spark(settings, scratch, server)
            else:
                process_tree.fork(partial(supervise, descriptors))
            for descriptor in descriptors:
                os.close(descriptor)


def _start_spark(settings: Message, scratch: Path, server: Wire) -> SparkService:
    # The imports take a second or two, which the JVM can use if it is launched first.
    spark = SparkService(settings, scratch, server)
    for name in ("runtime.tables.corrections", "runtime.spark.shortcuts"):
        _import((name,))
        sys.modules[name].install()
    _import(FOR_CODE)
    return spark


def _import(names: tuple[str, ...]) -> None:
    # Imports leave little garbage, and looking for it would take a sixth of their time.
    gc.disable()
    for name in names:
        importlib.import_module(name)
    # Otherwise each fork's garbage collector would touch, and so copy, every shared page.
    gc.freeze()
    gc.enable()


if __name__ == "__main__":
    main()
