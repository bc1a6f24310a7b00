"""Django's handler, made for a busy server, on which threads take turns at the interpreter's lock."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.db import connection
from django.http import HttpRequest, HttpResponseBase

from builds.modules.cancelling import to_the_end

READS_AT_ONCE = WRITES_AT_ONCE = 2
# A request that takes longer is waiting for something else, and lets the next one in.
TURN_SECONDS = 0.2
MAX_THREADS = 256


class OneThreadHandler(ASGIHandler):
    """Requests wait in line, since more threads would only slow the one that holds the database's write lock."""

    def __init__(self) -> None:
        super().__init__()
        self._threads = ThreadPoolExecutor(MAX_THREADS, "request")
        self._reads, self._writes = asyncio.Semaphore(READS_AT_ONCE), asyncio.Semaphore(WRITES_AT_ONCE)

    def load_middleware(self, is_async: bool = False) -> None:
        # Otherwise a request changes threads before and after each middleware.
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: Any) -> HttpResponseBase:
        # An edit that a closing tab sent must not be dropped from the line.
        return await to_the_end(self._in_turn(request, self._reads if request.method == "GET" else self._writes))

    async def _in_turn(self, request: HttpRequest, line: asyncio.Semaphore) -> HttpResponseBase:
        async with line:
            respond = sync_to_async(self._respond, thread_sensitive=False, executor=self._threads)
            response = asyncio.ensure_future(respond(request))
            await asyncio.wait([response], timeout=TURN_SECONDS)
        return await response

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        try:
            return self.get_response(request)
        finally:
            # PostgreSQL's goes back to the pool. SQLite's stays with the thread, since a new one parses the schema.
            if settings.TEAM or connection.errors_occurred:
                connection.close()
