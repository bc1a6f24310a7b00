"""This handler adapts Django's to a busy server, on which threads take turns at the interpreter's lock."""

from functools import partial
from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.http import HttpResponseBase

from builds.modules.cancelling import to_the_end
from database.lanes import Lane
from flintbook.read_requests import is_read


class OneThreadHandler(ASGIHandler):
    def __init__(self) -> None:
        super().__init__()
        self._reads, self._writes = Lane("read", at_once=2), Lane("write", at_once=2)

    def load_middleware(self, is_async: bool = False) -> None:
        # Otherwise a request changes threads before and after each middleware.
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: Any) -> HttpResponseBase:
        lane = self._reads if is_read(request) else self._writes
        # An edit that a closing tab sent must not be dropped from its lane.
        return await to_the_end(lane.run(partial(self.get_response, request)))
