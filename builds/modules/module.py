"""The engine starts a Spark module, runs jobs on it and stops it through the class `Module`."""

import asyncio
import secrets
import tempfile
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from builds.modules import folders, sql_kernels, warm_up
from builds.modules.ancestors import AncestorCache, CacheKey, take_back
from builds.modules.cancelling import to_the_end
from builds.modules.folders import Input
from builds.modules.host import STOPPED, Host, ModuleConfig, ModuleDied
from builds.modules.kernel import Kernel, KernelEnded, Listener
from builds.modules.results import collect, failed, read_outcome
from builds.modules.sandbox import sandbox_available
from runtime.module.log import HEAD_BYTES, TAIL_BYTES
from runtime.protocol import Failure, Outcome, Plan, Progress, Request
from runtime.spark.cluster import is_cluster

T = TypeVar("T")

# Forking the next kernel at once would take a core from a short job.
SPARE_DELAY_SECONDS = 0.8
INTERRUPT_SECONDS = 2
# The news of a module's death may lag behind its effects by this long.
DEATH_SECONDS = 5


class JobListener(Listener):
    def __init__(self, log: Path, on_log: Callable[[], None], on_progress: Callable[[Progress], None]) -> None:
        self._log = log
        self._on_log = on_log
        self._on_progress = on_progress
        # The module cuts the log itself, but is not trusted to.
        self._room = 2 * (HEAD_BYTES + TAIL_BYTES)

    def log(self, text: str) -> None:
        if text := text[: self._room]:
            self._room -= len(text)
            with self._log.open("ab") as file:
                file.write(text.encode(errors="replace"))
            self._on_log()

    def progress(self, progress: Progress) -> None:
        self._on_progress(progress)


