"""A kernel shows its supervisor what it is doing in memory that they share, so that neither waits for the other."""

import mmap
import time

from runtime.protocol import Progress

AWAITS_SPARK, SHARE_DONE, REPORTED_AT, STEP, IS_OFFLINE = range(5)
# DuckDB reports ten times a second, so after this long it has finished or left the query to Spark.
CURRENT_SECONDS = 2


class Status:
    def __init__(self) -> None:
        self._values = memoryview(mmap.mmap(-1, mmap.PAGESIZE)).cast("d")
        self.step = -1

    @property
    def step(self) -> int:
        """This is the number of the plan's step that is being computed, or -1 between jobs."""
        return int(self._values[STEP])

    @step.setter
    def step(self, number: int) -> None:
        self._values[STEP] = number

    @property
    def is_offline(self) -> bool:
        """An offline step may open no connection. That also holds for what it leaves running after its job."""
        return bool(self._values[IS_OFFLINE])

    @is_offline.setter
    def is_offline(self, value: bool) -> None:
        self._values[IS_OFFLINE] = value

    @property
    def awaits_spark(self) -> bool:
        return bool(self._values[AWAITS_SPARK])

    @awaits_spark.setter
    def awaits_spark(self, value: bool) -> None:
        self._values[AWAITS_SPARK] = value

    def report_progress(self, share: float) -> None:
        """Notes how much of its query DuckDB has done, from 0 to 1."""
        self._values[SHARE_DONE], self._values[REPORTED_AT] = max(0, min(share, 1)), time.monotonic()

    def forget_progress(self) -> None:
        self._values[REPORTED_AT] = 0

    def progress(self) -> Progress | None:
        """Returns None if only Spark can say how far the job is."""
        if self.awaits_spark:
            return Progress(0, 0, awaits_spark=True)
        is_current = time.monotonic() - self._values[REPORTED_AT] < CURRENT_SECONDS
        return Progress(int(100 * self._values[SHARE_DONE]), 100) if is_current else None
