"""A command's wait for its build: on the live engine if there is one, and otherwise on an engine of its own."""

import asyncio
import signal
import threading
import time
from argparse import SUPPRESS
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any, Protocol

from django.contrib.auth.models import User
from django.core.management import CommandParser
from django.db import Error

from builds.engine.core import Engine
from builds.engine.lease import Lease, new_lease
from builds.jobs import queue
from builds.jobs.job_access import with_readable_results
from builds.models import UNFINISHED, Build, Job, Status, Waiting
from catalog.commands import Report, UserCommand
from common.errors import NotFound
from database.postgres import locks

POLL_SECONDS = 0.05


class Caller(Protocol):
    """The process that waits for a build."""

    def accepted(self, build_id: int) -> None: ...

    def pause(self, seconds: float) -> bool:
        """Says whether the user has interrupted."""

    def finish(self) -> None: ...


class ThisProcess:
    """Runs the build on an engine of its own whenever there is no other."""

    def accepted(self, build_id: int) -> None:
        self._build_id = build_id
        self._interrupted = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self._interrupted.set())
        locks.exempt.set(True)
        self._lease = new_lease(for_command=True)
        self._engine: threading.Thread | None = None

    def pause(self, seconds: float) -> bool:
        if (self._engine is None or not self._engine.is_alive()) and _acquired(self._lease):
            self._engine = threading.Thread(target=_run_own_engine, args=[self._lease, self._build_id], name="engine")
            self._engine.start()
        time.sleep(seconds)
        if interrupted := self._interrupted.is_set():
            self._interrupted.clear()
        return interrupted

    def finish(self) -> None:
        if self._engine:
            self._engine.join()


class BuildCommand(UserCommand):
    """Shows progress on standard error. An interrupt cancels the build."""

    caller: Caller = ThisProcess()

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # The build that a server had accepted for this command before it went away.
        parser.add_argument("--resume", type=int, help=SUPPRESS)
        return parser

    def submit(self, user: User, options: dict[str, Any]) -> Build | Report:
        raise NotImplementedError

    def perform(self, user: User, options: dict[str, Any]) -> Report:
        if options["resume"] is None:
            build = self.submit(user, options)
            return self._wait_for(build) if isinstance(build, Build) else build
        if resumed := Build.objects.filter(pk=options["resume"], user=user).first():
            return self._wait_for(resumed)
        raise NotFound("You have no such build.")

    def _wait_for(self, build: Build) -> Report:
        self.caller.accepted(build.pk)
        shown: dict[int, str] = {}
        while True:
            finished = not Build.objects.filter(pk=build.pk, status__in=UNFINISHED).exists()
            self._show_progress(build, shown)
            if finished:
                break
            if self.caller.pause(POLL_SECONDS):
                queue.request_cancel(build.jobs.all())
        self.caller.finish()
        build.refresh_from_db()
        return report(build)

    def _show_progress(self, build: Build, shown: dict[int, str]) -> None:
        for turn, name, status, waiting in build.jobs.values_list("turn", "name", "status", "waiting"):
            if shown.get(turn, Waiting.TURN.label) != (label := _label(status, waiting)):
                shown[turn] = label
                self.stderr.write(f"{name}: {label}", style_func=str)


def report(build: Build) -> Report:
    listed = list(build.jobs.defer("logic", "provenance").prefetch_related("module"))
    readable = with_readable_results(build.user, listed) if build.user else set()
    jobs = [_describe(job, build, job.pk in readable) for job in listed]
    errors = [f"{job['name']}: {job['error']}" for job in jobs if job["status"] == Status.FAILED]
    text = "\n".join([*errors, f"{build} {build.status}."])
    return Report({"status": build.status, "id": build.pk, "jobs": jobs}, text, failed=build.status != Status.SUCCEEDED)


def _acquired(lease: Lease) -> bool:
    try:
        return lease.acquire()
    except Error:
        # The database ends the session of a command that was suspended.
        lease.release()
        return False


def _run_own_engine(lease: Lease, build_id: int) -> None:
    try:
        with suppress(locks.LeaseLost):
            asyncio.run(Engine(until=lease.is_lost, only=build_id).run())
    finally:
        lease.release()


@cache
def _label(status: str, waiting: str) -> str:
    return Job(status=status, waiting=waiting).label


def _describe(job: Job, build: Build, readable: bool) -> dict[str, object]:
    return {
        "id": str(job.pk),
        "name": job.name,
        "status": job.status,
        "module": str(job.module_id) if job.started_at else None,
        "isInteractive": build.interactive,
        "createdAt": _time(job.created_at),
        "startedAt": _time(job.started_at),
        "finishedAt": _time(job.finished_at),
        "error": _error(job, readable),
        "versions": (versions := job.read_versions()) and versions.model_dump(),
    }


def _error(job: Job, readable: bool) -> str | None:
    failure = job.read_outcome().failure
    if failure is None:
        return None
    if not readable:
        return "Its error is shown only to those who can view its workbook and its inputs."
    if failure.line is None:
        return failure.message
    step = next((step.name for step in job.read_plan().steps if step.key == failure.step), job.name)
    place = "global code" if failure.in_global_code else step
    return f"{failure.message}\n  in {place}, line {failure.line}: {(failure.source_line or '').strip()}"


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z") if moment else None
