"""What a server and its modules take of the machine."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import psutil

from benchmarks.peers.pipeline import Failed
from tests.support.server import Server

Sample = TypeVar("Sample")

# This is longer than the server waits before it replaces a spare.
IDLE_SECONDS = 4
# A module that is starting or warming up takes more than a core.
IDLE_CORES = 0.3
PATIENCE_SECONDS = 300


def wait_until_idle(server: Server) -> None:
    calm, used = 0, _processor_seconds(server)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while calm < IDLE_SECONDS:
        if time.monotonic() > deadline:
            raise Failed("The server does not become idle.")
        time.sleep(1)
        before, used = used, _processor_seconds(server)
        calm = calm + 1 if abs(used - before) < IDLE_CORES else 0


def in_modules(server: Server) -> list[psutil.Process]:
    return psutil.Process(server.process.pid).children(recursive=True)


def has_jvm(server: Server) -> bool:
    for process in in_modules(server):
        with suppress(psutil.NoSuchProcess):
            if process.name() == "java":
                return True
    return False


def own_processor_seconds(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def memory(server: Server) -> dict[str, float]:
    """In MB, with pages that processes share divided among them."""
    sizes = Counter({"server": psutil.Process(server.process.pid).memory_full_info().pss, "JVM": 0, "Python": 0})
    for process in in_modules(server):
        with suppress(psutil.NoSuchProcess):
            sizes["JVM" if process.name() == "java" else "Python"] += process.memory_full_info().pss
    return {name: size / 1e6 for name, size in sizes.items()}


@contextmanager
def sampling(measure: Callable[[], Sample], seconds: float) -> Iterator[list[Sample]]:
    samples, is_over = [measure()], threading.Event()

    def sample() -> None:
        while not is_over.wait(seconds):
            samples.append(measure())

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        is_over.set()
        thread.join()


def _processor_seconds(server: Server) -> float:
    total = 0.0
    for process in [psutil.Process(server.process.pid), *in_modules(server)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
