"""Kernels that have run nothing but queries. A query leaves nothing in Python or its session, so they serve again."""

from collections import deque
from weakref import WeakKeyDictionary

from builds.modules.kernel import Kernel
from runtime.protocol import Plan

# As many as a module has slots for SQL jobs.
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
        """For a kernel whose job has succeeded."""
        self._jobs[kernel] = jobs = self._jobs.get(kernel, 0) + 1
        kept = _is_only_sql(plan) and len(self.idle) < KEPT and jobs < JOBS_EACH
        if kept:
            self.idle.append(kernel)
        return kept


def _is_only_sql(plan: Plan) -> bool:
    return all(step.language == "sql" for step in plan.steps)
