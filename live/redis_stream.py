"""A Redis stream carries events between a team's processes.

A writer keeps events until Redis has taken them, and a reader goes on from the last that it saw. So Redis need not
save anything, and while it is down events are only late.
"""

import atexit
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import redis
from django.core import signing
from django.utils.crypto import salted_hmac

# An item is a topic and an event.
Item = tuple[str, dict[str, Any]]

KEPT = 10_000
RETRY_SECONDS = 0.25
TIMEOUT_SECONDS = 5
BLOCK_MILLISECONDS = 1000
_SALT = "flintbook.event_stream"

logger = logging.getLogger(__name__)


class EventStream:
    """`catch_up` stands in for events that may have been lost after all. `while_down` follows each failed read."""

    def __init__(self, url: str, catch_up: Sequence[Item], while_down: Item) -> None:
        self._redis: Any = redis.Redis.from_url(
            url, protocol=2, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS
        )
        # Several installations may share a Redis.
        self._key = f"flintbook:{salted_hmac(_SALT, 'key').hexdigest()}"
        self._origin = secrets.token_hex(8)
        self._catch_up = catch_up
        self._while_down = while_down
        self._waiting: list[Item] = []
        self._sending = self._failing = False
        self._changed = threading.Condition()
        threading.Thread(target=self._write, name="events-out", daemon=True).start()
        atexit.register(self._flush)

    def send(self, topic: str, event: dict[str, Any]) -> None:
        """Queues the event without waiting for Redis."""
        with self._changed:
            if len(self._waiting) >= KEPT:
                self._waiting = list(self._catch_up)
            self._waiting.append((topic, event))
            self._changed.notify_all()

    def receive(self, deliver: Callable[[str, dict[str, Any]], None]) -> None:
        """Delivers what other processes send from now on."""
        last = None
        with suppress(redis.RedisError):
            last = self._newest()

        def read() -> None:
            for item in self._read(last):
                deliver(*item)

        threading.Thread(target=read, name="events-in", daemon=True).start()
        # This process may replace one that died between a commit and its events.
        for item in self._catch_up:
            self.send(*item)

    def _read(self, last: tuple[int, ...] | None) -> Iterator[Item]:
        interrupted = last is None
        while True:
            try:
                if interrupted or last is None:
                    # Ids are Redis's times, and its clock may have been set back.
                    newest = self._newest()
                    last, interrupted = min(last or newest, newest), False
                    yield from self._catch_up
                for _, entries in self._redis.xread({self._key: "{}-{}".format(*last)}, block=BLOCK_MILLISECONDS):
                    for entry_id, fields in entries:
                        last = _position(entry_id)
                        yield from self._items(fields.get(b"events", b""))
            except redis.RedisError:
                interrupted = True
                yield self._while_down
                time.sleep(RETRY_SECONDS)

    def _newest(self) -> tuple[int, ...]:
        return next((_position(entry_id) for entry_id, _ in self._redis.xrevrange(self._key, count=1)), (0, 0))

    def _items(self, signed: bytes) -> list[Item]:
        try:
            origin, items = signing.loads(signed.decode(errors="replace"), salt=_SALT)
        except signing.BadSignature:
            return []
        return [] if origin == self._origin else items

    def _write(self) -> None:
        while True:
            with self._changed:
                self._sending = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._waiting)
                batch, self._waiting, self._sending = self._waiting, [], True
            signed = signing.dumps([self._origin, batch], salt=_SALT)
            while not self._add(signed):
                time.sleep(RETRY_SECONDS)

    def _add(self, signed: str) -> bool:
        try:
            self._redis.xadd(self._key, {"events": signed}, maxlen=KEPT)
        except redis.RedisError as error:
            if not self._failing:
                logger.warning("Redis can't be used, so other processes hear of changes later: %s", error)
            with self._changed:
                self._failing = True
                self._changed.notify_all()
            return False
        self._failing = False
        return True

    def _flush(self) -> None:
        """Waits for unsent events at exit, since a command ends right after its last change."""
        with self._changed:
            self._changed.wait_for(lambda: self._failing or not (self._waiting or self._sending), TIMEOUT_SECONDS)


def _position(entry_id: bytes) -> tuple[int, ...]:
    return tuple(map(int, entry_id.split(b"-")))
