"""The engine starts a Spark module, runs jobs on it and stops it through the class `Module`."""

import asyncio
import secrets
import tempfile
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from builds.modules import folders, warm_up
from builds.modules.ancestors import AncestorCache, CacheKey, take_back
from builds.modules.cancelling import to_the_end
from builds.modules.folders import Input
from builds.modules.host import STOPPED, Host, ModuleConfig, ModuleDied
from builds.modules.kernel import Kernel, KernelEnded, Listener
from builds.modules.ready_kernels import ReadyKernels
from builds.modules.results import collect, failed, read_outcome
from builds.modules.sandbox import sandbox_available
from runtime.module.log import HEAD_BYTES, TAIL_BYTES
from runtime.protocol import Failure, Outcome, Plan, Progress, Request
from runtime.spark.cluster import is_cluster

T = TypeVar("T")

INTERRUPT_SECONDS = 2
# The news of a module's death may lag behind its effects by this long.
DEATH_SECONDS = 5


class NeedsSpark(Exception):
    """A stored translation did not serve, on a kernel that can run nothing else."""


class JobListener(Listener):
    def __init__(
        self,
        plan: Plan,
        log: Path,
        on_log: Callable[[], None],
        on_progress: Callable[[Progress], None],
        on_connection: Callable[[str], None],
    ) -> None:
        self._plan = plan
        self._on_connection = on_connection
        self.connected_steps: set[str] = set()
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

    def connected(self, step: int, place: str) -> None:
        steps = self._plan.steps
        if not 0 <= step < len(steps) or steps[step].key in self.connected_steps:
            return
        self.connected_steps.add(steps[step].key)
        # A console's command is no node, so nothing follows from what it does.
        if self._plan.console is None or step < len(steps) - 1:
            self._on_connection(steps[step].key)
            did = "tried to open" if steps[step].key in self._plan.offline else "opened"
            self.log(f"[{steps[step].name} {did} a connection ({place}), so it counts as reading outside data.]\n")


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
        self._spark_wanted = asyncio.Event()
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

    async def start(self, with_spark: bool = True) -> None:
        """Returns when the module takes jobs, which is before Spark is ready. On failure, nothing is left running."""
        if self._stopping:
            raise ModuleDied(STOPPED)
        try:
            if with_spark:
                self._spark_wanted.set()
            self._launched = Host(self._folder, self._config, self._spark_wanted.is_set(), self._on_runaway)
            self._kernels = ReadyKernels(self._launched)
            self._has_launched.set()
            await self._host.ready()
            first = self._kernels.add()
            first.listener = self._host
            await self._first_kernel_ready(first)
            first.listener = Listener()
        except BaseException as error:
            await self.stop()
            if isinstance(error, OSError | KernelEnded):
                raise ModuleDied(f"The module could not start: {error}") from error
            raise

    async def _first_kernel_ready(self, kernel: Kernel) -> None:
        try:
            await kernel.ready()
        except KernelEnded as ended:
            # The kernel was let go because Spark was asked for meanwhile.
            if kernel.has_spark != self._host.has_spark:
                return
            # A JVM that could not start takes the kernel with it, and is the better reason.
            await asyncio.wait([self._host.death], timeout=0 if ended.reason else DEATH_SECONDS)
            self._host.check_alive()
            raise

    def start_spark(self) -> None:
        """Starts Spark, unless that has been done. Until then the module runs only stored translations."""
        self._spark_wanted.set()
        if self._launched and not self._launched.has_spark:
            self._launched.start_spark()
            for kernel in self._kernels.take_all():
                self._in_background(kernel.close())

    async def spark_wanted(self) -> None:
        """Returns once something has asked for Spark."""
        either: list[asyncio.Future[Any]] = [asyncio.create_task(self._spark_wanted.wait()), self._host.death]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            either[0].cancel()
        self._host.check_alive()

    async def spark_ready(self) -> None:
        await self._host.spark_ready()

    async def warm_up(self, rounds: int = warm_up.ROUNDS, calm: asyncio.Event | None = None) -> Failure | None:
        """Takes Spark through the common paths, so that real jobs find them compiled. Each job waits for `calm`."""
        # On a cluster, warming up would take executors from modules that have work.
        if is_cluster(self._config.spark_master):
            return None
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            inputs: list[Input] = []
            for number, plan in enumerate(warm_up.plans(rounds)):
                if calm:
                    await calm.wait()
                (results := Path(folder, str(number))).mkdir()
                self._kernels.stock_up()
                if failure := (await self.run("warm-up", plan, inputs, results, lambda: None, lambda _: None)).failure:
                    return failure
                if (key := plan.steps[-1].key) in warm_up.TABLE_ROWS:
                    inputs.append(Input(key, "", tuple(results.glob("output/*"))))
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
        translation: str | None = None,
        on_connection: Callable[[str], None] = lambda _: None,
    ) -> Outcome:
        """Leaves the log, plots and preview or output in `results`. Cancelling the call cancels the job.

        With a key for each step, the job uses the cache of ancestors. With a translation, it may need no Spark.
        `on_connection` hears at once the key of each step that opens a connection.
        """
        self._host.check_alive()
        name = f"{job_id}-{secrets.token_hex(4)}"
        listener = JobListener(plan, results / "log.txt", on_log, on_progress, on_connection)
        staging = self._folder / folders.STAGING / name

        def prepare(links: Path) -> Request:
            lent = self._ancestors.lend(cache_keys, links, plan.console, plan.computed_from(plan.outside))
            room = self._ancestors.limit if cache_keys else 0
            tables, views = folders.link_inputs(inputs, links)
            # A translation computes every ancestor, so it would not give what a cached one holds.
            usable = translation if plan.accelerate and not lent else None
            return Request(plan, tables, views, str(staging), lent, room, self._config.limits, usable)

        try:
            staging.mkdir()
            if plan.console is None:
                outcome = await self._run_node(prepare, self._folder / folders.INPUTS / name, listener)
            else:
                outcome = await self._run_command(plan.console, plan, prepare, listener)
            return await _in_thread(collect, staging, results, outcome, plan)
        except OSError as error:
            self._host.check_alive()
            return failed(f"The job's files could not be prepared: {error.strerror}.")
        finally:
            from_outside = plan.computed_from([*plan.outside, *listener.connected_steps])
            await _in_thread(self._clear_staging, staging, cache_keys, plan.console, from_outside)

    def _clear_staging(
        self, staging: Path, cache_keys: Sequence[CacheKey], console: str | None, barred: set[str]
    ) -> None:
        self._ancestors.take(cache_keys, staging, console, barred)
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
        ready = self._kernels.take_all() if self._launched else []
        kernels = [*ready, *(console.kernel for console in self._consoles.values())]
        await asyncio.gather(*self._chores, *(kernel.close() for kernel in kernels if kernel))
        await _in_thread(folders.clear, self._folder)

    async def _run_node(self, prepare: Callable[[Path], Request], links: Path, listener: Listener) -> Outcome:
        try:
            request = await _in_thread(prepare, links)
            if not request.translation:
                self.start_spark()
            with suppress(NeedsSpark):
                return await self._run_on_a_kernel(request, listener)
            self.start_spark()
            if not self._host.is_spark_ready:
                listener.progress(Progress(0, 0, awaits_spark=True))
                await self.spark_ready()
                listener.progress(Progress(0, 0))
            return await self._run_on_a_kernel(replace(request, translation=None), listener)
        finally:
            await _in_thread(folders.unlink_inputs, links)

    async def _run_on_a_kernel(self, request: Request, listener: Listener) -> Outcome:
        kernel, kept = self._kernels.take(request.plan), False
        try:
            outcome = await self._execute(kernel, request, listener)
            kept = outcome.failure is None and self._kernels.keep(kernel, request.plan)
            return replace(outcome, translation=None) if request.lent else outcome
        except asyncio.CancelledError:
            await to_the_end(self._in_background(kernel.close()))
            raise
        finally:
            kernel.listener = Listener()
            if not kept:
                self._in_background(kernel.close())

    async def _run_command(
        self, name: str, plan: Plan, prepare: Callable[[Path], Request], listener: Listener
    ) -> Outcome:
        console = self._consoles.setdefault(name, Console(self._folder / folders.INPUTS / secrets.token_hex(8)))
        async with console.turn:
            if self._consoles.get(name) is not console:
                return failed("The console was closed.")
            if console.kernel is None or not console.kernel.is_alive:
                if console.kernel:
                    listener.log("[The console has restarted, and its variables are gone.]\n")
                self.start_spark()
                console.kernel = self._kernels.take(plan)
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
            if not kernel.has_spark and reply.get("outcome") is None:
                raise NeedsSpark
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
