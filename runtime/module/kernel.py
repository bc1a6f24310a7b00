"""This Jupyter kernel takes a job as JSON in an execute request's code, and replies with the job's outcome."""

import asyncio
import faulthandler
import io
import json
import sys
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
from ipykernel.displayhook import ZMQDisplayHook
from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
from traitlets.config import Config

from runtime.job import Runner
from runtime.module.backend import Lease
from runtime.processes.wire import Message, Wire
from runtime.protocol import Request


class JobKernel(Kernel):
    """The kernel has no IPython shell, so nodes are plain Python and behave as they would in a script."""

    implementation = "flintbook"
    implementation_version = "1"
    language_info = {"name": "python"}
    banner = ""
    runner: Runner

    def pre_handler_hook(self) -> None:
        """The runner decides when an interrupt is heard, so that none can cost a job its reply."""

    def post_handler_hook(self) -> None:
        pass

    async def do_execute(self, code: str, silent: bool, *_: Any, **__: Any) -> Message:
        loop = asyncio.get_running_loop()
        # Hiding the running loop lets a node call `asyncio.run`.
        asyncio._set_running_loop(None)
        try:
            outcome = self.runner.run(Request.from_json(json.loads(code)))
        finally:
            asyncio._set_running_loop(loop)
            # A node may have replaced or closed the standard streams.
            _open_standard_streams()
        spark_lost = outcome.failure is not None and self.runner.session.is_lost()
        return {"status": "ok", "outcome": asdict(outcome), "spark_lost": spark_lost}


class JobKernelApp(IPKernelApp):
    """The app reads and writes no files, since an earlier job could have left some, and it needs no heartbeat."""

    def load_config_file(self, *_: Any, **__: Any) -> None:
        pass

    def init_connection_file(self) -> None:
        pass

    def write_connection_file(self, **_: Any) -> None:
        pass

    def init_heartbeat(self) -> None:
        pass

    def init_io(self) -> None:
        """Output stays on the standard descriptors, where that of child processes and C code is too."""
        self.displayhook = ZMQDisplayHook(self.session, self.iopub_socket)


def serve(supervisor: Wire, keys: Message, lease: Lease) -> None:
    np.random.seed()
    _open_standard_streams()
    faulthandler.enable(2, all_threads=False)
    asyncio.set_event_loop(asyncio.new_event_loop())
    session = lease.session()

    config = Config({"Session": {"key": keys["key"].encode()}})
    app = JobKernelApp.instance(config=config, kernel_class=JobKernel, ip="127.0.0.1", log_level="CRITICAL")
    app.curve_publickey, app.curve_secretkey = keys["curve_publickey"].encode(), keys["curve_secretkey"].encode()
    app.initialize([])
    app.kernel.runner = Runner(session)
    if keys["expects_r"]:
        app.kernel.runner.start_r()
    supervisor.send(port=app.shell_port)
    supervisor.close()
    app.start()


def _open_standard_streams() -> None:
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        stream = getattr(sys, name)
        with suppress(Exception):
            stream.flush()
        raw = io.FileIO(descriptor, "w", closefd=False)
        setattr(sys, name, io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", "backslashreplace", line_buffering=True))
