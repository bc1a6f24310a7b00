"""Live views share their work here, so that a change is computed once however many tabs show it."""

import time
from collections.abc import Callable, Collection, Hashable
from contextvars import ContextVar
from typing import Any, TypeVar

from live import changes

Value = TypeVar("Value")

# A session that expires makes no change, and news from another process is late while Redis is down.
KEPT_SECONDS = 10

# Reuse is off for a request, and for a tab that asks again, since they must see every write that came before them.
reusing = ContextVar("reusing", default=False)
_kept: dict[Hashable, tuple[Any, changes.Reads]] = {}
_kept_until = 0.0


def reused(key: Hashable, compute: Callable[[], Value], about: Collection[object] = ()) -> Value:
    """Gives the value that was last computed under this key, unless something that it read has changed since.

    The key names the user if the value depends on one. Nobody may change the value.
    """
    global _kept, _kept_until
    outer = changes.tracked()
    if outer is None:
        return compute()
    if time.monotonic() > _kept_until:
        _kept, _kept_until = {}, time.monotonic() + KEPT_SECONDS
    kept = _kept
    if reusing.get() and (entry := kept.get(key)) and not entry[1].changed():
        outer.include(entry[1])
        return entry[0]
    reads = changes.Reads(about, outer.as_of)
    try:
        with changes.tracking(reads):
            value = compute()
    finally:
        # A refusal ends when what it read changes, too.
        outer.include(reads)
    kept[key] = value, reads
    return value
