"""Letting a fault fall inside an operation."""

import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from tests.crashes.faults import query, victims
from tests.crashes.work import JobFailed

# Where the fault is aimed, with each step's share of the rounds.
STEPS = {
    "run": {"edit": 1, "queued": 2, "running": 7},
    "build": {"edit": 1, "queued": 2, "running": 7},
    "merge": {"edit": 2, "running": 3, "complete": 5},
    "upload": {"send": 2, "commit": 8},
    "writeback": {"edit": 3, "job": 7},
}
# Until a step has been timed.
GUESSED_SECONDS = {"queued": 1, "running": 0.5}
SHORT_STEP_SECONDS = 0.03
UNFINISHED = "SELECT source_id FROM builds_job WHERE status IN ('queued', 'running')"


class Strike:
    """Falls at a random fraction of a step's usual time, or as soon after as the server is at work on the operation."""

    def __init__(self, rig, played, chance):
        self._rig, self._played = rig, played
        [self._aim] = chance.choices(*zip(*STEPS[played.operation].items(), strict=True))
        self._fraction, self._full_seconds = chance.random(), chance.uniform(0.5, 2)
        self._reached, self._struck, self._over = threading.Event(), threading.Event(), threading.Event()
        self._step, self._since = "", 0

    def during(self, pipeline):
        """Repeats the operation until the fault has struck. Returns the error that it ended with, if any."""
        work = self._rig.work
        work.on_step, work.is_writing = self._on_step, False
        with ThreadPoolExecutor(1) as thread:
            striking = thread.submit(self._strike)
            try:
                while not self._struck.is_set() and not striking.done():
                    getattr(work, self._played.operation)(pipeline)
                    self._on_step("")
            except (JobFailed, httpx.HTTPError) as error:
                if not self._struck.is_set():
                    raise
                return error
            finally:
                work.on_step = lambda name: None
                self._over.set()
                self._reached.set()
                striking.result()

    def _durations(self, step):
        return self._rig.durations[self._played.operation, self._played.spark, step]

    def _on_step(self, name):
        if self._step and not self._struck.is_set():
            self._durations(self._step).append(time.monotonic() - self._since)
        self._step, self._since = name, time.monotonic()
        if name == self._aim:
            self._reached.set()

    def _strike(self):
        self._reached.wait()
        usual = statistics.median(self._durations(self._aim) or [GUESSED_SECONDS.get(self._aim, SHORT_STEP_SECONDS)])
        self._over.wait(self._fraction * usual)
        played, disk = self._played, self._rig.disk
        while (doomed := self._doomed()) is None or not self._is_under_way():
            if self._over.wait(0.002 if doomed is not None else 0.02):
                return
        played.step = self._step
        self._struck.set()
        for process in doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        if played.fault == "disk":
            disk.fill()
        played.inside = self._is_under_way()
        if played.fault == "disk":
            self._over.wait(self._full_seconds)
            disk.free()

    def _doomed(self):
        """The processes to kill, or None while there is none yet."""
        fault, server = self._played.fault, self._rig.server
        if fault in ("kernel", "jvm"):
            return victims(server, fault) or None
        return [psutil.Process(server.process.pid)] if fault == "server" else []

    def _is_under_way(self):
        work = self._rig.work
        aside = (work.aside.id.replace("-", ""),)
        return work.is_writing or any(source != aside for source in query(self._rig.server, UNFINISHED))
