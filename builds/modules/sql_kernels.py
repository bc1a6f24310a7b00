"""Kernels that have run only SQL are reused, since a query leaves nothing behind in Python or its session."""

from collections import deque
from weakref import WeakKeyDictionary

from builds.modules.kernel import Kernel
from runtime.protocol import Plan

# A module keeps as many kernels as it has slots for SQL jobs.
KEPT = 5
# A kernel remembers the text of its queries, so it does not serve for ever.
JOBS_EACH = 200


class SqlKernels:
    def __init__(self) -> None:
        self.idle: deque[Kernel] = deque()
        self._jobs: WeakKeyDictionary[Kernel, int] = WeakKeyDictionary()

    def take(self, plan: Plan) -> Kernel | None:
        while _is_only_sql(plan) and self.idle:
            if (kernel := self.idle.popleft()).is_alive:
                return kernel
        return None

    def keep(self, kernel: Kernel, plan: Plan) -> bool:
        """Keeps a kernel whose job has succeeded, if it can serve again. Returns whether it was kept."""
        self._jobs[kernel] = jobs = self._jobs.get(kernel, 0) + 1
        kept = _is_only_sql(plan) and len(self.idle) < KEPT and jobs < JOBS_EACH
        if kept:
            self.idle.append(kernel)
        return kept


def _is_only_sql(plan: Plan) -> bool:
    return all(step.language == "sql" for step in plan.steps)
