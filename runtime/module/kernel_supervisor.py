"""A supervisor is a kernel's parent. It relays output and progress, watches memory, and cleans up after the kernel.

None of this can live in the kernel, which may crash or never let go of the interpreter lock.

The server sends the kernel's keys, then `begin`, `interrupt` and `finish`; closing its end stops the kernel.
It hears `listening`, `log`, `progress`, `finished` and `ended`.
"""

import gc
import os
import select
import shutil
import signal
import socket
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from runtime.module import kernel
from runtime.module.backend import Backend, Lease
from runtime.module.log import CutLog
from runtime.processes import process_tree
from runtime.processes.wire import Message, Wire
from runtime.protocol import Progress

BUSY_TICK = 0.05
IDLE_TICK = 1.0
# Idle kernels list their processes rarely, since a module keeps six of them and a server has several modules.
IDLE_LISTING_INTERVAL = 30.0
PROGRESS_INTERVAL = 0.4
PIPE_BYTES = 1 << 20


def supervise(server: Wire, backend: Backend, scratch: Path, memory_mb: int) -> None:
    server.connection.set_inheritable(False)
    keys = server.receive()
    if keys is None:
        return
    folder = Path(tempfile.mkdtemp(prefix="", dir=scratch))
    process_tree.use_for_temporary_files(folder)
    os.environ["HOME"] = str(folder)
    Supervisor(server, keys, backend.lease(folder), memory_mb).serve()
    # Collecting a proxy frees its Java object.
    gc.collect()
    shutil.rmtree(folder, ignore_errors=True)


class Supervisor:
    def __init__(self, server: Wire, keys: Message, lease: Lease, memory_mb: int) -> None:
        self._server = server
        self._lease = lease
        self._memory_mb = memory_mb
        self._log = CutLog()
        self._unsent = ""
        self._busy = threading.Event()
        self._closing = threading.Event()
        self._family: list[psutil.Process] = []
        self._family_listed = 0.0
        self._output, output = os.pipe()
        os.set_blocking(self._output, False)
        ours, theirs = socket.socketpair()

        def become_kernel() -> None:
            server.close()
            ours.close()
            os.setsid()
            os.dup2(output, 1)
            os.dup2(output, 2)
            os.close(output)
            os.close(self._output)
            kernel.serve(Wire(theirs), keys, lease)

        process_tree.adopt_orphans()
        self._pid = process_tree.fork(become_kernel)
        theirs.close()
        self._kernel = Wire(ours)

    def serve(self) -> None:
        self._lease.start()
        if listening := self._kernel.receive():
            self._server.send(event="listening", **listening)
        watcher = threading.Thread(target=self._report_progress)
        watcher.start()
        reason = self._relay()
        self._closing.set()
        process_tree.end_own_descendants()
        self._finish_log()
        self._server.send(event="ended", reason=reason)
        self._lease.stop()
        self._busy.set()
        watcher.join()

    def _relay(self) -> str:
        """Returns why the kernel must end."""
        last_tick = 0.0
        while True:
            timeout = BUSY_TICK if self._busy.is_set() else IDLE_TICK
            readable, _, _ = select.select([self._server.connection.fileno(), self._output], [], [], timeout)
            self._read_output()
            if self._server.connection.fileno() in readable:
                if (message := self._server.receive()) is None:
                    return "The job was stopped."
                self._obey(message["do"])
            if time.monotonic() - last_tick >= BUSY_TICK:
                last_tick = time.monotonic()
                self._send_log()
                if (code := process_tree.reap().get(self._pid)) is not None:
                    return f"Python ended before the code had finished ({process_tree.describe_exit(code)})."
                if self._is_over_memory():
                    return f"The code used more than its limit of {self._memory_mb:,} MB of memory."

    def _obey(self, order: str) -> None:
        if order == "begin":
            self._busy.set()
        elif order == "interrupt":
            with suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGINT)
            self._lease.cancel()
        elif order == "finish":
            self._finish_log()
            self._busy.clear()
            # A console's lease goes on, so the Spark work of each command is ended here.
            self._lease.cancel()
            self._server.send(event="finished")

    def _read_output(self) -> None:
        with suppress(BlockingIOError):
            self._unsent += self._log.add(os.read(self._output, PIPE_BYTES))

    def _send_log(self) -> None:
        if self._unsent:
            self._server.send(event="log", text=self._unsent)
            self._unsent = ""

    def _finish_log(self) -> None:
        self._read_output()
        self._unsent += self._log.finish()
        self._log = CutLog()
        self._send_log()

    def _is_over_memory(self) -> bool:
        limit = self._memory_mb << 20
        try:
            # Listing reads all of /proc, so it is done less often than measuring.
            interval = IDLE_TICK if self._busy.is_set() else IDLE_LISTING_INTERVAL
            if not self._family or time.monotonic() - self._family_listed > interval:
                self._family, self._family_listed = psutil.Process().children(recursive=True), time.monotonic()
            if sum(process.memory_info().rss for process in self._family) <= limit:
                return False
            # The quick measure counts the pages that forks share once for each.
            return sum(process.memory_full_info().uss for process in self._family) > limit
        except psutil.Error:
            self._family_listed = 0.0
            return False

    def _report_progress(self) -> None:
        """Runs in a thread, so that a JVM that is slow to answer holds up neither the log nor a stop."""
        while self._busy.wait() and not self._closing.is_set():
            reported = Progress(0, 0)
            while not self._closing.wait(PROGRESS_INTERVAL) and self._busy.is_set():
                if (progress := self._lease.progress()) != reported:
                    self._server.send(event="progress", **asdict(progress))
                    reported = progress
