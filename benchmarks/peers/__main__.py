"""Times Flintbook beside Jupyter, Dagster, Sail and DuckDB: python -m benchmarks.peers [ROW...] [--alone]"""

import argparse
import asyncio
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median

from benchmarks.peers import browser, others, ours
from benchmarks.peers.pipeline import Workload
from builds.modules.archiving import make_archive
from tests.support.server import Server

MILLION = 1_000_000
# Each build's rows of flights, its environment, its target, and the ways in which it is started.
BUILDS = {
    "build-1m": (MILLION, "default", 0.4, ("command", "API")),
    "build-10m": (10 * MILLION, "default", 0.6, ("command",)),
    "fast-1m": (MILLION, "fast", 0.15, ("command", "API")),
    "fast-10m": (10 * MILLION, "fast", 0.2, ("command",)),
}
ROWS = ("memory", "previews", *BUILDS, "up-to-date")
UP_TO_DATE_BUILDS = 5


class Run:
    def __init__(self, server: Server, folder: Path, alone: bool) -> None:
        self._server, self._folder, self._alone = server, folder, alone
        self._workload = cache(self._write_workload)
        self._dagster = cache(self._time_peers)
        self._built: ours.Pipeline | None = None
        self.misses = 0

    def memory(self) -> None:
        ours.wait_until_idle(self._server)
        sizes = ours.memory(self._server)
        module = f"{sizes['JVM']:.0f} MB of JVM and {sizes['Python']:.0f} MB of Python"
        print(f"The idle server takes {sizes['server']:.0f} MB, and its warm spare module {module}", flush=True)

    def previews(self) -> None:
        workload = self._workload(MILLION)
        first, *later = browser.explore(self._server, workload)
        print("Flintbook after each edit:", *(f"{seconds:.2f}" for seconds in later))

        @cache
        def jupyter() -> list[float]:
            ours.wait_until_idle(self._server)
            times = others.explore_with_jupyter(workload)
            print("Jupyter after each edit:", *(f"{seconds:.2f}" for seconds in times[1:]))
            return times

        self._report("first preview", first, "a new Jupyter kernel", lambda: jupyter()[0], 0.2)
        self._report("preview after an edit", median(later), "a warm Jupyter cell", lambda: median(jupyter()[1:]), 1)

    def build(self, row: str) -> None:
        rows, environment, target, ways = BUILDS[row]
        for way in ways:
            self._built = ours.Pipeline(self._server, self._workload(rows), environment)
            ours.wait_until_idle(self._server)
            seconds = self._built.build(way)
            self._built.check()
            self._report(f"{row} by {way}", seconds, "Dagster", lambda: self._dagster(rows), target)

    def up_to_date(self) -> None:
        if self._built is None:
            self._built = ours.Pipeline(self._server, self._workload(MILLION), "default")
            self._built.build("API")
        ours.wait_until_idle(self._server)
        for way in ("command", "API"):
            seconds = median(self._built.build(way, expected="skipped") for _ in range(UP_TO_DATE_BUILDS))
            self._report(f"up-to-date by {way}", seconds, "Dagster", lambda: self._dagster(MILLION), 0.02)
        self._server.stop()
        seconds = median(self._built.build("command", expected="skipped") for _ in range(UP_TO_DATE_BUILDS))
        print(f"up-to-date by command, with no server: {seconds:.2f} s", flush=True)

    def _write_workload(self, rows: int) -> Workload:
        workload = Workload(self._folder / str(rows), rows)
        workload.write()
        ours.wait_until_idle(self._server)
        start = time.perf_counter()
        workload.build_with_duckdb()
        print(f"DuckDB, {rows:,} rows: {time.perf_counter() - start:.2f} s", flush=True)
        return workload

    def _time_peers(self, rows: int) -> float:
        ours.wait_until_idle(self._server)
        print(f"Sail alone, {rows:,} rows: {others.build_with('Sail', 'sail', self._workload(rows)):.2f} s")
        return others.build_with("Dagster", "spark", self._workload(rows))

    def _report(self, work: str, seconds: float, peer: str, time_peer: Callable[[], float], target: float) -> None:
        line = f"{work}: {seconds:.2f} s"
        if not self._alone:
            ratio = seconds / (theirs := time_peer())
            self.misses += ratio > target
            verdict = "MISSED" if ratio > target else "met"
            line += f", {peer} {theirs:.2f} s: {ratio:.3f}x, target {target}x, {verdict}"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("rows", metavar="ROW", nargs="*", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--alone", action="store_true", help="time no peer but DuckDB, which checks the results")
    options = parser.parse_args()
    for unknown in set(options.rows) - set(ROWS):
        parser.error(f"There is no row named {unknown}.")
    # As on any server that has once been idle.
    asyncio.run(make_archive())
    with tempfile.TemporaryDirectory() as folder, Server(folder, SPARE_MODULES=1) as server:
        run = Run(server, Path(folder), options.alone)
        for row in (row for row in ROWS if row in options.rows or not options.rows):
            if row in BUILDS:
                run.build(row)
            else:
                getattr(run, row.replace("-", "_"))()
    raise SystemExit(run.misses > 0)


if __name__ == "__main__":
    main()
