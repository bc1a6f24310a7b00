"""The machine's modules: who has which, the spares, and the cap on how many."""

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
from builds.engine.hosted import RUNAWAY, UPGRADED, Hosted
from builds.environments.installs import Installs
from builds.models import SparkModule
from builds.sessions import ModuleKey
from builds.specs import DEFAULT_ENVIRONMENT

# Starting a JVM takes the processor from running jobs, so a spare waits for a quiet moment.
QUIET_SECONDS = 3
RETRY_SPARE_SECONDS = 300
# Besides the default, so many environments have spares, for so long after their last use.
OTHERS_KEPT_WARM = 2
IN_USE = timedelta(days=1)


class Pool:
    def __init__(self, spares: int) -> None:
        self.modules: list[Hosted] = []
        self.installs = Installs(self._end_modules_of)
        self._spares = spares
        self._changed = asyncio.Event()
        self._calm = asyncio.Event()
        self._no_spare_before = 0.0
        self._last_uses: dict[str, datetime] = {}
        self._archiver = Archiver()

    async def recall_uses(self) -> None:
        """Of the engines before this one."""
        for environment, last_use in await db(_recent_uses) if self._spares else []:
            if await self.installs.turns_out_installed(environment):
                self._last_uses[environment] = last_use

    def find(self, key: ModuleKey) -> Hosted | None:
        own = [hosted for hosted in self._live() if hosted.key == key and not hosted.is_outdated]
        return min(own, key=lambda hosted: hosted.has_runaway, default=None)

    @asynccontextmanager
    async def lease(self, key: ModuleKey, on_wait: Callable[[], Awaitable[None]]) -> AsyncIterator[Hosted]:
        """The key's module, which may still be starting. While a lease lasts, it is neither idle nor evicted."""
        while (hosted := self._obtain(key)) is None:
            changed = self._changed
            self._make_room()
            await on_wait()
            await changed.wait()
        hosted.jobs += 1
        self._calm.clear()
        try:
            yield hosted
        finally:
            hosted.jobs -= 1
            if hosted.is_outdated and not hosted.jobs:
                hosted.end(UPGRADED)
            hosted.last_used = time.monotonic()
            self._announce_change()

    async def prepare(self, key: ModuleKey) -> None:
        """At the cap it evicts nothing, but waits for a module that is stopping, as in a restart."""
        if not await self.installs.turns_out_installed(key.environment):
            return
        while (hosted := self._obtain(key)) is None and len(self._live()) < len(self.modules):
            await self._changed.wait()
        if hosted:
            await hosted.record()

    def tend(self) -> None:
        """Stops idle modules, replaces claimed spares, and then archives Spark's classes."""
        now = time.monotonic()
        claimed = [hosted for hosted in self._live() if hosted.key]
        for hosted in claimed:
            if not hosted.jobs and hosted.has_runaway:
                hosted.end(RUNAWAY)
            elif not hosted.jobs and now - hosted.last_used > settings.MODULE_IDLE_SECONDS:
                hosted.end("The module was idle.")
        quiet = all(h.settled.is_set() and not h.jobs and now - h.last_used > QUIET_SECONDS for h in claimed)
        if quiet and self._spares:
            self._keep_spares()
            self._calm.set()
        if self._spares and quiet and not any(hosted.is_getting_ready for hosted in self.modules):
            self._archiver.use_idle_time()
        else:
            self._archiver.give_way()

    async def close(self, reason: str) -> None:
        for hosted in self.modules:
            hosted.end(reason)
        lives = [hosted.life for hosted in self.modules]
        await asyncio.gather(self.installs.close(), self._archiver.close())
        # In an engine that has lost its lease each fails to record its end, and the others must still be waited for.
        await asyncio.gather(*lives, return_exceptions=True)

    def _live(self) -> list[Hosted]:
        return [hosted for hosted in self.modules if hosted.end_reason is None]

    def _keep_spares(self) -> None:
        recent = [name for name, last_use in self._last_uses.items() if timezone.now() - last_use < IN_USE]
        others = sorted(set(recent) - {DEFAULT_ENVIRONMENT}, key=self._last_uses.__getitem__, reverse=True)
        in_use = others[:OTHERS_KEPT_WARM]
        if time.monotonic() >= self._no_spare_before:
            in_use.insert(0, DEFAULT_ENVIRONMENT)
        spares = [hosted for hosted in self._live() if not hosted.key]
        for hosted in spares:
            if hosted.environment not in (DEFAULT_ENVIRONMENT, *in_use):
                hosted.end("Its environment is no longer in use.")
        for environment in in_use:
            lacks_one = sum(hosted.environment == environment for hosted in spares) < self._spares
            if lacks_one and len(self.modules) < settings.MAX_MODULES:
                self._start(environment)

    def _end_modules_of(self, environment: str) -> None:
        self._last_uses.pop(environment, None)
        for hosted in self._live():
            if hosted.environment == environment:
                hosted.end("Its environment had to be installed again.")

    def _obtain(self, key: ModuleKey) -> Hosted | None:
        hosted = self.find(key)
        if hosted is None or hosted.has_runaway:
            hosted = self._unclaimed(key.environment) or hosted
        if hosted:
            hosted.claim(key)
            self._last_uses[key.environment] = timezone.now()
        self._archiver.give_way()
        return hosted

    def _unclaimed(self, environment: str) -> Hosted | None:
        spare = next((hosted for hosted in self._live() if not hosted.key and hosted.environment == environment), None)
        return self._start(environment) if spare is None and len(self.modules) < settings.MAX_MODULES else spare

    def _make_room(self) -> None:
        idle = [hosted for hosted in self._live() if not hosted.jobs]
        if idle and len(self._live()) == len(self.modules):
            victim = min(idle, key=lambda hosted: (hosted.key is not None, hosted.last_used))
            victim.end("The module was stopped to make room for another.")

    def _start(self, environment: str) -> Hosted:
        hosted = Hosted(environment, self._calm)
        self.modules.append(hosted)
        hosted.life.add_done_callback(lambda _: self._forget(hosted))
        return hosted

    def _forget(self, hosted: Hosted) -> None:
        self.modules.remove(hosted)
        if hosted.failed and not hosted.key:
            self._last_uses.pop(hosted.environment, None)
            if hosted.environment == DEFAULT_ENVIRONMENT:
                self._no_spare_before = time.monotonic() + RETRY_SPARE_SECONDS
        self._announce_change()

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


def _recent_uses() -> list[tuple[str, datetime]]:
    claimed = SparkModule.objects.filter(claimed_at__gt=timezone.now() - IN_USE).values("environment")
    latest = claimed.annotate(last_use=Max("claimed_at")).order_by("-last_use")
    return list(latest.values_list("environment", "last_use")[: OTHERS_KEPT_WARM + 1])
