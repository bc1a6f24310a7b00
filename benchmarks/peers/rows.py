"""Each row times Flintbook, and names the peer that it is held against. Peers are timed later, with no server up."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median

from benchmarks.peers import browser, others, ours, processes
from benchmarks.peers.pipeline import Workload
from tests.support.server import Server

MILLION = 1_000_000
UP_TO_DATE_BUILDS = 5
MEMORY_SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Figure:
    work: str
    seconds: float
    peer: str
    time_peer: Callable[[], float]
    # The ratio to the peer may be at most this. A figure with no target is only shown.
    target: float | None = None
    # With `--alone`, such a peer is not timed.
    is_outside: bool = True


class Rows:
    def __init__(self, folder: Path, rounds: int) -> None:
        self._folder, self._rounds = folder, rounds
        self._servers = ExitStack()
        self._server, self._inputs = cache(self._start_server), cache(self._upload)
        self._workload = cache(self._write_workload)
        self._dagster, self._duckdb = cache(self._time_dagster), cache(self._time_duckdb)
        self._built: ours.Pipeline | None = None

    def stop_server(self) -> None:
        self._servers.close()

    def scheduled(self) -> list[Figure]:
        first, *later = (self._workload(MILLION, batch) for batch in range(1 + self._rounds))
        (folder := self._folder / "without-spares").mkdir()
        with Server(folder, SPARE_MODULES=0) as server:
            pipeline = ours.Pipeline(ours.Inputs(server, first), ours.SQL)
            pipeline.build()
            schedule, times = pipeline.schedule_on_new_data(), []
            for workload in later:
                times.append(pipeline.rebuild_on(schedule, workload))
                pipeline.check()
        work = "Scheduled rebuild after new input, with no module and no spare"
        return [self._against_dagster(work, _median_of(work, times), MILLION, 0.15)]

    def memory(self) -> list[Figure]:
        processes.wait_until_idle(self._server())
        print("Idle, with a warm spare module:", _in_words(processes.memory(self._server())), flush=True)
        return []

    def build_1m(self) -> list[Figure]:
        return self._builds("Build, 1 million rows", MILLION, ours.SQL, 0.12)

    def build_10m(self) -> list[Figure]:
        return self._builds("Build, 10 million rows", 10 * MILLION, ours.SQL, 0.18)

    def dataframes(self) -> list[Figure]:
        return self._builds("Build of PySpark DataFrame nodes, 1 million rows", MILLION, ours.DATAFRAMES, 0.2)

    def unaccelerated(self) -> list[Figure]:
        work = "Build that can't be accelerated, 1 million rows"
        # The two take turns, so that a drift in the machine's speed falls on both.
        styles = (ours.KEPT_ON_SPARK, ours.ACCELERATION_OFF)
        times = [self._build(MILLION, style) for _ in range(self._rounds) for style in styles]
        on, off = _median_of(work, times[::2]), _median_of("With acceleration off", times[1::2])
        return [Figure(work, on, "Acceleration off", lambda: off, 1.05, is_outside=False)]

    def build_100m(self) -> list[Figure]:
        rows = 100 * MILLION
        pipeline = self._ready_pipeline(rows, ours.SQL)
        with processes.sampling(lambda: processes.memory(self._server()), MEMORY_SAMPLE_SECONDS) as samples:
            seconds = pipeline.build()
        pipeline.check()
        peak = max(samples, key=lambda sizes: sum(sizes.values()))
        print(f"Build, 100 million rows: {seconds:.2f} s. At the peak:", _in_words(peak), flush=True)
        time_duckdb = self._workload(rows, 0).build_with_duckdb
        return [Figure("Build, 100 million rows", seconds, "DuckDB alone", time_duckdb)]

    def previews(self) -> list[Figure]:
        first, *later = browser.explore(self._inputs(MILLION))
        print(f"First preview: {first:.2f} s", flush=True)
        jupyter = cache(partial(others.explore_with_jupyter, self._workload(MILLION, 0)))
        return [
            Figure("First preview in a workbook just opened", first, "New Jupyter kernel", lambda: jupyter()[0], 0.2),
            Figure(
                "Preview after an edit",
                _median_of("Preview after an edit", later),
                "Warm Jupyter cell",
                lambda: _median_of("Warm Jupyter cell", jupyter()[1:]),
                0.7,
            ),
        ]

    def up_to_date(self) -> list[Figure]:
        if self._built is None:
            self._built = ours.Pipeline(self._inputs(MILLION), ours.SQL)
            self._built.build()
        processes.wait_until_idle(self._server())
        work = "Build with all up to date"
        seconds = _median_of(work, (self._built.build_up_to_date() for _ in range(UP_TO_DATE_BUILDS)))
        self.stop_server()
        _median_of(f"{work}, and no server", (self._built.build_up_to_date() for _ in range(self._rounds)))
        return [self._against_dagster(work, seconds, MILLION, 0.02)]

    def _builds(self, work: str, rows: int, style: ours.Style, target: float) -> list[Figure]:
        seconds = _median_of(work, [self._build(rows, style) for _ in range(self._rounds)])
        beside_duckdb = Figure(work, seconds, "DuckDB alone", lambda: self._duckdb(rows), is_outside=False)
        return [self._against_dagster(work, seconds, rows, target), beside_duckdb]

    def _build(self, rows: int, style: ours.Style) -> float:
        pipeline = self._ready_pipeline(rows, style)
        before = processes.own_processor_seconds(self._server())
        seconds = pipeline.build()
        used = processes.own_processor_seconds(self._server()) - before
        print(f"  {seconds:.2f} s, with {used:.2f} s of processor time in the server", flush=True)
        pipeline.check()
        self._built = pipeline
        return seconds

    def _ready_pipeline(self, rows: int, style: ours.Style) -> ours.Pipeline:
        """The server is asked for first, so that its spare warms up while the inputs are written."""
        server = self._server()
        pipeline = ours.Pipeline(self._inputs(rows), style)
        processes.wait_until_idle(server)
        return pipeline

    def _against_dagster(self, work: str, seconds: float, rows: int, target: float) -> Figure:
        return Figure(work, seconds, "Dagster", lambda: self._dagster(rows), target)

    def _start_server(self) -> Server:
        # The tests' server keeps no spare. One is the default.
        return self._servers.enter_context(Server(self._folder, SPARE_MODULES=1))

    def _upload(self, rows: int) -> ours.Inputs:
        return ours.Inputs(self._server(), self._workload(rows, 0))

    def _write_workload(self, rows: int, batch: int) -> Workload:
        workload = Workload(self._folder / f"{rows}-{batch}", rows, batch)
        workload.write()
        workload.build_with_duckdb()
        return workload

    def _time_dagster(self, rows: int) -> float:
        times = (others.build_with_dagster(self._workload(rows, 0)) for _ in range(self._rounds))
        return _median_of(f"Dagster, {rows:,} rows", times)

    def _time_duckdb(self, rows: int) -> float:
        times = (self._workload(rows, 0).build_with_duckdb() for _ in range(self._rounds))
        return _median_of(f"DuckDB alone, {rows:,} rows", times)


def _median_of(work: str, times: Iterable[float]) -> float:
    times = list(times)
    print(f"{work}: {median(times):.2f} s, of", *(f"{seconds:.2f}" for seconds in times), flush=True)
    return median(times)


def _in_words(sizes: dict[str, float]) -> str:
    parts = ", ".join(f"{name} {size:,.0f} MB" for name, size in sizes.items())
    return f"{sum(sizes.values()):,.0f} MB ({parts})"
