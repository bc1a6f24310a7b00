"""Tells open browsers and the engine that something changed. An event is a hint to refetch, and carries no data."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core import signing
from django.db import transaction

if TYPE_CHECKING:
    from live.redis_stream import EventStream

Event = dict[str, Any]
Listener = Callable[[str, Event], None]

# There is work to start or to cancel.
ENGINE = "engine"
# Sources that were written, for `live.changes`.
CHANGES = "changes"
EVERYTHING = "everything"
# Where a tab is.
PRESENCE = "presence"
# These stand in for events that may have been lost.
CATCH_UP: list[tuple[str, Event]] = [(CHANGES, {"kind": "changed", "keys": [EVERYTHING]})]

_SALT = "flintbook.events"
_listeners: list[Listener] = []
_is_server = False


def announce(topic: str, kind: str, **fields: Any) -> None:
    """Sends the event once the surrounding database transaction has committed."""
    transaction.on_commit(lambda: publish(topic, kind, **fields))


def publish(topic: str, kind: str, **fields: Any) -> None:
    """Sends the event now, from any thread, without touching the database."""
    event = {"kind": kind, **fields}
    _notify(topic, event)
    if settings.TEAM:
        _stream().send(topic, event)
    elif not _is_server:
        _forward(topic, event)


def listen(listener: Listener) -> None:
    """The listener is called on the publisher's thread, for as long as the process lives."""
    _listeners.append(listener)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """The listener is called on the publisher's thread."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    """Passes the events of every process on to this one's sockets."""
    if settings.TEAM:
        yield
    else:
        async with _hearing_commands():
            yield


@cache
def hear_the_team() -> None:
    """From now on, this process's listeners also hear what a team's other processes publish."""
    if settings.TEAM:
        _stream().receive(_notify)


@cache
def _stream() -> "EventStream":
    # Importing Redis's client takes a tenth of a second, which a single machine need not pay.
    from live.redis_stream import EventStream

    return EventStream(settings.REDIS_URL, CATCH_UP)


@asynccontextmanager
async def _hearing_commands() -> AsyncIterator[None]:
    global _is_server
    transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(_Receiver, local_addr=("127.0.0.1", 0))
    port_file = settings.HOME / "run" / "events-port"
    port_file.write_text(str(transport.get_extra_info("sockname")[1]))
    _is_server = True
    try:
        yield
    finally:
        _is_server = False
        port_file.unlink(missing_ok=True)
        transport.close()


def _notify(topic: str, event: Event) -> None:
    for listener in tuple(_listeners):
        listener(topic, event)


def _forward(topic: str, event: Event) -> None:
    # With no live server there is nobody to tell.
    with suppress(OSError, ValueError), socket.socket(type=socket.SOCK_DGRAM) as sender:
        port = int((settings.HOME / "run" / "events-port").read_text())
        sender.sendto(signing.dumps([topic, event], salt=_SALT).encode(), ("127.0.0.1", port))


class _Receiver(asyncio.DatagramProtocol):
    def datagram_received(self, data: bytes, addr: Any) -> None:
        with suppress(signing.BadSignature, UnicodeDecodeError):
            _notify(*signing.loads(data.decode(), salt=_SALT))
