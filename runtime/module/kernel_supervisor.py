"""A supervisor is a kernel's parent. It relays output and progress, watches memory, and cleans up after the kernel.

None of this can live in the kernel, which may crash or never let go of the interpreter lock.

The server sends the kernel's options, then `begin`, `interrupt` and `finish`; closing its end stops the kernel.
It hears `log`, `progress`, `connected`, `finished` and `ended`.
"""

import gc
import os
import selectors
import shutil
import signal
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from runtime.module import kernel
from runtime.module.log import CutLog
from runtime.module.status import Status
from runtime.outside.places import Inside
from runtime.outside.watch import Watch
from runtime.processes import process_tree
from runtime.processes.wire import Wire
from runtime.protocol import Progress
from runtime.spark.service import SparkService

if TYPE_CHECKING:
    from runtime.spark.lease import SparkLease

BUSY_TICK = 0.05
IDLE_TICK = 1.0
# Idle kernels list their processes rarely, since a module keeps nine of them and a server has several modules.
IDLE_LISTING_INTERVAL = 30.0
PROGRESS_INTERVAL = 0.4
PIPE_BYTES = 1 << 20


def supervise(server: Wire, jobs: Wire, spark: SparkService | None, scratch: Path, memory_mb: int) -> None:
    for wire in (server, jobs):
        wire.connection.set_inheritable(False)
    options = server.receive()
    if options is None:
        return
    status, inside = Status(), Inside(scratch.resolve(), os.getppid(), spark.pid if spark else None)
    watch = Watch(
        inside, status, lambda step, place: server.send(event="connected", step=step, place=place), os.environ["TMPDIR"]
    )
    folder = Path(tempfile.mkdtemp(prefix="", dir=scratch))
    process_tree.use_for_temporary_files(folder)
    os.environ["HOME"] = str(folder)
    lease = spark.lease(folder, status, watch.path) if spark else None
    Supervisor(server, jobs, status, watch, lease, memory_mb, **options).serve()
    del lease
    # Collecting a proxy frees its Java object.
    gc.collect()
    shutil.rmtree(folder, ignore_errors=True)


class Supervisor:
    def __init__(
        self,
        server: Wire,
        jobs: Wire,
        status: Status,
        watch: Watch,
        lease: "SparkLease | None",
        memory_mb: int,
        expects_r: bool,
    ) -> None:
        self._server = server
        self._status = status
        self._watch = watch
        self._lease = lease
        self._memory_mb = memory_mb
        self._log = CutLog()
        self._unsent = ""
        self._busy = threading.Event()
        self._closing = threading.Event()
        self._began = self._family_listed = time.monotonic()
        self._output, output = os.pipe()
        os.set_blocking(self._output, False)

        def become_kernel() -> None:
            server.close()
            # The runner decides when an interrupt is heard, so that none can cost a job its reply.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            os.setsid()
            os.dup2(output, 1)
            os.dup2(output, 2)
            os.close(output)
            os.close(self._output)
            watch.enter()
            kernel.serve(jobs, status, lease, expects_r, watch.tell)

        process_tree.adopt_orphans()
        self._pid = process_tree.fork(become_kernel)
        self._family = [psutil.Process(self._pid)]
        jobs.close()

    def serve(self) -> None:
        if self._lease:
            self._lease.start()
        watcher = threading.Thread(target=self._report_progress)
        watcher.start()
        reason = self._relay()
        self._closing.set()
        process_tree.end_with_descendants(self._pid)
        self._watch.serve()
        self._finish_log()
        self._server.send(event="ended", reason=reason)
        self._busy.set()
        if self._lease:
            self._lease.stop()
        # Until now Spark could start tasks, whose workers would connect freely if they found no watch.
        self._watch.close()
        watcher.join()

    def _relay(self) -> str:
        """Returns why the kernel must end."""
        last_tick = 0.0
        while True:
            timeout = BUSY_TICK if self._busy.is_set() else IDLE_TICK
            readable = _readable([self._server.connection.fileno(), self._output, *self._watch.descriptors], timeout)
            self._read_output()
            if not readable.isdisjoint(self._watch.descriptors):
                self._watch.serve()
            if self._server.connection.fileno() in readable:
                if (message := self._server.receive()) is None:
                    return "The job was stopped."
                self._obey(message["do"])
            if time.monotonic() - last_tick >= BUSY_TICK:
                last_tick = time.monotonic()
                self._send_log()
                if self._busy.is_set():
                    self._watch.sample(self._family)
                if (code := process_tree.reap().get(self._pid)) is not None:
                    return f"Python ended before the code had finished ({process_tree.describe_exit(code)})."
                if self._is_over_memory():
                    return f"The code used more than its limit of {self._memory_mb:,} MB of memory."

    def _obey(self, order: str) -> None:
        if order == "begin":
            self._began = time.monotonic()
            self._busy.set()
        elif order == "interrupt":
            with suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGINT)
            self._end_work()
        elif order == "finish":
            self._watch.serve()
            self._watch.finish()
            self._finish_log()
            self._busy.clear()
            # A console's lease goes on, so the Spark work of each command is ended here.
            self._end_work()
            self._server.send(event="finished")

    def _end_work(self) -> None:
        self._status.forget_progress()
        if self._lease:
            self._lease.cancel()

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
            # Listing reads all of /proc, so it is done less often than measuring, and not at all for a short job.
            now = time.monotonic()
            is_long_job = self._busy.is_set() and now - self._began > IDLE_TICK
            if now - self._family_listed > (IDLE_TICK if is_long_job else IDLE_LISTING_INTERVAL):
                self._family, self._family_listed = psutil.Process().children(recursive=True), now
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
                progress = self._status.progress() or (self._lease.progress() if self._lease else reported)
                if progress != reported:
                    self._server.send(event="progress", **asdict(progress))
                    reported = progress


def _readable(descriptors: list[int], timeout: float) -> set[int]:
    """A listener whose processes have all ended counts too, which `select` would not report."""
    with selectors.PollSelector() as selector:
        for descriptor in descriptors:
            selector.register(descriptor, selectors.EVENT_READ)
        return {key.fd for key, _ in selector.select(timeout)}
