"""A lease is a kernel's share of the JVM. It is held outside the kernel, so it is given back however that ends."""

import socket
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from py4j.protocol import Py4JError

from runtime.module.status import Status
from runtime.processes.wire import Wire
from runtime.protocol import WATCH_PROPERTY, Progress
from runtime.spark.cluster import awaits_executors
from runtime.spark.driver import Address
from runtime.spark.session import LazySession

POLL_SECONDS = 0.02


class SparkLease:
    """The lease takes a share as soon as `driver` gives an address, and tells the kernel where it is."""

    def __init__(self, driver: Callable[[], Address | None], folder: Path, status: Status, watch: str) -> None:
        self._driver = driver
        self._folder, self._watch = folder, watch
        self._share: Share | None = None
        self._ours, self._kernels = map(Wire, socket.socketpair())
        self._status = status
        self._stopping = threading.Event()
        self._taking = threading.Thread(target=self._take)

    def session(self) -> LazySession:
        """The kernel calls this, and is forked before `start`."""
        self._ours.close()
        return LazySession(self._kernels, self._status)

    def start(self) -> None:
        self._kernels.close()
        self._taking.start()

    def progress(self) -> Progress:
        if self._share:
            with suppress(Py4JError):
                return self._share.progress()
        return Progress(0, 0)

    def cancel(self) -> None:
        """Ends the work so far, and leaves it out of later progress."""
        if self._share:
            with suppress(Py4JError):
                self._share.cancel()

    def stop(self) -> None:
        """Gives the share back once the kernel has ended."""
        self._stopping.set()
        self._taking.join()
        if self._share:
            with suppress(Py4JError):
                self._share.release()

    def _take(self) -> None:
        try:
            while (driver := self._driver()) is None:
                if self._stopping.wait(POLL_SECONDS):
                    return
            self._share = share = Share(driver, self._folder, self._watch)
            if not self._status.awaits_spark:
                share.build_analyzer()
            self._ours.send(name=share.name, **asdict(share.address))
        finally:
            self._ours.close()


class Share:
    """A share is a session with its own cache and catalog, a job group, a scheduler pool and a gateway.

    Closing the gateway frees every Java object that the kernel held. Its threads inherit the session, group and pool
    from the thread that opened it, so they also apply to threads that a node starts.
    """

    def __init__(self, driver: Address, folder: Path, watch: str) -> None:
        self._jvm = driver.connect().jvm
        # Java would search every jar for each part of a dotted name.
        context, session, server = (
            getattr(self._jvm, f"org.apache.spark.{name}")
            for name in ("SparkContext", "sql.classic.SparkSession", "api.python.Py4JServer")
        )
        self.name = f"job-{uuid.uuid4().hex}"
        self._context = context.getOrCreate()
        self._earlier_jobs: set[int] = set()
        # `newSession()` would share cached tables and global views with other jobs.
        self._session = session(self._context, {"spark.sql.warehouse.dir": (folder / "warehouse").as_uri()})
        # This listener feeds the web UI, and would stay subscribed for ever.
        self._context.removeSparkListener(self._session.sharedState().statusStore().listener().get())
        session.setActiveSession(self._session)
        self._context.setJobGroup(self.name, self.name, True)
        # A node can replace the group, but keeps the tag.
        self._context.addJobTag(self.name)
        self._context.setLocalProperty("spark.scheduler.pool", self.name)
        self._context.setLocalProperty(WATCH_PROPERTY, watch)
        self._gateway = server(self._context.getConf())
        self._gateway.start()
        self.address = Address(self._gateway.getListeningPort(), self._gateway.secret())

    def build_analyzer(self) -> None:
        """Builds the session's analyzer now, so that the first query need not."""
        self._session.sql("SELECT 1")

    def cancel(self) -> None:
        self._context.cancelJobsWithTag(self.name)
        self._earlier_jobs = set(self._context.statusTracker().getJobIdsForTag(self.name))

    def progress(self) -> Progress:
        tracker = self._context.statusTracker()
        jobs = [tracker.getJobInfo(job) for job in set(tracker.getJobIdsForTag(self.name)) - self._earlier_jobs]
        stage_ids = {stage for job in jobs if job.isDefined() for stage in job.get().stageIds()}
        stages = [stage.get() for stage in map(tracker.getStageInfo, stage_ids) if stage.isDefined()]
        # A stage whose output is reused is never submitted.
        started = [stage for stage in stages if stage.submissionTime() > 0]
        done, total = sum(stage.numCompletedTasks() for stage in started), sum(stage.numTasks() for stage in started)
        return Progress(done, total, awaits_spark=done < total and awaits_executors(self._context))

    def release(self) -> None:
        if self._context.isStopped():
            # A node got past the guards on `stop`. No job could run again, so let the module be replaced.
            self._jvm.System.exit(1)
        # A query goes on submitting stages after its kernel has gone.
        self._context.cancelJobGroupAndFutureJobs(self.name)
        self._context.cancelJobsWithTag(self.name)
        self._gateway.shutdown()
        for stream in self._session.streams().active():
            stream.stop()
        self._session.sharedState().cacheManager().clearCache()
        pool = self._context.getPoolForName(self.name)
        if pool.isDefined():
            self._context.taskScheduler().rootPool().removeSchedulable(pool.get())
