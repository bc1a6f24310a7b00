"""Slots limit how many jobs of each kind one module, or the server itself, runs at once."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from runtime.protocol import Plan

WRITEBACK, CONNECTOR = "writeback", "connector"
LIMITS = {"python": 5, "sql": 5, "r": 1, WRITEBACK: 2, CONNECTOR: 4}


def needs(plan: Plan) -> frozenset[str]:
    """Returns the kinds of slot that a plan needs. A console has its own, so it answers while the others are full."""
    if plan.console:
        return frozenset({f"console {plan.console}"})
    return frozenset({step.language for step in plan.steps} & {"python", "r"} or {"sql"})


class Slots:
    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()
        self._waiting: dict[int, tuple[frozenset[str], asyncio.Event]] = {}

    def _free(self, kinds: frozenset[str]) -> bool:
        return all(self._taken[kind] < LIMITS.get(kind, 1) for kind in kinds)

    @asynccontextmanager
    async def hold(
        self, turn: int, kinds: frozenset[str], on_wait: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[None]:
        """Takes all the slots at once. Of the jobs that wait, the earliest turn goes first."""
        granted = asyncio.Event()
        self._waiting[turn] = kinds, granted
        try:
            # Jobs that waited for the module arrive together, and all should be queued before any gets a slot.
            await asyncio.sleep(0)
            self._grant()
            if not granted.is_set():
                await on_wait()
            await granted.wait()
            yield
        finally:
            if granted.is_set():
                self._taken.subtract(kinds)
            else:
                del self._waiting[turn]
            self._grant()

    def _grant(self) -> None:
        # The slots that an earlier job waits for are kept for it, or a job that needs two kinds could starve.
        kept: set[str] = set()
        for turn, (kinds, granted) in sorted(self._waiting.items(), key=lambda entry: entry[0]):
            if self._free(kinds) and not kinds & kept:
                self._taken.update(kinds)
                del self._waiting[turn]
                granted.set()
            else:
                kept |= kinds
