"""Timing Flintbook's builds, on a server with default settings."""

import json
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.peers.pipeline import INPUTS, NODES, Workload
from tests.support.server import Server
from tests.support.workbooks import ACTIVE, Folder, Workbook

# Longer than the server waits before it replaces a spare.
IDLE_SECONDS = 5
# A module that is starting or warming up takes more than a core.
IDLE_CORES = 0.3
PATIENCE_SECONDS = 180
POLL_SECONDS = 0.1
FILES = """
import json
from catalog.datasets import heads
print(json.dumps({{str(id): [*map(str, head.paths())] for id, head in heads({datasets!r}, ["master"]).items()}}))
"""


def wait_until_idle(server: Server) -> None:
    calm, used = 0, _processor_seconds(server)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while calm < IDLE_SECONDS:
        if time.monotonic() > deadline:
            raise SystemExit("The server does not become idle.")
        time.sleep(1)
        before, used = used, _processor_seconds(server)
        calm = calm + 1 if abs(used - before) < IDLE_CORES else 0


def memory(server: Server) -> dict[str, float]:
    """In MB, with pages that processes share divided among them."""
    main = psutil.Process(server.process.pid)
    sizes = Counter({"server": main.memory_full_info().pss})
    for process in main.children(recursive=True):
        sizes["JVM" if process.name() == "java" else "Python"] += process.memory_full_info().pss
    return {name: size / 1e6 for name, size in sizes.items()}


def workbook_with_inputs(server: Server, workload: Workload) -> Workbook:
    folder = Folder(server)
    workbook = folder.workbook()
    for name in INPUTS:
        server.cli("upload", workload.input(name), f"{folder.path}/{name}")
        workbook.import_dataset(name, folder.find(name))
    return workbook


class Pipeline:
    """A workbook of the pipeline, which has never been built."""

    def __init__(self, server: Server, workload: Workload, environment: str) -> None:
        self._server, self._workload = server, workload
        self._workbook = workbook_with_inputs(server, workload)
        if environment != "default":
            self._workbook.edit({"op": "set_environment", "choice": {"profile": environment}, "base": {}})
            # An environment has a spare once it is in use.
            self._workbook.sql("first_use", "SELECT 1")
            self._workbook.succeed("first_use")
        for name, (_, query) in NODES.items():
            self._workbook.sql(name, query, saved=True)
        states = self._workbook.get("/states")
        self._datasets = {name: states[name]["dataset"]["id"] for name in NODES}

    def build(self, way: str, expected: str = "succeeded") -> float:
        """`way` is "command" or "API". Every job must end as `expected`, and one that is skipped has no module."""
        start = time.perf_counter()
        build = self._server.json("build", self._workbook.path) if way == "command" else self._build_by_api()
        seconds = time.perf_counter() - start
        ends = [(job["status"], job["module"] is None) for job in build["jobs"]]
        if ends != [(expected, expected == "skipped")] * len(NODES):
            raise SystemExit(f"Flintbook's jobs were to have {expected}: {build}")
        return seconds

    def check(self) -> None:
        files = json.loads(self._server.shell(FILES.format(datasets=list(self._datasets.values()))))
        self._workload.check("Flintbook", {name: [*map(Path, files[id])] for name, id in self._datasets.items()})

    def _build_by_api(self) -> dict:
        api = self._workbook.api
        build = api.post("/builds", {"datasets": list(self._datasets.values())})
        while build["status"] in ACTIVE:
            while api.get(f"/jobs/{build['jobs'][-1]['id']}")["status"] in ACTIVE:
                time.sleep(POLL_SECONDS)
            build = api.get(f"/builds/{build['id']}")
        return build


def _processor_seconds(server: Server) -> float:
    main, total = psutil.Process(server.process.pid), 0.0
    for process in [main, *main.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
