"""A kernel attaches to its share of the JVM through a lazy session."""

import os
import select
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.logger import PySparkLogger
from pyspark.sql import DataFrame, SparkSession

from runtime.module.status import Status
from runtime.nodes import sql_steps
from runtime.nodes.sources import NodeError
from runtime.processes.wire import Message, Wire
from runtime.spark import shortcuts


class LazySession:
    """The session attaches to the JVM when code first needs it, or sooner if the kernel is idle.

    Using `spark` may wait for the JVM to start. Holding it, or asking for its class, does not.
    """

    def __init__(self, lease: Wire, status: Status) -> None:
        self._lease = lease
        self._status = status
        self._pid = os.getpid()
        self._share: Message | None = None
        self._is_attaching = self._is_attached = False
        self._settings: Mapping[str, str] = {}
        self._first_state: object = None
        attach = self._attach

        class Unattached(SparkSession):
            def __getattribute__(self, name: str) -> Any:
                if name != "__class__":
                    attach()
                return object.__getattribute__(self, name)

        class Unset:
            """This descriptor stands where PySpark looks for its JVM, and would launch one if it found none."""

            def __init__(self, name: str) -> None:
                self._name = name

            def __get__(self, *_: Any) -> Any:
                attach()
                value = vars(SparkContext)[self._name]
                return None if value is self else value

        for name in ("_active_spark_context", "_gateway", "_jvm"):
            setattr(SparkContext, name, Unset(name))
        # The session is registered before it is initialised, so that it does not become the whole JVM's default.
        self.spark = SparkSession._instantiatedSession = SparkSession._activeSession = Unattached.__new__(Unattached)
        # The context is shared with other jobs.
        SparkSession.stop = SparkContext.stop = lambda _: None

    def attach_while_awaiting(self, server: Wire) -> None:
        """Attaches if the share comes before the next job does."""
        if self._share is not None:
            return
        if server.connection not in select.select([server.connection, self._lease.connection], [], [])[0]:
            # The job that needs Spark will try again, and report it.
            with suppress(Exception):
                self._attach()

    def report_progress(self, share: float) -> None:
        """Says how much of the job's query DuckDB has done, from 0 to 1."""
        self._status.report_progress(share)

    def configure(self, settings: Mapping[str, str]) -> None:
        """Applies the settings in place of those given before."""
        if self._is_attached:
            _replace_settings(self.spark, self._settings, settings)
        self._settings = settings

    def query(self, code: str, tables: Mapping[str, Any]) -> DataFrame:
        return sql_steps.run_query(self.spark, code, tables, shortcuts.create_view)

    def drop_views(self) -> None:
        if self._is_attached:
            self.spark._jsparkSession.sessionState().catalog().clearTempTables()

    def state(self) -> object:
        """Returns a value that differs after code has changed a setting or registered a function."""
        # Attaching is no change.
        return now if self._is_attached and (now := self._read_state()) != self._first_state else None

    def is_lost(self) -> bool:
        if not self._is_attached:
            return self._share is not None
        try:
            return bool(self.spark._jsc.sc().isStopped())
        except (Py4JError, OSError):
            return True

    def _read_state(self) -> object:
        state = self.spark._jsparkSession.sessionState()
        return state.conf().getAllConfs().toString(), state.functionRegistry().listFunction().size()

    def _attach(self) -> None:
        # This is PySpark's own lock, which PySpark may already hold when it calls here.
        with SparkContext._lock:
            if self._is_attached or self._is_attaching:
                return
            if os.getpid() != self._pid:
                raise NodeError("Spark can't be used in a process that a node has started.")
            self._wait_for_share()
            with _uninterrupted():
                self._share = self._share or self._lease.receive() or {}
                if not self._share:
                    raise NodeError("Spark could not give this job a session.")
                self._is_attaching = True
                try:
                    _initialise(self.spark, self._share)
                finally:
                    self._is_attaching = False
                self.spark.__class__, self._is_attached = SparkSession, True
                _replace_settings(self.spark, {}, self._settings)
                self._first_state = self._read_state()

    def _wait_for_share(self) -> None:
        self._status.awaits_spark = True
        try:
            select.select([self._lease.connection], [], [])
        finally:
            self._status.awaits_spark = False


class _StartingSettings(SparkConf):
    """A context that starts lists every setting, at four calls to Java each, to find its executors' variables."""

    def getAll(self) -> list[tuple[str, str]]:
        prefix = "spark.executorEnv."
        return [(prefix + pair._1(), pair._2()) for pair in self._jconf.getAllWithPrefix(prefix)]


def _replace_settings(spark: SparkSession, old: Mapping[str, str], new: Mapping[str, str]) -> None:
    if new != old:
        for name in old:
            spark.conf.unset(name)
        for name, value in new.items():
            spark.conf.set(name, value)


def _initialise(session: SparkSession, share: Message) -> None:
    os.environ |= {"PYSPARK_GATEWAY_PORT": str(share["port"]), "PYSPARK_GATEWAY_SECRET": share["secret"]}
    gateway = launch_gateway()
    del os.environ["PYSPARK_GATEWAY_PORT"], os.environ["PYSPARK_GATEWAY_SECRET"]
    java_session = SparkSession._get_j_spark_session_class(gateway.jvm).getActiveSession().get()
    java_context = gateway.jvm.JavaSparkContext(java_session.sparkContext())
    # PySpark's own method would cancel the work of every job.
    SparkContext.cancelAllJobs = lambda _: java_context.sc().cancelJobsWithTag(share["name"])
    context = SparkContext(gateway=gateway, jsc=java_context, conf=_StartingSettings(_jconf=java_context.getConf()))
    # The context's temporary files go with the kernel's.
    Path(context._temp_dir).rmdir()
    context._temp_dir = tempfile.mkdtemp()
    session._sc = context
    session.__init__(context, java_session)
    # These loggers repeat each error in the log, as JSON with a Java stack.
    for logger in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        PySparkLogger.getLogger(logger).disabled = True


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignores interrupts, which the server repeats until one is heard. It also removes PySpark's own handler."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
