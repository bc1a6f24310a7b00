"""Drives a real module from ordinary test functions."""

import asyncio
import itertools
import textwrap
import threading
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from django.conf import settings

from builds.modules import Input, Module
from runtime.protocol import Argument, Plan, Step

PATIENCE = 120


def step(language, name, code, global_code="", **inputs):
    """An input is `alias="source"` or `alias="source:type"`. A step's key is its name."""
    arguments = tuple(Argument(alias, *source.split(":")) for alias, source in inputs.items())
    return Step(name, name, language, textwrap.dedent(code).lstrip("\n"), arguments, textwrap.dedent(global_code))


def python(name, code, global_code="", **inputs):
    return step("python", name, code, global_code, **inputs)


def sql(name, code, **inputs):
    return step("sql", name, code, **inputs)


def r(body, global_code="", name="node", **inputs):
    """An R node whose body starts on line 2."""
    body = textwrap.dedent(body).strip("\n")
    return step("r", name, f"{name} <- function({', '.join(inputs)}) {{\n{body}\n}}", global_code, **inputs)


def node(body, global_code="", **inputs):
    """A Python node named `node`, whose body starts on line 2."""
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return python("node", f"def node({', '.join(inputs)}):\n{body}", global_code, **inputs)


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The condition never came true"
        time.sleep(0.02)


def processes_in(folder):
    """The live processes whose working folder is below `folder`."""
    found = psutil.process_iter(["cwd", "status"])
    return [p for p in found if (p.info["cwd"] or "").startswith(str(folder)) and p.info["status"] != "zombie"]


@dataclass
class Job:
    results: Path
    progress: list = field(default_factory=list)
    log_calls: int = 0
    over: threading.Event = field(default_factory=threading.Event)
    future: object = None

    @property
    def outcome(self):
        return self.future.result(PATIENCE)

    @property
    def failure(self):
        assert self.outcome.failure, "The job succeeded"
        return self.outcome.failure

    @property
    def log(self):
        file = self.results / "log.txt"
        return file.read_text() if file.exists() else ""

    def succeeded(self):
        assert self.outcome.failure is None, (self.outcome.failure, self.log)
        return self

    @property
    def text(self):
        return self.succeeded().outcome.text

    @property
    def preview(self):
        return pa.ipc.open_file(self.succeeded().results / "preview.arrow").read_all()

    @property
    def rows(self):
        return self.preview.to_pylist()

    @property
    def files(self):
        return tuple(sorted((self.succeeded().results / "output").iterdir()))

    @property
    def saved(self):
        return pa.concat_tables(pq.ParquetFile(file).read() for file in self.files)

    def as_input(self, key):
        return Input(key, self.results.name, self.files)

    def as_raw_input(self, key):
        output = self.succeeded().results / "output"
        files = tuple(sorted(path for path in output.rglob("*") if path.is_file()))
        names = tuple(str(file.relative_to(output)) for file in files)
        return Input(key, self.results.name, files, names, "id", "dev", is_raw=True)

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log or self.over.is_set())
        assert text in self.log, self.outcome

    def cancel(self):
        self.future.cancel()
        assert self.over.wait(PATIENCE)


class Harness:
    def __init__(self, root, config):
        self.root = root
        self.folder = root / "modules" / "one"
        self.module = Module(self.folder, replace(config, java_options=tuple(settings.JAVA_OPTIONS)))
        self._numbers = itertools.count()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def submit(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def call(self, coroutine):
        return self.submit(coroutine).result(PATIENCE)

    def begin(self, *steps, inputs=(), cache_keys=(), translation=None, **options):
        job = Job(self.root / f"results-{next(self._numbers)}")
        job.results.mkdir()

        def on_log():
            job.log_calls += 1

        async def run():
            try:
                plan = Plan(steps, **options)
                name, on_progress = job.results.name, job.progress.append
                return await self.module.run(
                    name, plan, inputs, job.results, on_log, on_progress, cache_keys, translation
                )
            finally:
                job.over.set()

        job.future = self.submit(run())
        return job

    def run(self, *steps, **options):
        job = self.begin(*steps, **options)
        job.future.result(PATIENCE)
        return job

    def dataset(self, key, *tables):
        folder = self.root / f"dataset-{next(self._numbers)}"
        folder.mkdir()
        files = tuple(folder / f"{number}.parquet" for number in range(len(tables)))
        for table, file in zip(tables, files, strict=True):
            pq.write_table(table, file)
            file.chmod(0o444)
        return Input(key, folder.name, files)

    def gate(self):
        """A file that a job can wait for, and the code that waits."""
        file = self.folder / "scratch" / f"gate-{next(self._numbers)}"
        return file, f"while not __import__('os').path.exists({str(file)!r}): __import__('time').sleep(0.02)"

    def close(self):
        self.call(self.module.stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
