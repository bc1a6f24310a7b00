"""An installation is one environment's folder, which a sandboxed process fills."""

import asyncio
import json
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import IO

import uv
from django.conf import settings
from pydantic import BaseModel, ValidationError

from builds.environments import on_disk, provided, sources
from builds.environments.choices import PackageLock
from builds.environments.models import Environment
from builds.jobs.versions import Packages, Versions
from builds.modules import ModuleConfig, folders, leftovers, sandboxed
from builds.specs import DEFAULT_ENVIRONMENT
from common.errors import Refused
from runtime.installer import distributions

LOG_LENGTH = 100_000
ERROR_LENGTH = 2_000
ANSWER_BYTES = 1_000_000
REPORT_SECONDS = 0.25
COMPLETE = "complete"


class InstallFailed(Refused):
    def __init__(self, cause: str) -> None:
        self.cause = cause[:ERROR_LENGTH]
        super().__init__(f"Failed to create environment: {self.cause}")


class Answer(BaseModel):
    lock: PackageLock | None = None
    error: str = "The installer ended unexpectedly. Its log may say why."


class Installation:
    def __init__(self, environment: Environment) -> None:
        self._definition, self._lock = environment.read_definition(), environment.lock
        self._is_default = environment.pk == DEFAULT_ENVIRONMENT
        # Each attempt has a folder of its own. An engine that was replaced knows only of those before its time.
        self._root = (settings.HOME / "environments" / environment.pk).resolve()
        self._attempts = list(self._root.glob("*/"))
        self._use(next((folder for folder in self._attempts if (folder / COMPLETE).exists()), self._root))
        self._output = ""

    @property
    def log(self) -> str:
        return self._presentable(self._output)

    def is_complete(self) -> bool:
        exists = self._lock is not None and self._complete.exists() and self._packages.exists()
        return exists and self._complete.read_text() == self._fingerprint()

    def mark_complete(self) -> None:
        self._complete.write_text(self._fingerprint())

    def module_config(self) -> ModuleConfig:
        config = ModuleConfig(
            driver_memory_mb=self._definition.driver_memory_mb or settings.DRIVER_MEMORY_MB,
            kernel_memory_mb=self._definition.kernel_memory_mb or settings.KERNEL_MEMORY_MB,
            java_options=tuple(settings.JAVA_OPTIONS),
            spark_settings=self._definition.spark_settings,
            packages=None if self._is_default else self._packages,
            ancestor_cache_mb=settings.ANCESTOR_CACHE_MB,
            accelerated_input_mb=settings.CLUSTER_INPUT_MB,
        )
        if not settings.SPARK_MASTER:
            return config
        spark_settings = settings.SPARK_SETTINGS | config.spark_settings
        return replace(config, spark_master=settings.SPARK_MASTER, spark_settings=spark_settings)

    def versions(self) -> Versions:
        """Returns the versions that a module would run if it started now."""
        own = [] if self._is_default else [self._packages]
        sites = [str(site) for folder in own for site in (folder / folders.VENV).glob("lib/*/site-packages")]
        python = on_disk.python_packages([*sites, *distributions.server_folders()])
        r = on_disk.r_packages([str(folder / folders.R_LIBRARY) for folder in own])
        return Versions.of(on_disk.python_version(), Packages(python=python, r=r))

    async def install(self, on_output: Callable[[], Awaitable[None]]) -> PackageLock:
        """Installs the lock, or resolves the definition if there is none yet."""
        await asyncio.to_thread(self._start_afresh)
        limit, installed = settings.INSTALL_TIME_LIMIT_SECONDS, False
        try:
            with tempfile.TemporaryFile(dir=self._folder) as file:
                async with asyncio.timeout(limit):
                    await self._run(file, on_output)
                file.seek(0)
                answer = Answer.model_validate_json(file.read(ANSWER_BYTES) or "{}")
            if answer.lock is None:
                raise InstallFailed(self._presentable(answer.error))
            installed = True
            return answer.lock
        except TimeoutError:
            raise InstallFailed(f"It was stopped at the time limit of {timedelta(seconds=limit)}.") from None
        except ValidationError:
            raise InstallFailed("The installer's list of packages could not be read.") from None
        finally:
            # uv's cache is in the scratch folder, so no installation is ever served by another's.
            await asyncio.to_thread(folders.remove, self._scratch if installed else self._folder)

    def _use(self, folder: Path) -> None:
        self._folder, self._complete = folder, folder / COMPLETE
        # The installer writes only these two folders, and modules read only the first.
        self._packages, self._scratch = folder / "packages", folder / "scratch"

    def _start_afresh(self) -> None:
        for earlier in self._attempts:
            leftovers.end_leftovers(earlier)
        self._use(self._root / secrets.token_hex(4))
        for folder in (self._packages, self._scratch):
            folder.mkdir(mode=0o700, parents=True)
        request = {
            "python": self._definition.python_packages,
            "r": self._definition.r_packages,
            "lock": self._lock,
            "uv": uv.find_uv_bin(),
            "venv": str(self._packages / folders.VENV),
            "r_library": str(self._packages / folders.R_LIBRARY),
        }
        (self._scratch / "request.json").write_text(json.dumps(request))

    async def _run(self, answer: IO[bytes], on_output: Callable[[], Awaitable[None]]) -> None:
        launch = sandboxed(
            [sys.executable, "-m", "runtime.installer", str(answer.fileno())],
            self._scratch,
            read=[Path(uv.find_uv_bin()), *sources.local_paths()],
            write=[self._packages],
        )
        with leftovers.lock_reaper_file(self._folder) as lock:
            reaper = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "runtime.processes.reaper", str(lock.fileno()), *launch.command),
                env=launch.environment | sources.variables(),
                cwd=self._scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[answer.fileno(), lock.fileno()],
                start_new_session=True,
            )
            lock.write(str(reaper.pid))
        assert reaper.stdin and reaper.stdout
        try:
            while output := await reaper.stdout.read(1 << 20):
                self._output = (self._output + output.decode(errors="replace"))[-LOG_LENGTH:]
                await on_output()
                await asyncio.sleep(REPORT_SECONDS)
        finally:
            reaper.stdin.close()
            await asyncio.to_thread(leftovers.end_processes, self._folder)
            await reaper.communicate()

    def _fingerprint(self) -> str:
        return provided.fingerprint(with_r=bool(self._definition.r_packages))

    def _presentable(self, text: str) -> str:
        return sources.without_secrets(text.replace(str(self._folder), "…").replace("\0", ""))
