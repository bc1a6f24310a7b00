"""A command waits for its build, shows the progress on standard error, and cancels the build on an interrupt."""

import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any, Self

from commands.client.api import Api, Failed
from common.errors import Refused
from common.report import Report

# After this long, another interrupt gives up on a server that does not cancel.
GIVE_UP_SECONDS = 10


class Waiter:
    """Enter a waiter before asking for the build, so that an interrupt in between leaves no build running."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._build: int | None = None
        self._interrupted_at: float | None = None

    def __enter__(self) -> Self:
        self._handlers = {number: signal.signal(number, self._interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def wait_for(self, build: int) -> Report:
        self._build = build
        if self._interrupted_at:
            self._cancel()
        version, shown = None, dict[str, str]()
        while True:
            progress = self._api.get(f"/builds/{build}/progress", after=version)
            for job in progress["jobs"]:
                if shown.get(job["id"]) != job["label"]:
                    shown[job["id"]] = job["label"]
                    print(f"{job['name']}: {job['label']}", file=sys.stderr)
            if progress["report"]:
                return Report(**progress["report"])
            if not progress["has_engine"]:
                self._api.server.provide_engine()
            version = progress["version"]

    def _interrupt(self, *_: Any) -> None:
        self._interrupted_at = self._interrupted_at or time.monotonic()
        if time.monotonic() - self._interrupted_at > GIVE_UP_SECONDS:
            raise KeyboardInterrupt
        if self._build is not None:
            # This thread may be in the middle of another request.
            threading.Thread(target=self._cancel, daemon=True).start()

    def _cancel(self) -> None:
        # The request that waits meets the same trouble, and reports it.
        with suppress(Refused, Failed):
            self._api.post(f"/builds/{self._build}/cancel")
