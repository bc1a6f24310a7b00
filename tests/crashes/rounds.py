"""One fault inside one operation, and all that must hold afterwards. benchmarks/faults.py runs these rounds."""

import os
import random
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import httpx
import psutil

from builds.modules import ready_kernels
from common.storage import ABANDONED_AFTER_SECONDS
from runtime.processes.process_tree import adopt_orphans
from tests.crashes.faults import FAULTS, SizeLimit, SmallDisk, query, victims
from tests.crashes.loads import KILLS, Loads
from tests.crashes.strike import UNFINISHED, Strike
from tests.crashes.work import OPERATIONS, JobFailed, Work
from tests.support.server import eventually

# Of the rounds whose fault needs no JVM.
SPARK_SHARE = 0.1
PATIENCE_SECONDS = 120
LOST_BATCH_JOBS = """
    SELECT count(*) FROM builds_job job JOIN builds_build build ON build.id = job.build_id
    WHERE NOT interactive AND job.status != 'succeeded'
"""
LIVE_MODULES = "SELECT build_id FROM builds_sparkmodule WHERE state IN ('starting', 'ready')"


@dataclass
class Round:
    seed: int
    fault: str
    operation: str
    spark: bool
    step: str = ""
    # Whether a request or a job of the operation was still under way once the fault had struck.
    inside: bool = False
    # What the user was told, if the operation did not go through.
    told: str = ""
    broken: str = ""
    seconds: float = 0

    @classmethod
    def of(cls, seed, chance):
        """Any twenty seeds in a row hold every pair of fault and operation."""
        fault, operation = FAULTS[seed % len(FAULTS)], OPERATIONS[seed % len(OPERATIONS)]
        computes = operation in ("run", "build", "merge")
        return cls(seed, fault, operation, computes and (fault == "jvm" or chance.random() < SPARK_SHARE))


class Rig:
    def __init__(self, server):
        # A process that outlives its parent then becomes a child of this one, where it can be found.
        adopt_orphans()
        self.server = server
        self.disk = (SmallDisk if server.home.is_mount() else SizeLimit)(server)
        self.durations = defaultdict(list)
        self.work = Work(self.server)

    def play(self, seed):
        played = Round.of(seed, chance := random.Random(seed))
        return self._recorded(played, lambda: self._play(played, chance))

    def kill_in_commit(self, number):
        how, node, point = KILLS[number % len(KILLS)]
        played = Round(number, "server", f"{how} of {node}", False, point, inside=True)
        return self._recorded(played, lambda: self._kill_in_commit(how, node, point))

    def collect(self):
        """Collects as if days had passed. Returns the files that are then left, and that no dataset or job needs."""
        home, long_ago = self.server.home, time.time() - 2 * ABANDONED_AFTER_SECONDS
        for path in (home / "data").rglob("*"):
            os.utime(path, (long_ago, long_ago))
        self.server.cli("collect", "--older-than", 0, "--uploads-older-than", 0)
        named = {home / "data" / path for (path,) in query(self.server, "SELECT path FROM catalog_datafile")}
        return sorted({*home.glob("data/*/*"), *home.glob("jobs/**/*.parquet")} - named)

    @cached_property
    def _loads(self):
        return Loads(self.server)

    def _kill_in_commit(self, how, node, point):
        self._loads.kill(how, node, point)
        self._start_again()
        self._await(lambda: not query(self.server, UNFINISHED), "A job never ended")
        self._loads.check(how, node)

    def _start_again(self):
        self.server.process.wait()
        self._await(lambda: not self._strays(), "A process outlived the server")
        self.server.start()

    def _recorded(self, played, play):
        began = time.monotonic()
        try:
            play()
        except (AssertionError, JobFailed, httpx.HTTPError) as error:
            played.broken = f"{type(error).__name__}: {_cause(error)}"
            if played.fault == "disk":
                self.disk.free()
            self.server.stop()
            self.server.start()
            self.work = Work(self.server)
        played.seconds = time.monotonic() - began
        return played

    def _play(self, played, chance):
        work, logged = self.work, self.server.log.stat().st_size
        pipeline = work.spark if played.spark else work.pandas
        lost = query(self.server, LOST_BATCH_JOBS)
        if played.fault == "disk":
            self.disk.prepare(chance)
        elif played.fault != "server" and played.operation in ("upload", "writeback"):
            # These use no module, so a run beside them gives the fault something to kill.
            work.aside.start("on_spark" if played.fault == "jvm" else "in_python")
            eventually(lambda: victims(self.server, played.fault))
        with work.typing() as errors:
            if error := Strike(self, played, chance).during(pipeline):
                played.told = _cause(error)
                errors.append(error)
        for error in errors:
            assert _is_explained(played, error), f"The fault does not explain this: {_cause(error)}"

        if played.fault == "server":
            self._start_again()
        self._await(lambda: not query(self.server, UNFINISHED), "A job never ended")
        assert played.fault != "server" or query(self.server, LOST_BATCH_JOBS) == lost, "A build was not resumed."
        work.check()
        work.next_build(played.operation, pipeline)
        work.check()
        self._await(self._is_tidy, "A process or a module's record is left over")
        assert played.fault == "disk" or b"Traceback" not in self.server.log.read_bytes()[logged:], "See the log."

    def _await(self, condition, complaint):
        try:
            eventually(condition, PATIENCE_SECONDS)
        except AssertionError:
            raise AssertionError(f"{complaint}: {query(self.server, LIVE_MODULES)} {self._strays()}") from None

    def _strays(self):
        """The processes that lost their parent, and still run."""
        orphans = [child for child in psutil.Process().children() if child.pid != self.server.process.pid]
        return [orphan for orphan in orphans if not os.waitpid(orphan.pid, os.WNOHANG)[0]]

    def _is_tidy(self):
        """All that runs is the interactive module, if it has a record, with the kernels that it keeps ready."""
        live, reapers = query(self.server, LIVE_MODULES), psutil.Process(self.server.process.pid).children()
        limits = {"jvm": 1, "kernel": ready_kernels.FRESH_WHEN_WARM + ready_kernels.KEPT_FOR_SQL}
        within = all(len(victims(self.server, kind)) <= limit * len(live) for kind, limit in limits.items())
        return live in ([], [(None,)]) and len(reapers) == len(live) and within and not self._strays()


def _cause(error):
    if isinstance(error, httpx.HTTPStatusError):
        return f"{error.response.status_code} {error.response.text[:200]}"
    return str(error)[:600]


def _is_explained(played, error):
    """A fault fails only what depends on it, and the user is told a cause."""
    if isinstance(error, httpx.TransportError):
        return played.fault == "server"
    if isinstance(error, httpx.HTTPStatusError):
        return played.fault == "disk" and "disk" in error.response.text
    return "The engine failed" not in str(error) and (played.fault == "disk" or played.operation != "writeback")
