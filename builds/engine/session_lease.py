"""On PostgreSQL, the lease is a lock that a session holds.

The server ends the session at once if its process dies, and after the lease's time if it falls silent. No clocks are
compared. Every transaction of the holder first checks, in the server, that this session still lives.
"""

import secrets
import threading
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import Error, connection

from database.postgres import locks
from live import events

BEATS_PER_LEASE = 5
END_EARLIER_ENGINES = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks
    WHERE locktype = 'advisory' AND classid = {locks.ENGINE} AND objsubid = 2 AND pid <> pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


class SessionLease:
    def __init__(self, for_command: bool) -> None:
        self._for_command = for_command
        self._session: Any = None
        self._beating: threading.Thread | None = None

    def acquire(self) -> bool:
        if self._session is None:
            self._connect()
        # A command runs only its own jobs, so it leaves the lease to an engine that stands by.
        if self._for_command and not self._ask(f"SELECT pg_try_advisory_xact_lock({locks.STANDING_BY})"):
            return False
        if not self._ask(f"SELECT pg_try_advisory_lock({locks.LEASE})"):
            return False
        # A frozen engine may be inside a transaction, with the write lock.
        while self._ask(END_EARLIER_ENGINES) is not None:
            time.sleep(0.02)
        fence = locks.Fence(f"{locks.ENGINE}, {1 + secrets.randbelow(2**31 - 1)}")
        self._ask(f"SELECT pg_advisory_lock({fence.key})")
        locks.fence = fence
        self._beating = threading.Thread(target=self._beat, args=[fence], name="lease", daemon=True)
        self._beating.start()
        return True

    def is_lost(self) -> bool:
        return locks.fence is None or locks.fence.closed.is_set()

    def accept_jobs(self) -> None:
        self._ask(f"SELECT pg_advisory_lock({locks.ACCEPTING_JOBS})")

    def release(self) -> None:
        if self._beating and locks.fence:
            locks.fence.closed.set()
            self._beating.join()
        if self._session:
            self._session.close()
        locks.fence = self._session = self._beating = None

    def _connect(self) -> None:
        with connection.wrap_database_errors:
            self._session = connection.connect_apart()  # type: ignore[attr-defined]
        self._ask(f"SELECT set_config('idle_session_timeout', '{settings.LEASE_SECONDS}s', false)")
        if not self._for_command:
            self._ask(f"SELECT pg_advisory_lock_shared({locks.STANDING_BY})")

    def _beat(self, fence: locks.Fence) -> None:
        with suppress(Error):
            while not fence.closed.wait(settings.LEASE_SECONDS / BEATS_PER_LEASE):
                self._ask("SELECT 1")
        fence.closed.set()
        events.publish(events.ENGINE, "wake")

    def _ask(self, query: str) -> object:
        with connection.wrap_database_errors:
            row = self._session.execute(query).fetchone()
        return row and row[0]


def jobs_are_accepted() -> bool:
    with suppress(Error), connection.cursor() as cursor:
        cursor.execute(f"SELECT NOT pg_try_advisory_xact_lock_shared({locks.ACCEPTING_JOBS})")
        return cursor.fetchone()[0]
    return False
