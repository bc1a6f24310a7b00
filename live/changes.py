"""This module notes what each transaction writes and what each computation reads, so that nothing has to poll.

Both sides name sources. A source is a database table, which is noticed in the SQL, or a name such as "job log".
"""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db import connection, transaction
from django.db.backends.signals import connection_created
from django.db.models import Model
from django.db.models.signals import post_save
from django.utils import timezone

from common.alarms import earliest
from live import events

_WRITTEN = re.compile(r'(?:INSERT (?:OR IGNORE )?INTO|UPDATE|DELETE FROM) "(\w+)"')
_READ = re.compile(r'(?:FROM|JOIN) "(\w+)"')
_ANY_FILE = "*"
# Every job and file adds keys of its own.
MAX_REMEMBERED_KEYS = 50_000

# A wake function is told whether the change was narrowed to a file that the computation is about.
Wake = Callable[[bool], None]

_lock = threading.Lock()
_clock = 0
_changed_at: dict[str, int] = {}
_waiting: dict[str, set[Wake]] = defaultdict(set)
_uncommitted = threading.local()
_narrowed_to: ContextVar[Collection[object]] = ContextVar("narrowed_to", default=())
_reads: ContextVar["Reads | None"] = ContextVar("reads", default=None)


@dataclass
class Reads:
    """This class lists the sources that a computation read. With `about`, it ignores writes narrowed to other files."""

    about: Collection[object] | None = None
    # Create this object before the first query, since any later change may be missing from the answer.
    as_of: int = field(default_factory=lambda: _clock)
    keys: set[str] = field(default_factory=lambda: {events.EVERYTHING})
    until: datetime | None = None

    def add(self, source: str) -> None:
        self.keys.update([source, *_narrow(source, [_ANY_FILE] if self.about is None else self.about)])

    def include(self, other: "Reads") -> None:
        self.keys |= other.keys
        self.until = earliest(self.until, other.until)

    def changed(self) -> list[str]:
        changed_at = _changed_at
        return [key for key in self.keys if changed_at.get(key, 0) > self.as_of]


@contextmanager
def tracking(reads: Reads) -> Iterator[Reads]:
    token = _reads.set(reads)
    try:
        yield reads
    finally:
        _reads.reset(token)


def tracked() -> Reads | None:
    return _reads.get()


def only_about(*files: object) -> None:
    """From here on, the computation under way ignores writes that are narrowed to other files than these."""
    if reads := _reads.get():
        reads.about = files


def while_ahead(moment: datetime | None) -> datetime | None:
    """Gives the moment if it has not come yet, and then notes that the answer under way holds only until it does."""
    if moment is None or moment <= timezone.now():
        return None
    if reads := _reads.get():
        reads.until = earliest(reads.until, moment)
    return moment


def follow(source: str) -> None:
    """Notes that the computation under way reads this source, which is not a table."""
    if reads := _reads.get():
        reads.add(source)


@contextmanager
def waking(reads: Reads, wake: Wake) -> Iterator[None]:
    """Calls `wake` on the writer's thread at each change of what was read, and at once if there has been one."""
    with _lock:
        for key in reads.keys:
            _waiting[key].add(wake)
        missed = reads.changed()
    try:
        if missed:
            wake(any(map(_names_a_file, missed)))
        yield
    finally:
        with _lock:
            for key in reads.keys:
                _waiting[key].discard(wake)
                if not _waiting[key]:
                    del _waiting[key]


@contextmanager
def narrowed(*files: object) -> Iterator[None]:
    """The writes inside concern only these files, by their ids, and can't change an answer about any other."""
    token = _narrowed_to.set(files)
    try:
        yield
    finally:
        _narrowed_to.reset(token)


def announce(source: str) -> None:
    """Says that the source has changed, once the surrounding transaction has committed."""
    files = _narrowed_to.get()
    vars(_uncommitted).setdefault("keys", set()).update(_narrow(source, [_ANY_FILE, *files]) if files else [source])
    if connection.in_atomic_block:
        transaction.on_commit(_publish)
    else:
        _publish()


def publish(source: str, *files: object) -> None:
    """Says at once that a source outside the database has changed."""
    events.publish(events.CHANGES, "changed", keys=_narrow(source, [_ANY_FILE, *files]))


def install() -> None:
    connection_created.connect(_observe_connection)
    post_save.connect(_saved)
    events.listen(_hear)


def _narrow(source: str, files: Iterable[object]) -> list[str]:
    return [f"{source}@{file}" for file in files]


def _names_a_file(key: str) -> bool:
    return "@" in key and not key.endswith(_ANY_FILE)


def _publish() -> None:
    if keys := vars(_uncommitted).pop("keys", None):
        events.publish(events.CHANGES, "changed", keys=sorted(keys))


def _hear(topic: str, event: events.Event) -> None:
    global _clock, _changed_at
    if topic != events.CHANGES:
        return
    woken: dict[Wake, bool] = {}
    with _lock:
        _clock += 1
        if len(_changed_at) >= MAX_REMEMBERED_KEYS:
            # Whatever was read before now then counts as changed, which is always safe.
            _changed_at = {events.EVERYTHING: _clock}
        for key in sorted(event["keys"], key=_names_a_file):
            _changed_at[key] = _clock
            woken |= dict.fromkeys(_waiting.get(key, ()), _names_a_file(key))
    for wake, is_named in woken.items():
        wake(is_named)


def _observe_connection(connection: Any, **_: Any) -> None:
    # Django takes a temporary wrapper off the end of this list.
    if _observe not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _observe)


def _observe(execute: Callable[..., Any], sql: str, parameters: Any, many: bool, context: dict[str, Any]) -> Any:
    if reads := _reads.get():
        for table in _tables_read(sql):
            reads.add(table)
    result = execute(sql, parameters, many, context)
    if (written := _WRITTEN.match(sql)) and (sql.startswith("INSERT") or context["cursor"].rowcount):
        announce(written[1])
    return result


def _saved(sender: type[Model], created: bool, **_: Any) -> None:
    # Outside a transaction, SQLite commits an INSERT only once its RETURNING row is fetched, which is after `_observe`.
    if created and not connection.in_atomic_block:
        announce(sender._meta.db_table)


@lru_cache(maxsize=512)
def _tables_read(sql: str) -> frozenset[str]:
    return frozenset(_READ.findall(sql))
