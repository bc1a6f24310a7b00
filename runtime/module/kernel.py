"""A kernel takes each job from the server as a message, and replies with its outcome.

It has no shell around it, so nodes are plain Python and behave as they would in a script.
"""

import faulthandler
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from runtime.module.status import Status
from runtime.processes.wire import Wire
from runtime.protocol import Outcome, Request

if TYPE_CHECKING:
    from runtime.job import Runner
    from runtime.spark.lease import SparkLease


def serve(
    server: Wire, status: Status, lease: "SparkLease | None", expects_r: bool, tell_outside: Callable[[str], None]
) -> None:
    """With no lease, the kernel runs only stored translations, and replies with no outcome if one does not serve."""
    pid = os.getpid()
    _open_standard_streams()
    faulthandler.enable(2, all_threads=False)
    runner = lease and _runner(lease, status, expects_r, tell_outside)
    server.send(event="ready")
    while True:
        if runner:
            runner.session.attach_while_awaiting(server)
        if (message := server.receive()) is None:
            return
        request = Request.from_json(message)
        outcome = _translated(request, status) or (_run(runner, request) if runner else None)
        # A node may have replaced or closed the standard streams.
        _open_standard_streams()
        # A process that a node forked comes here too, if it never exits.
        if os.getpid() != pid:
            return
        spark_lost = bool(runner and outcome and outcome.failure and runner.session.is_lost())
        server.send(outcome=outcome and asdict(outcome), spark_lost=spark_lost)


def _runner(lease: "SparkLease", status: Status, expects_r: bool, tell_outside: Callable[[str], None]) -> "Runner":
    # The host imports these only once Spark is wanted.
    from runtime.job import Runner
    from runtime.nodes.library_settings import forget_seeds
    from runtime.outside import spark_sources

    forget_seeds()
    spark_sources.install(tell_outside)
    runner = Runner(lease.session(), status)
    if expects_r:
        runner.start_r()
    return runner


def _run(runner: "Runner", request: Request) -> Outcome:
    from runtime.job import Job
    from runtime.testing.job import CaseJob

    return runner.run(request, CaseJob if request.plan.test else Job)


def _translated(request: Request, status: Status) -> Outcome | None:
    # The host launches the JVM before it imports DuckDB.
    from runtime.accelerator.reuse import run_translated

    outcome = run_translated(request, status.report_progress) if request.translation else None
    return outcome and replace(outcome, translation=request.translation)


def _open_standard_streams() -> None:
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        stream = getattr(sys, name)
        with suppress(Exception):
            stream.flush()
        raw = io.FileIO(descriptor, "w", closefd=False)
        setattr(sys, name, io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", "backslashreplace", line_buffering=True))
