"""A module keeps kernels ready, so that a job need not wait for one.

A fresh kernel serves one job or console. One that has run only SQL is reused for SQL, since a query leaves nothing
behind in Python or its session.
"""

import asyncio
from collections import deque
from weakref import WeakKeyDictionary

from builds.modules.host import Host
from builds.modules.kernel import Kernel
from runtime.protocol import Plan

# A module keeps as many kernels for SQL as it has slots for SQL jobs.
KEPT_FOR_SQL = 5
FRESH_WHEN_WARM = 4
# A kernel remembers the text of its queries, so it does not serve for ever.
JOBS_EACH = 200
# Making kernels takes a core from short jobs, so it waits until none has been taken for this long.
REFILL_SECONDS = 0.8


class ReadyKernels:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._fresh: deque[Kernel] = deque()
        self._for_sql: deque[Kernel] = deque()
        self._fresh_wanted = 1
        self._jobs: WeakKeyDictionary[Kernel, int] = WeakKeyDictionary()
        self._refilling: asyncio.TimerHandle | None = None
        # Once a job has used R, the next kernel in line starts it ahead of need.
        self._has_used_r = False

    def add(self) -> Kernel:
        kernel = self._new(expects_r=self._has_used_r and not any(each.expects_r for each in self._fresh))
        self._fresh.append(kernel)
        return kernel

    def stock_up(self) -> None:
        """Keeps enough kernels from now on for the first jobs of a build."""
        self._fresh_wanted = FRESH_WHEN_WARM
        self._for_sql.extend(self._new() for _ in range(KEPT_FOR_SQL - len(self._for_sql)))
        self._refill()

    def take(self, plan: Plan) -> Kernel:
        while _is_only_sql(plan) and self._for_sql:
            if (kernel := self._for_sql.popleft()).is_alive:
                return kernel
        self._has_used_r |= plan.has_r
        self._fresh = deque(kernel for kernel in self._fresh if kernel.is_alive)
        kernel = min(self._fresh, key=lambda each: each.expects_r != plan.has_r, default=None) or self.add()
        self._fresh.remove(kernel)
        # A saved node's children come next, and their kernel can start while it runs.
        if plan.save and not _is_only_sql(plan) and not self._fresh:
            self.add()
        if self._refilling:
            self._refilling.cancel()
        self._refilling = asyncio.get_running_loop().call_later(REFILL_SECONDS, self._refill)
        return kernel

    def keep(self, kernel: Kernel, plan: Plan) -> bool:
        """Keeps a kernel whose job has succeeded, if it can serve again. Returns whether it was kept."""
        self._jobs[kernel] = jobs = self._jobs.get(kernel, 0) + 1
        can_serve = _is_only_sql(plan) and jobs < JOBS_EACH and kernel.has_spark == self._host.has_spark
        if kept := can_serve and len(self._for_sql) < KEPT_FOR_SQL:
            self._for_sql.append(kernel)
        return kept

    def take_all(self) -> list[Kernel]:
        kernels = [*self._fresh, *self._for_sql]
        self._fresh.clear()
        self._for_sql.clear()
        return kernels

    def _new(self, expects_r: bool = False) -> Kernel:
        return Kernel(self._host.control, self._host.has_spark, expects_r)

    def _refill(self) -> None:
        while len(self._fresh) < self._fresh_wanted and self._host.has_spark and not self._host.death.done():
            self.add()


def _is_only_sql(plan: Plan) -> bool:
    return plan.console is None and all(step.language == "sql" for step in plan.steps)
