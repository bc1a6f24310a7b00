"""Ways to break a server that the test started itself. Only its own processes and its own disk are touched."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress

import psutil

FAULTS = ("kernel", "jvm", "server", "disk")
# What a round's work may write before the disk is filled.
HEADROOM_BYTES = 16 * 2**20


def processes_of(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def victims(server, fault):
    """The server's JVMs, or its kernels: the processes below a module's reaper that lead a session."""
    found = []
    for process in processes_of(server):
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            is_kernel = os.getsid(process.pid) == process.pid and process.ppid() != server.process.pid
            if process.status() != psutil.STATUS_ZOMBIE and (process.name() == "java" if fault == "jvm" else is_kernel):
                found.append(process)
    return found


def query(server, sql, *parameters):
    with closing(sqlite3.connect(server.home / "flintbook.sqlite3", timeout=30)) as database:
        return database.execute(sql, parameters).fetchall()


class SmallDisk:
    """A home that is a file system of its own."""

    name = "a full tmpfs"

    def __init__(self, server):
        self._server, self._filler = server, server.home / "filler"

    def prepare(self, chance):
        """Takes most of the room ahead, so that filling the rest takes no time."""
        self._take_all_but(HEADROOM_BYTES)
        self._left = chance.choice([0, 0, 16, 64]) * 1024
        # In the other rounds, the database may have room in the log that it has already.
        if chance.random() < 0.6:
            query(self._server, "PRAGMA wal_checkpoint(TRUNCATE)")

    def fill(self):
        self._take_all_but(self._left)

    def free(self):
        self._filler.unlink(missing_ok=True)

    def _take_all_but(self, left):
        with self._filler.open("ab") as file:
            while (room := shutil.disk_usage(self._filler).free - left) > 0:
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), self._filler.stat().st_size, room)


class SizeLimit:
    """Where nothing can be mounted: every write to a file fails, by a limit on the server's processes."""

    name = "a file size limit of zero"

    def __init__(self, server):
        self._server = server

    def prepare(self, chance):
        pass

    def fill(self):
        self._limit(0)

    def free(self):
        # Twice, for a process that was born while the first pass went round.
        for _ in range(2):
            self._limit(psutil.RLIM_INFINITY)

    def _limit(self, size):
        for process in [psutil.Process(self._server.process.pid), *processes_of(self._server)]:
            with suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
