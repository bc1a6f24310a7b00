"""Pages take turns at connectors, since each is a process and holds one of the server's threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User

from common.errors import Refused
from database.snapshot import release_snapshot

AT_ONCE, FOR_EACH_USER = 8, 4
WAIT_SECONDS = 5

_holders: list[int] = []
_freed = threading.Condition()


class Busy(Refused):
    status = 429


@contextmanager
def turn(user: User) -> Iterator[None]:
    release_snapshot()
    with _freed:
        if not _freed.wait_for(lambda: _has_room(user), WAIT_SECONDS):
            raise Busy("Too many previews and tests of connections are under way. Try again in a minute.")
        _holders.append(user.pk)
    try:
        yield
    finally:
        with _freed:
            _holders.remove(user.pk)
            _freed.notify_all()


def _has_room(user: User) -> bool:
    return len(_holders) < AT_ONCE and _holders.count(user.pk) < FOR_EACH_USER
