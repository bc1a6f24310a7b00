"""The host is a module's first process. It starts the backend, imports what nodes use, and forks a kernel on request.

    reaper ─ host ─┬─ JVM ─ UDF workers    (with Apache Spark)
                   └─ supervisor ─ kernel      (one pair for each job or console)

A request is a socket, passed over the control socket; the server talks to the new supervisor on it.
"""

import gc
import importlib
import os
import select
import socket
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from runtime.module.backend import Backend
from runtime.processes import process_tree
from runtime.processes.wire import Message, Wire
from runtime.spark.backend import SparkBackend

BACKENDS: dict[str, Callable[[Message, Path, Wire], Backend]] = {"spark": SparkBackend}
# These modules are imported once here, so they cost a job nothing.
WARM_IMPORTS = (
    "runtime.module.kernel_supervisor",
    "pyspark.sql.functions",
    "pyspark.sql.window",
    "seaborn",
    "sklearn.linear_model",
)


def main() -> None:
    server = Wire(socket.socket(fileno=int(sys.argv[1])))
    server.connection.set_inheritable(False)
    settings = server.receive()
    if settings is None:
        return
    scratch = Path.cwd()
    process_tree.use_for_temporary_files(scratch)
    os.environ |= {
        "MPLBACKEND": "module://runtime.nodes.matplotlib_backend",
        "PYSPARK_PYTHON": sys.executable,
    }
    backend = BACKENDS[settings["backend"]](settings, scratch, server)
    # The corrections come first, since Sail's client imports by name what they replace.
    importlib.import_module("runtime.tables.corrections").install()
    supervisor, *_ = [importlib.import_module(name) for name in (*WARM_IMPORTS, *backend.imports)]
    # Otherwise each fork's garbage collector would touch, and so copy, every shared page.
    gc.collect()
    gc.freeze()
    server.send(event="ready")

    def supervise(descriptor: int) -> None:
        server.close()
        supervisor.supervise(Wire(socket.socket(fileno=descriptor)), backend, scratch, settings["kernel_memory_mb"])

    while (reason := backend.end_reason(process_tree.reap())) is None:
        if select.select([server.connection], [], [], 0.25)[0]:
            request, descriptors, _, _ = socket.recv_fds(server.connection, 1, 1)
            if not request:
                return
            process_tree.fork(partial(supervise, descriptors[0]))
            os.close(descriptors[0])
    server.send(event="died", reason=reason)


if __name__ == "__main__":
    main()
