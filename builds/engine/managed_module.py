"""The engine manages each module from start to stop, and keeps its database row up to date."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from builds.engine.database import db, db_aside
from builds.engine.slots import Slots
from builds.environments import checkouts, registry
from builds.environments.choices import packages_of
from builds.environments.installation import Installation
from builds.jobs import queue
from builds.jobs.sessions import ModuleKey
from builds.jobs.versions import Versions
from builds.models import SparkModule
from builds.modules import Module, ModuleDied, end_leftovers
from builds.modules.cancelling import to_the_end
from common.errors import Refused
from live import changes
from runtime.protocol import Plan

UPGRADED = "Its packages were changed on the server, so a new module took its place."
RUNAWAY = "Spark could not stop the tasks of a job that had ended, so the module was replaced."

# A change to a module's row concerns only the module's user and the engine, which `live.changes` knows by this name.
OWN_MODULES = "the engine's modules"

logger = logging.getLogger(__name__)


def modules_folder() -> Path:
    return settings.HOME / "modules"


class ManagedModule:
    def __init__(self, environment: str, with_spark: bool, calm: asyncio.Event, on_change: Callable[[], None]) -> None:
        """The module warms up while `calm` is set. `on_change` hears when it is ready, is warm, or has a runaway."""
        self.id = uuid.uuid4()
        self.environment = environment
        self.key: ModuleKey | None = None
        self.slots = Slots()
        self.jobs = 0
        self.last_used = time.monotonic()
        # Both events are also set when the module ends.
        self.takes_jobs = asyncio.Event()
        self.spark_ready = asyncio.Event()
        self.wants_spark = with_spark
        self.end_reason: str | None = None
        self.failed = False
        # An outdated module takes no more jobs, and ends with the last job that it has.
        self.is_outdated = False
        self._installation: Installation | None = None
        self._versions: Versions | None = None
        self._module: Module | None = None
        self._is_claim_recorded = False
        self._calm = calm
        self._on_change = on_change
        self._ending = asyncio.Event()
        self._warming: asyncio.Task[None] | None = None
        self.life = asyncio.create_task(self._live())

    @property
    def module(self) -> Module:
        if self._module is None:
            raise ModuleDied(self.end_reason)
        return self._module

    @property
    def has_runaway(self) -> bool:
        """A module with a runaway task ends once it is idle, and takes jobs only while no other module can start."""
        return self._module is not None and self._module.has_runaway

    @property
    def is_settled(self) -> bool:
        """A module is settled once it takes jobs, and Spark is ready if it is wanted."""
        return (self.spark_ready if self.wants_spark else self.takes_jobs).is_set()

    @property
    def is_getting_ready(self) -> bool:
        return not self.is_settled or (self._warming is not None and not self._warming.done())

    def claim(self, key: ModuleKey) -> None:
        self.key = key
        self.last_used = time.monotonic()

    def want_spark(self) -> None:
        self.wants_spark = True
        if self._module:
            self._module.start_spark()

    def end(self, reason: str, *, failed: bool = False) -> None:
        if self.end_reason is None:
            self.end_reason, self.failed = reason, failed
            self._ending.set()
            self.takes_jobs.set()
            self.spark_ready.set()

    async def check_versions(self, plan: Plan) -> list[str]:
        """Names what the plan uses and has been replaced on disk since the module started.

        Any change outdates the module. It would mix old imports with new ones, and reuse what the old ones made.
        """
        if self._installation is None or self._versions is None:
            return []
        present = await asyncio.to_thread(self._installation.versions)
        self.is_outdated |= present != self._versions
        return self._versions.used_by(plan).replaced_in(present)

    async def record(self, **fields: Any) -> None:
        """Writes the fields to the module's row, with the claim if the module has one."""
        if fields or not self._is_claim_recorded:
            await db(self._write, key := self.key, fields)
            self._is_claim_recorded = key is not None

    async def _live(self) -> None:
        serving = asyncio.create_task(self._serve())
        await self._ending.wait()
        serving.cancel()
        if self._warming:
            self._warming.cancel()
        await asyncio.gather(serving, *filter(None, [self._warming]), return_exceptions=True)
        if self._module:
            await self._module.stop()
        await asyncio.to_thread(end_leftovers, modules_folder() / str(self.id))
        state = SparkModule.State.FAILED if self.failed else SparkModule.State.STOPPED
        log = self._module.startup_log if self._module else ""
        await self.record(state=state, end_reason=self.end_reason, stopped_at=timezone.now(), startup_log=log)

    async def _serve(self) -> None:
        try:
            self._installation = Installation(await db(registry.find, self.environment))
            folder, config = modules_folder() / str(self.id), self._installation.module_config()
            if packages_of(self.environment) != self.environment:
                code = await to_the_end(db_aside(checkouts.for_module, self.environment, folder))
                config = replace(config, shared_code=code)
            self._module = Module(folder, config, self._on_change)
            await asyncio.gather(self._record_versions(self._installation), self.module.start(self.wants_spark))
            self.takes_jobs.set()
            if not self.wants_spark:
                await self._record_ready()
                await self.module.spark_wanted()
                self.wants_spark = True
                await self.record(state=SparkModule.State.STARTING)
            await self.module.spark_ready()
            await self._record_ready()
            self.spark_ready.set()
            self._warming = asyncio.create_task(self._warm_up())
            self._warming.add_done_callback(lambda _: self._on_change())
            self._on_change()
            self.end(await self.module.died(), failed=True)
        except (ModuleDied, Refused) as death:
            self.end(str(death), failed=True)
        except Exception as error:
            logger.exception("Module %s could not start", self.id)
            self.end(f"The Spark module could not start: {error}", failed=True)

    async def _record_ready(self) -> None:
        await self.record(state=SparkModule.State.READY, ready_at=timezone.now(), startup_log=self.module.startup_log)

    async def _record_versions(self, installation: Installation) -> None:
        self._versions = versions = await asyncio.to_thread(installation.versions)
        await self.record(python_version=versions.python, packages=versions.packages.model_dump())

    async def _warm_up(self) -> None:
        with suppress(ModuleDied):
            if failure := await self.module.warm_up(calm=self._calm):
                logger.warning("A module of %s could not warm up: %s", self.environment, failure.message)

    def _write(self, key: ModuleKey | None, fields: dict[str, Any]) -> None:
        with changes.narrowed(OWN_MODULES, queue.work_of(key.user_id if key else None)):
            defaults = {"environment": self.environment, **fields}
            row, _ = SparkModule.objects.update_or_create(pk=self.id, defaults=defaults)
            if key and row.claimed_at is None:
                SparkModule.objects.filter(pk=self.id).update(claimed_at=timezone.now(), **asdict(key))
