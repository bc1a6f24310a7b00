"""The pool assigns the machine's modules, keeps spares, and caps how many there are."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from builds.engine.archiver import Archiver
from builds.engine.database import db
from builds.engine.managed_module import RUNAWAY, UPGRADED, ManagedModule
from builds.engine.slots import Slots
from builds.environments.choices import packages_of
from builds.environments.install_queue import InstallQueue
from builds.jobs.sessions import ModuleKey
from builds.models import SparkModule
from builds.specs import DEFAULT_ENVIRONMENT

# Starting a JVM takes the processor from running jobs, so a spare waits for a quiet moment.
QUIET_SECONDS = 3
RETRY_SPARE_SECONDS = 300
# Besides the default, this many environments have spares, each for `IN_USE` after its last use.
OTHERS_KEPT_WARM = 2
IN_USE = timedelta(days=1)


class Pool:
    def __init__(self, spares: int, on_change: Callable[[], None]) -> None:
        """`on_change` hears whenever the pool needs tending before the time that `tend` gave."""
        self.modules: list[ManagedModule] = []
        self.installs = InstallQueue(self._end_modules_of, on_unrecorded=on_change)
        self.server_slots = Slots()
        self._on_change = on_change
        self._spares = spares
        self._changed = asyncio.Event()
        self._calm = asyncio.Event()
        self._no_spare_before = 0.0
        self._last_uses: dict[str, datetime] = {}
        self._archiver = Archiver()

    async def recall_uses(self) -> None:
        """Loads when each environment was last used under earlier engines."""
        for environment, last_use in await db(_recent_uses) if self._spares else []:
            if await self.installs.turns_out_installed(environment):
                self._last_uses[environment] = last_use

    def find(self, key: ModuleKey) -> ManagedModule | None:
        own = [managed for managed in self._live() if managed.key == key and not managed.is_outdated]
        return min(own, key=lambda managed: managed.has_runaway, default=None)

    @asynccontextmanager
    async def lease(
        self, key: ModuleKey, with_spark: bool, on_wait: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[ManagedModule]:
        """Yields the key's module, which may still be starting. A leased module is neither idle nor evicted."""
        while (managed := self._obtain(key, with_spark)) is None:
            changed = self._changed
            self._make_room()
            await on_wait()
            await changed.wait()
        managed.jobs += 1
        self._calm.clear()
        try:
            yield managed
        finally:
            managed.jobs -= 1
            if managed.is_outdated and not managed.jobs:
                managed.end(UPGRADED)
            managed.last_used = time.monotonic()
            self._announce_change()

    async def prepare(self, key: ModuleKey) -> None:
        """Gets the key's module ready. At the cap it evicts none, but waits for one that is stopping."""
        if not await self.installs.turns_out_installed(key.environment):
            return
        while (managed := self._obtain(key, with_spark=True)) is None and len(self._live()) < len(self.modules):
            await self._changed.wait()
        self._on_change()
        if managed:
            await managed.record()

    def tend(self) -> datetime | None:
        """Stops idle modules, replaces claimed spares, and then archives Spark's classes. Returns when more is due."""
        now = time.monotonic()
        claimed = [managed for managed in self._live() if managed.key]
        for managed in claimed:
            if not managed.jobs and managed.has_runaway:
                managed.end(RUNAWAY)
            elif not managed.jobs and now >= managed.last_used + settings.MODULE_IDLE_SECONDS:
                managed.end("The module was idle.")
        quiet = all(h.is_settled and not h.jobs and now >= h.last_used + QUIET_SECONDS for h in claimed)
        if quiet and self._spares:
            self._keep_spares()
            self._calm.set()
        if self._spares and quiet and not any(managed.is_getting_ready for managed in self.modules):
            self._archiver.use_idle_time()
        else:
            self._archiver.give_way()
        return self._next_due(after=now)

    async def close(self, reason: str) -> None:
        for managed in self.modules:
            managed.end(reason)
        lives = [managed.life for managed in self.modules]
        await asyncio.gather(self.installs.close(), self._archiver.close())
        # Once the engine has lost its lease, each module fails to record its end. All must still be waited for.
        await asyncio.gather(*lives, return_exceptions=True)

    def _live(self) -> list[ManagedModule]:
        return [managed for managed in self.modules if managed.end_reason is None]

    def _next_due(self, after: float) -> datetime | None:
        now, today = time.monotonic(), timezone.now()
        idle_since = [managed.last_used for managed in self._live() if managed.key and not managed.jobs]
        times = [
            *(since + wait for since in idle_since for wait in (QUIET_SECONDS, settings.MODULE_IDLE_SECONDS)),
            *(now + (last_use + IN_USE - today).total_seconds() for last_use in self._last_uses.values()),
            self._no_spare_before,
            self._archiver.starts_at or 0,
        ]
        return min((today + timedelta(seconds=due - now) for due in times if due > after), default=None)

    def _keep_spares(self) -> None:
        recent = [name for name, last_use in self._last_uses.items() if timezone.now() - last_use < IN_USE]
        others = sorted(set(recent) - {DEFAULT_ENVIRONMENT}, key=self._last_uses.__getitem__, reverse=True)
        in_use = others[:OTHERS_KEPT_WARM]
        if time.monotonic() >= self._no_spare_before:
            in_use.insert(0, DEFAULT_ENVIRONMENT)
        spares = [managed for managed in self._live() if not managed.key]
        for managed in spares:
            if managed.environment not in (DEFAULT_ENVIRONMENT, *in_use):
                managed.end("Its environment is no longer in use.")
        for environment in in_use:
            lacks_one = sum(managed.environment == environment for managed in spares) < self._spares
            if lacks_one and len(self.modules) < settings.MAX_MODULES:
                self._start(environment, with_spark=True)

    def _end_modules_of(self, environment: str) -> None:
        self._last_uses.pop(environment, None)
        for managed in self._live():
            if packages_of(managed.environment) == environment:
                managed.end("Its environment had to be installed again.")

    def _obtain(self, key: ModuleKey, with_spark: bool) -> ManagedModule | None:
        managed = self.find(key)
        if managed is None or managed.has_runaway:
            managed = self._unclaimed(key.environment, with_spark) or managed
        if managed:
            managed.claim(key)
            if with_spark:
                managed.want_spark()
            self._last_uses[key.environment] = timezone.now()
        self._archiver.give_way()
        return managed

    def _unclaimed(self, environment: str, with_spark: bool) -> ManagedModule | None:
        spare = next(
            (managed for managed in self._live() if not managed.key and managed.environment == environment), None
        )
        # A module with no Spark starts in a moment, whereas a warm spare is costly to replace.
        if (spare is None or not with_spark) and len(self.modules) < settings.MAX_MODULES:
            return self._start(environment, with_spark)
        return spare

    def _make_room(self) -> None:
        idle = [managed for managed in self._live() if not managed.jobs]
        if idle and len(self._live()) == len(self.modules):
            victim = min(idle, key=lambda managed: (managed.key is not None, managed.last_used))
            victim.end("The module was stopped to make room for another.")

    def _start(self, environment: str, with_spark: bool) -> ManagedModule:
        managed = ManagedModule(environment, with_spark, self._calm, self._on_change)
        self.modules.append(managed)
        managed.life.add_done_callback(lambda _: self._forget(managed))
        return managed

    def _forget(self, managed: ManagedModule) -> None:
        self.modules.remove(managed)
        if managed.failed and not managed.key:
            self._last_uses.pop(managed.environment, None)
            if managed.environment == DEFAULT_ENVIRONMENT:
                self._no_spare_before = time.monotonic() + RETRY_SPARE_SECONDS
        self._announce_change()

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        self._on_change()


def _recent_uses() -> list[tuple[str, datetime]]:
    claimed = SparkModule.objects.filter(claimed_at__gt=timezone.now() - IN_USE).values("environment")
    latest = claimed.annotate(last_use=Max("claimed_at")).order_by("-last_use")
    return list(latest.values_list("environment", "last_use")[: OTHERS_KEPT_WARM + 1])
