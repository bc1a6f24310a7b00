"""Events tell the engine, live views and other processes of new work, changed sources and where tabs are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction

if TYPE_CHECKING:
    from live.redis_stream import EventStream

Event = dict[str, Any]
Listener = Callable[[str, Event], None]

# An event on this topic tells the engine that there is work to start or to cancel.
ENGINE = "engine"
# An event on this topic tells `live.changes` which sources were written.
CHANGES = "changes"
EVERYTHING = "everything"
# An event on this topic says where a tab is.
PRESENCE = "presence"

# This source keeps changing while Redis is down, so that the engine looks for work that it can't hear of.
CUT_OFF = "cut off"

_listeners: list[Listener] = []


def announce(topic: str, kind: str, **fields: Any) -> None:
    """Sends the event once the surrounding database transaction has committed."""
    transaction.on_commit(lambda: publish(topic, kind, **fields))


def publish(topic: str, kind: str, **fields: Any) -> None:
    """Sends the event now, from any thread, without touching the database."""
    event = {"kind": kind, **fields}
    _notify(topic, event)
    if settings.TEAM:
        _stream().send(topic, event)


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


@cache
def hear_the_team() -> None:
    """From now on, this process's listeners also hear what a team's other processes publish."""
    if settings.TEAM:
        _stream().receive(_notify)


@cache
def _stream() -> "EventStream":
    # Importing Redis's client takes a tenth of a second, which a single machine need not pay.
    from live.redis_stream import EventStream

    # A change of everything stands in for any events that may have been lost.
    return EventStream(settings.REDIS_URL, [_change_of(EVERYTHING)], while_down=_change_of(CUT_OFF))


def _change_of(source: str) -> tuple[str, Event]:
    return CHANGES, {"kind": "changed", "keys": [source]}


def _notify(topic: str, event: Event) -> None:
    for listener in tuple(_listeners):
        listener(topic, event)
