"""A supervisor keeps a watch over the connections of its kernel, and of all that works for that kernel's job."""

import json
import os
import select
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from runtime.module.status import Status
from runtime.outside import seccomp
from runtime.outside.places import Inside, address_of

MESSAGE_BYTES = 4096
PLACE_LENGTH = 200
SAMPLE_SECONDS = 0.25
OWN_CALLERS = ("py4j.", "pyspark.")


class Watch:
    """`report` hears a step's number and a place, once for each step. It hears them before the connection opens."""

    def __init__(self, inside: Inside, status: Status, report: Callable[[int, str], None], folder: str) -> None:
        self._inside, self._status, self._report = inside, status, report
        self._from_kernel, self._to_supervisor = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._from_workers = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        # Spark's workers send their listeners to this path. Where it is too long to bind, there is no seccomp either.
        self.path = f"{folder}/.watch-{os.getpid()}"
        with suppress(OSError):
            self._from_workers.bind(self.path)
        self._inboxes = {each.fileno(): each for each in (self._from_kernel, self._from_workers)}
        self._listeners: set[int] = set()
        self._reported: set[int] = set()
        self._sampled_at: float | None = None

    def enter(self) -> None:
        """The kernel calls this, before it has threads or children."""
        self._from_kernel.close()
        self._from_workers.close()
        if (listener := seccomp.hold_connects()) is not None:
            socket.send_fds(self._to_supervisor, [b"{}"], [listener])
            os.close(listener)
        else:
            sys.addaudithook(self._audit)
            self._to_supervisor.send(json.dumps({"sample": True}).encode())

    def tell(self, place: str) -> None:
        """The kernel calls this before a connection that its supervisor can't see."""
        with suppress(OSError):
            self._to_supervisor.send(json.dumps({"step": self._status.step, "place": place[:PLACE_LENGTH]}).encode())
        if self._status.is_offline:
            raise PermissionError("This job may open no connection.")

    @property
    def descriptors(self) -> list[int]:
        return [*self._inboxes, *self._listeners]

    def finish(self) -> None:
        self._status.step = -1
        self._reported.clear()

    def serve(self) -> None:
        """Deals with all that waits."""
        for descriptor, inbox in self._inboxes.items():
            while _events(descriptor) & select.POLLIN:
                self._read(inbox)
        for listener in list(self._listeners):
            if (events := _events(listener)) & select.POLLIN:
                seccomp.answer_next(listener, self._allows)
            elif events:
                self._listeners.remove(listener)
                os.close(listener)

    def sample(self, family: list[psutil.Process]) -> None:
        """Without seccomp, a driver that is written in C shows only by a connection that stays open for a while."""
        if self._sampled_at is not None and time.monotonic() - self._sampled_at > SAMPLE_SECONDS:
            self._sampled_at, step = time.monotonic(), self._status.step
            # A connection that is still open would be blamed on each later step too.
            for place in () if self._reported else self._inside.open_places(family):
                self._note(step, place)

    def close(self) -> None:
        for listener in self._listeners:
            os.close(listener)
        self._from_workers.close()
        Path(self.path).unlink(missing_ok=True)

    def _read(self, inbox: socket.socket) -> None:
        data, listeners, _, _ = socket.recv_fds(inbox, MESSAGE_BYTES, 1)
        self._listeners.update(listeners)
        with suppress(ValueError):
            match json.loads(data):
                case {"step": int(step), "place": str(place)}:
                    self._note(step, place)
                case {"sample": True}:
                    self._sampled_at = 0.0

    def _allows(self, call: seccomp.Call) -> bool:
        step, is_offline = self._status.step, self._status.is_offline
        address = address_of(call) if is_offline or step not in self._reported else None
        if address and (place := self._inside.place_outside(address)):
            self._note(step, place)
            return not is_offline
        return True

    def _note(self, step: int, place: str) -> None:
        if step >= 0 and step not in self._reported:
            self._reported.add(step)
            self._report(step, place[:PLACE_LENGTH])

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "socket.connect" or sys._getframe(1).f_globals.get("__name__", "").startswith(OWN_CALLERS):
            return
        connection, to = arguments
        is_unix = connection.family == socket.AF_UNIX
        with suppress(ValueError, TypeError):
            address = os.fsdecode(to) if is_unix else (str(to[0]), int(to[1]))
            if connection.type == socket.SOCK_STREAM and (place := self._inside.place_outside(address)):
                self.tell(place)


def _events(descriptor: int) -> int:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return sum(events for _, events in poll.poll(0))
