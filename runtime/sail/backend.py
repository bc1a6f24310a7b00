"""With Sail as a module's backend nothing is shared, so a job's work, memory and output are simply its kernel's."""

import os
from collections.abc import Mapping
from pathlib import Path

from runtime.module.backend import Lease, Session
from runtime.processes.wire import Message, Wire
from runtime.protocol import Progress

VARIABLES = {
    # With more partitions, Sail shuffles the rows of even a plain scan, and differently each time.
    "SAIL_EXECUTION__DEFAULT_PARALLELISM": "1",
    "SAIL_EXECUTION__BATCH_SIZE": "32768",
    # A console may be idle for a long time.
    "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(365 * 24 * 3600),
    "SAIL_RUNTIME__MEMORY_POOL__TYPE": "greedy",
    "RUST_LOG": "off",
    "GRPC_VERBOSITY": "NONE",
    "GRPC_ENABLE_FORK_SUPPORT": "0",
    # With a session in place, PySpark's builder asks for an address and then does not use it.
    "SPARK_REMOTE": "sc://unused.invalid",
    "SPARK_CONNECT_MODE_ENABLED": "1",
}


class SailBackend:
    imports: tuple[str, ...] = ("runtime.sail.session", "pyspark.sql.connect.window")

    def __init__(self, settings: Message, scratch: Path, server: Wire) -> None:
        # Past this size, a sort or an aggregation goes to disk, before the supervisor would end the kernel.
        memory = {"SAIL_RUNTIME__MEMORY_POOL__GREEDY__MAX_SIZE": str(settings["kernel_memory_mb"] * 2**20 * 2 // 3)}
        os.environ |= VARIABLES | memory
        server.send(event="spark_ready")

    def lease(self, folder: Path) -> Lease:
        return SailLease()

    def end_reason(self, exit_codes: Mapping[int, int]) -> str | None:
        return None


class SailLease:
    def session(self) -> Session:
        # Only the environments that run Sail have its packages.
        from runtime.sail.session import SailSession

        return SailSession()

    def start(self) -> None:
        pass

    def progress(self) -> Progress:
        """Sail reports no progress."""
        return Progress(0, 0)

    def cancel(self) -> None:
        """Interrupting the kernel already cancels Sail's work."""

    def stop(self) -> None:
        pass
