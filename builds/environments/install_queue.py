"""The engine installs each environment once at a time, however many jobs wait for it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from builds.engine.database import db
from builds.environments import registry
from builds.environments.choices import PackageLock, packages_of
from builds.environments.installation import Installation, InstallFailed
from builds.environments.models import Environment
from builds.specs import DEFAULT_ENVIRONMENT
from database.prepared import prepared

AT_ONCE = 2
RETRY_SECONDS = 1
State = Environment.State

logger = logging.getLogger(__name__)


class InstallQueue:
    """`on_replace` hears of an environment whose folder is about to be made anew.

    `on_unrecorded` hears that an installation could not record its end, and so is still asked for.
    """

    def __init__(self, on_replace: Callable[[str], None], on_unrecorded: Callable[[], None]) -> None:
        self._on_replace = on_replace
        self._on_unrecorded = on_unrecorded
        self._turns = asyncio.Semaphore(AT_ONCE)
        # Each task returns the reason why it failed, or an empty string.
        self._tasks: dict[str, asyncio.Task[str]] = {}

    def start(self, environment_id: str) -> asyncio.Task[str]:
        if environment_id not in self._tasks:
            self._tasks[environment_id] = asyncio.create_task(self._install(environment_id))
        return self._tasks[environment_id]

    async def require(self, environment_id: str, on_wait: Callable[[], Awaitable[None]]) -> None:
        """Returns once the environment is installed. The installation goes on if the caller is cancelled."""
        environment_id = packages_of(environment_id)
        if environment_id in self._tasks or not await _is_installed(environment_id):
            await db(registry.request_install, environment_id)
            task = self.start(environment_id)
            await on_wait()
            if error := await asyncio.shield(task):
                raise InstallFailed(error)

    async def turns_out_installed(self, environment_id: str) -> bool:
        """Waits for an installation that is under way, and starts none."""
        environment_id = packages_of(environment_id)
        if task := self._tasks.get(environment_id):
            await asyncio.shield(task)
        return await _is_installed(environment_id)

    async def close(self) -> None:
        """Cancels the installations. Their rows still ask for them, so the next engine starts them again."""
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _install(self, environment_id: str) -> str:
        try:
            error = await self._attempt(environment_id)
            await db(registry.finish_install, environment_id, error)
            return error
        except Exception:
            asyncio.get_running_loop().call_later(RETRY_SECONDS, self._on_unrecorded)
            raise
        finally:
            del self._tasks[environment_id]

    async def _attempt(self, environment_id: str) -> str:
        try:
            installation = Installation(await db(registry.find, environment_id))
            if not await asyncio.to_thread(installation.is_complete):
                self._on_replace(environment_id)
                await _record(environment_id, log="")
                async with self._turns:
                    lock = await installation.install(lambda: _record(environment_id, log=installation.log))
                await db(_lock_once, environment_id, lock)
                await asyncio.to_thread(installation.mark_complete)
        except InstallFailed as failure:
            return failure.cause
        except Exception:
            logger.exception("Environment %s could not be installed", environment_id)
            return "The installer could not run. The server's log has the cause."
        return ""


@prepared
def requested() -> QuerySet[Environment, str]:
    return Environment.objects.filter(state=State.INSTALLING).values_list("pk", flat=True)


async def _is_installed(environment_id: str) -> bool:
    if environment_id == DEFAULT_ENVIRONMENT:
        return True
    return await asyncio.to_thread(Installation(await db(registry.find, environment_id)).is_complete)


def _lock_once(environment_id: str, lock: PackageLock) -> None:
    Environment.objects.filter(pk=environment_id, locked_at=None).update(
        lock=lock.model_dump(), locked_at=timezone.now()
    )


async def _record(environment_id: str, **fields: Any) -> None:
    await db(Environment.objects.filter(pk=environment_id).update, **fields)