@dataclass
class Console:
    inputs: Path
    kernel: Kernel | None = None
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Module:
    def __init__(self, folder: Path, config: ModuleConfig, on_runaway: Callable[[], None] = lambda: None) -> None:
        self.sandboxed = sandbox_available()
        self._folder = folder.resolve()
        self._config = config
        self._on_runaway = on_runaway
        self._launched: Host | None = None
        self._has_launched = asyncio.Event()
        self._spare: Kernel | None = None
        self._sql_kernels = sql_kernels.SqlKernels()
        # Once a job has used R, each spare kernel starts it ahead of need.
        self._has_used_r = False
        self._ancestors = AncestorCache(self._folder / folders.ANCESTORS, config.ancestor_cache_mb * 1_000_000)
        self._consoles: dict[str, Console] = {}
        self._chores: set[asyncio.Task[Any]] = set()
        self._stopping: asyncio.Task[None] | None = None

    @property
    def startup_log(self) -> str:
        return self._launched.startup_log if self._launched else ""

    @property
    def has_runaway(self) -> bool:
        """Returns whether a Spark task has ignored its kill. The module still works, but that task takes a core."""
        return self._launched is not None and self._launched.has_runaway

    @property
    def _host(self) -> Host:
        if self._launched is None:
            raise ModuleDied(STOPPED)
        return self._launched

    async def start(self) -> None:
        """Returns when the module takes jobs, which is before Spark is ready. On failure, nothing is left running."""
        if self._stopping:
            raise ModuleDied(STOPPED)
        try:
            self._launched = Host(self._folder, self._config, self._on_runaway)
            self._has_launched.set()
            await self._host.ready()
            self._spare = Kernel(self._host.control)
            self._spare.listener = self._host
            await self._first_kernel_ready(self._spare)
            self._spare.listener = Listener()
        except BaseException as error:
            await self.stop()
            if isinstance(error, OSError | KernelEnded):
                raise ModuleDied(f"The module could not start: {error}") from error
            raise

    async def _first_kernel_ready(self, kernel: Kernel) -> None:
        try:
            await kernel.ready()
        except KernelEnded as ended:
            # A JVM that could not start takes the kernel with it, and is the better reason.
            await asyncio.wait([self._host.death], timeout=0 if ended.reason else DEATH_SECONDS)
            self._host.check_alive()
            raise

    async def spark_ready(self) -> None:
        await self._host.spark_ready()

    async def warm_up(self, rounds: int | None = None, calm: asyncio.Event | None = None) -> Failure | None:
        """Takes Spark through the common paths, so that real jobs find them compiled. Each job waits for `calm`."""
        # On a cluster, warming up would take executors from modules that have work.
        if is_cluster(self._config.spark_master):
            return None
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            inputs: list[Input] = []
            for number, plan in enumerate(warm_up.plans(rounds or warm_up.ROUNDS[self._config.backend])):
                if calm:
                    await calm.wait()
                (results := Path(folder, str(number))).mkdir()
                if inputs and len(self._sql_kernels.idle) < sql_kernels.KEPT:
                    self._sql_kernels.idle.append(Kernel(self._host.control))
                if failure := (await self.run("warm-up", plan, inputs, results, lambda: None, lambda _: None)).failure:
                    return failure
                inputs = inputs or [Input(warm_up.SALES, "", tuple(results.glob("output/*")))]
        return None

    async def run(
        self,
        job_id: str,
        plan: Plan,
        inputs: Sequence[Input],
        results: Path,
        on_log: Callable[[], None],
        on_progress: Callable[[Progress], None],
        cache_keys: Sequence[CacheKey] = (),
    ) -> Outcome:
        """Leaves the log, plots and preview or output in `results`. Cancelling the call cancels the job.

        With a key for each step, the job uses the cache of ancestors.
        """
        self._host.check_alive()
        self._has_used_r |= plan.has_r
        name = f"{job_id}-{secrets.token_hex(4)}"
        listener = JobListener(results / "log.txt", on_log, on_progress)
        staging = self._folder / folders.STAGING / name

        def prepare(links: Path) -> Request:
            lent = self._ancestors.lend(cache_keys, links, plan.console)
            room = self._ancestors.limit if cache_keys else 0
            return Request(plan, *folders.link_inputs(inputs, links), str(staging), lent, room)

        try:
            staging.mkdir()
            if plan.console is None:
                outcome = await self._run_node(plan, prepare, self._folder / folders.INPUTS / name, listener)
            else:
                outcome = await self._run_command(plan.console, prepare, listener)
            return await _in_thread(collect, staging, results, outcome, plan.save)
        except OSError as error:
            self._host.check_alive()
            return failed(f"The job's files could not be prepared: {error.strerror}.")
        finally:
            await _in_thread(self._clear_staging, staging, cache_keys, plan.console)

    def _clear_staging(self, staging: Path, cache_keys: Sequence[CacheKey], console: str | None) -> None:
        self._ancestors.take(cache_keys, staging, console)
        folders.remove(staging)

    async def close_console(self, name: str) -> None:
        """Ends a console's kernel. A command that is still running fails."""
        if console := self._consoles.pop(name, None):
            if console.kernel:
                await console.kernel.close()
            async with console.turn:
                await _in_thread(folders.unlink_inputs, console.inputs)
                await _in_thread(self._ancestors.forget_console, name)

    async def died(self) -> str:
        await self._has_launched.wait()
        return await asyncio.shield(self._launched.death) if self._launched else STOPPED

    async def stop(self) -> None:
        self._stopping = self._stopping or asyncio.create_task(self._stop())
        await asyncio.shield(self._stopping)

    async def _stop(self) -> None:
        self._has_launched.set()
        if self._launched:
            await self._launched.stop()
        kernels = [self._spare, *self._sql_kernels.idle, *(console.kernel for console in self._consoles.values())]
        await asyncio.gather(*self._chores, *(kernel.close() for kernel in kernels if kernel))
        await _in_thread(folders.clear, self._folder)

    async def _run_node(
        self, plan: Plan, prepare: Callable[[Path], Request], links: Path, listener: Listener
    ) -> Outcome:
        kernel, kept = self._sql_kernels.take(plan) or self._take_kernel(), False
        try:
            outcome = await self._execute(kernel, await _in_thread(prepare, links), listener)
            kept = outcome.failure is None and self._sql_kernels.keep(kernel, plan)
            return outcome
        except asyncio.CancelledError:
            await to_the_end(self._in_background(kernel.close()))
            raise
        finally:
            kernel.listener = Listener()
            if not kept:
                self._in_background(kernel.close())
            await _in_thread(folders.unlink_inputs, links)

    async def _run_command(self, name: str, prepare: Callable[[Path], Request], listener: Listener) -> Outcome:
        console = self._consoles.setdefault(name, Console(self._folder / folders.INPUTS / secrets.token_hex(8)))
        async with console.turn:
            if self._consoles.get(name) is not console:
                return failed("The console was closed.")
            if console.kernel is None or not console.kernel.is_alive:
                if console.kernel:
                    listener.log("[The console has restarted, and its variables are gone.]\n")
                console.kernel = self._take_kernel()
            kernel = console.kernel
            try:
                return await self._execute(kernel, await _in_thread(prepare, console.inputs), listener)
            except asyncio.CancelledError:
                await to_the_end(self._in_background(_interrupt(kernel)))
                raise
            finally:
                kernel.listener = Listener()
                await _in_thread(folders.restore_modes, console.inputs)
                await _in_thread(take_back, console.inputs)

    async def _execute(self, kernel: Kernel, request: Request, listener: Listener) -> Outcome:
        kernel.listener = listener
        try:
            reply = await kernel.execute(request)
            outcome, module_suspected = read_outcome(reply.get("outcome")), bool(reply.get("spark_lost"))
        except KernelEnded as ended:
            failure = Failure(ended.reason or "The job's kernel was lost.", request.plan.steps[-1].key)
            outcome, module_suspected = Outcome(failure), ended.reason is None
        if module_suspected:
            self._in_background(kernel.close())
            await asyncio.wait([self._host.death], timeout=DEATH_SECONDS)
        if outcome.failure:
            self._host.check_alive()
        return outcome

    def _take_kernel(self) -> Kernel:
        kernel, self._spare = self._spare, None
        asyncio.get_running_loop().call_later(SPARE_DELAY_SECONDS, self._replace_spare)
        return kernel if kernel and kernel.is_alive else Kernel(self._host.control)

    def _replace_spare(self) -> None:
        if self._spare is None and not self._host.death.done():
            self._spare = Kernel(self._host.control, self._has_used_r)

    def _in_background(self, chore: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task


async def _interrupt(kernel: Kernel) -> None:
    try:
        await asyncio.wait_for(kernel.interrupt(), INTERRUPT_SECONDS)
    except (TimeoutError, KernelEnded):
        await kernel.close()


async def _in_thread(work: Callable[..., T], *arguments: Any) -> T:
    return await to_the_end(asyncio.to_thread(work, *arguments))
