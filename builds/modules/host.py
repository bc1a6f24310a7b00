"""The host starts, watches and ends a module's processes."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from builds.modules import folders, leftovers
from builds.modules.class_archive import archive_file
from builds.modules.java import java_home
from builds.modules.kernel import Listener
from builds.modules.sandbox import sandboxed
from runtime import shared_code
from runtime.processes.wire import START_SPARK, encode
from runtime.protocol import AcceleratorLimits
from runtime.spark.cluster import is_cluster

START_SECONDS = 300
STARTUP_LOG_LENGTH = 100_000
STOPPED = "The module was stopped."
HOST_ENDED = "The module's main process ended."


@dataclass(frozen=True)
class ModuleConfig:
    driver_memory_mb: int = 4096
    kernel_memory_mb: int = 8192
    spark_master: str = "local[*]"
    java_options: tuple[str, ...] = ()
    spark_settings: dict[str, str] = field(default_factory=dict)
    # The environment's own packages go before the server's. The module reads them and never writes them.
    packages: Path | None = None
    # The module reads this folder of checkouts too.
    shared_code: Path | None = None
    ancestor_cache_mb: int = 2048
    # On a cluster, a query whose files are larger in all is left to Spark.
    accelerated_input_mb: int = 1024

    @property
    def limits(self) -> AcceleratorLimits:
        # DuckDB's limit does not cover all that it allocates, and the rest of the kernel needs room too.
        memory_mb = self.kernel_memory_mb // 4
        return AcceleratorLimits(memory_mb, self.accelerated_input_mb if is_cluster(self.spark_master) else None)


class ModuleDied(Exception):
    pass


class Host(Listener):
    """A host launches the module's processes as soon as it is made."""

    def __init__(self, folder: Path, config: ModuleConfig, with_spark: bool, on_runaway: Callable[[], None]) -> None:
        self.has_spark = with_spark
        self._folder = folder
        self._on_runaway = on_runaway
        self._output = ""
        self.has_runaway = False
        self._ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._spark_ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.death: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        inputs, scratch, staging = (folder / name for name in (folders.INPUTS, folders.SCRATCH, folders.STAGING))
        for each in (inputs, scratch, staging):
            each.mkdir(mode=0o700)
        java, archive = java_home(), archive_file()
        # Java passes over an archive that does not suit it.
        sharing = [f"-XX:SharedArchiveFile={archive}"] if os.access(archive, os.R_OK) else []
        command = [str(java / "bin" / "java"), *sharing, *config.java_options]
        self.control, theirs = socket.socketpair()
        passed_on = ("driver_memory_mb", "kernel_memory_mb", "spark_master", "spark_settings")
        settings = {name: getattr(config, name) for name in passed_on}
        self.control.sendall(encode(settings | {"java": command, "with_spark": with_spark}))
        python = config.packages / folders.VENV / "bin" / "python" if config.packages else sys.executable
        r_library = {"R_LIBS": str(config.packages / folders.R_LIBRARY)} if config.packages else {}
        code = {shared_code.VARIABLE: str(config.shared_code or "")}
        launch = sandboxed(
            [str(python), "-m", "runtime.module.host", str(theirs.fileno())],
            scratch,
            read=[inputs, java, archive, *filter(None, [config.packages, config.shared_code])],
            write=[staging],
        )
        with theirs, leftovers.lock_reaper_file(folder) as lock:
            self._reaper = subprocess.Popen(
                [sys.executable, "-m", "runtime.processes.reaper", str(lock.fileno()), *launch.command],
                env=launch.environment | r_library | code | {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"},
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno(), lock.fileno()],
                start_new_session=True,
            )
            lock.write(str(self._reaper.pid))
        assert self._reaper.stdout
        self._pipe = self._reaper.stdout.fileno()
        asyncio.get_running_loop().add_reader(self._pipe, self._read_output)
        self._listening = asyncio.create_task(self._listen())

    @property
    def startup_log(self) -> str:
        return self._output.replace(str(self._folder), "…")

    @property
    def is_spark_ready(self) -> bool:
        return self._spark_ready.done()

    def start_spark(self) -> None:
        self.has_spark = True
        try:
            self.control.send(START_SPARK)
        except OSError:
            self.declare_dead(HOST_ENDED)

    def log(self, text: str) -> None:
        self._output = (self._output + text)[-STARTUP_LOG_LENGTH:]

    async def ready(self) -> None:
        """Returns once the module can fork kernels."""
        await self._wait_for(self._ready)

    async def spark_ready(self) -> None:
        await self._wait_for(self._spark_ready)

    async def _wait_for(self, step: asyncio.Future[None]) -> None:
        either: list[asyncio.Future[Any]] = [step, self.death]
        await asyncio.wait(either, timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if not step.done():
            self.declare_dead(f"Spark did not start within {START_SECONDS} seconds.")
        self.check_alive()

    def check_alive(self) -> None:
        if self.death.done():
            raise ModuleDied(self.death.result())

    def declare_dead(self, reason: str) -> None:
        if not self.death.done():
            self.death.set_result(reason)

    async def stop(self) -> None:
        self.declare_dead(STOPPED)
        assert self._reaper.stdin and self._reaper.stdout
        self._reaper.stdin.close()
        await asyncio.to_thread(self._wait_for_reaper)
        asyncio.get_running_loop().remove_reader(self._pipe)
        self._reaper.stdout.close()
        self._listening.cancel()
        self.control.close()

    def _wait_for_reaper(self) -> None:
        leftovers.end_processes(self._folder)
        self._reaper.wait()

    def _read_output(self) -> None:
        data = os.read(self._pipe, 1 << 16)
        if not data:
            asyncio.get_running_loop().remove_reader(self._pipe)
        # Later output comes from jobs, and may show data to people who have no right to it.
        if not (self._ready.done() and self._spark_ready.done()):
            self.log(data.decode(errors="replace"))

    async def _listen(self) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=self.control.dup())
        try:
            with suppress(OSError, ValueError, RecursionError):
                while line := await reader.readline():
                    match json.loads(line):
                        case {"event": "ready"} if not self._ready.done():
                            self._ready.set_result(None)
                        case {"event": "spark_ready"} if not self._spark_ready.done():
                            self._spark_ready.set_result(None)
                        case {"event": "runaway"}:
                            self.has_runaway = True
                            self._on_runaway()
                        case {"event": "died", "reason": str(reason)}:
                            self.declare_dead(reason[:500])
        finally:
            writer.close()
        what = "Spark" if self.has_spark else "The module"
        self.declare_dead(HOST_ENDED if self._ready.done() else f"{what} could not start. Its log says why.")
