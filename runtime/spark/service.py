"""A module has at most one JVM, which starts while the module is already taking jobs."""

import json
import mmap
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from py4j.protocol import Py4JError

from runtime.module.status import Status
from runtime.processes import process_tree
from runtime.processes.wire import Message, Wire
from runtime.spark import cluster, runaways
from runtime.spark.driver import Address, Driver, end_reason

if TYPE_CHECKING:
    from runtime.spark.lease import SparkLease


class SparkService:
    """The service launches the JVM without waiting for it, and tells the server `spark_ready`."""

    def __init__(self, settings: Message, scratch: Path, server: Wire) -> None:
        self._master = settings["spark_master"]
        try:
            self._driver = Driver(
                settings["java"], settings["driver_memory_mb"], self._master, scratch, settings["spark_settings"]
            )
        except cluster.Unreachable as error:
            server.send(event="died", reason=str(error))
            raise SystemExit from None
        self.pid = self._driver.pid
        # This memory is shared with every fork, so that a supervisor which is older than the JVM gets its address too.
        self._notice = mmap.mmap(-1, mmap.PAGESIZE)
        # The starter is a process, because the host forks and so must have no threads.
        self._starter = process_tree.fork(lambda: self._announce(server))

    def lease(self, folder: Path, status: Status, watch: str) -> "SparkLease":
        """Each new supervisor calls this."""
        # PySpark takes a second to import, which the JVM can use if it is launched first.
        from runtime.spark.lease import SparkLease

        self._driver.disown()
        return SparkLease(self._address, folder, status, watch)

    def end_reason(self, exit_codes: Mapping[int, int]) -> str | None:
        """Returns why Spark can't go on, if that follows from the end of these children of the host."""
        if exit_codes.get(self._starter):
            # The starter failed. Once no process holds its pipe, the JVM exits.
            self._driver.disown()
        if (code := exit_codes.get(self._driver.pid)) is None:
            return None
        return end_reason(code) if code < 0 or self._address() else "Spark could not start. Its log says why."

    def _announce(self, server: Wire) -> None:
        self._driver.disown()
        on_cluster = cluster.is_cluster(self._master)
        try:
            address = self._driver.wait_until_ready()
        except (Py4JError, cluster.Unreachable):
            if on_cluster:
                server.send(event="died", reason=cluster.not_accepted(self._master))
            raise
        written = json.dumps(asdict(address)).encode()
        server.send(event="spark_ready")
        self._notice[1 : 1 + len(written)] = written
        self._notice[0] = len(written)
        if on_cluster:
            server.send(event="died", reason=cluster.watch(address.connect().jvm))
        else:
            runaways.watch(address.connect().jvm, lambda: server.send(event="runaway"))

    def _address(self) -> Address | None:
        length = self._notice[0]
        return Address(**json.loads(self._notice[1 : 1 + length])) if length else None
