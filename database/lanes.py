"""Work on the database waits its turn in a lane, since more threads would only slow the one with the write lock."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import connection

Result = TypeVar("Result")

# Work that takes longer is waiting for something else, and lets the next in.
TURN_SECONDS = 0.2
MAX_THREADS = 128


class Lane:
    def __init__(self, name: str, at_once: int) -> None:
        self._threads = ThreadPoolExecutor(MAX_THREADS, name)
        self._turns = asyncio.Semaphore(at_once)

    async def run(self, work: Callable[[], Result]) -> Result:
        async with self._turns:
            result = asyncio.ensure_future(sync_to_async(tidily, thread_sensitive=False, executor=self._threads)(work))
            await asyncio.wait([result], timeout=TURN_SECONDS)
        return await result


def tidily(work: Callable[[], Result]) -> Result:
    """Does the work on a thread that may then wait for a long time."""
    try:
        return work()
    finally:
        # A PostgreSQL connection goes back to the pool. SQLite's is kept, since a new one parses the schema.
        if settings.TEAM or connection.errors_occurred:
            connection.close()
