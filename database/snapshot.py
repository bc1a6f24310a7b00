"""A snapshot lets several queries see the database as it was at the first of them. It takes no write lock."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import Error, connection

Route = TypeVar("Route", bound=Callable[..., Any])

_BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}
# The last two start an atomic block, which in this project means the write lock.
_WRITING = ("INSERT", "UPDATE", "DELETE", "BEGIN", "SAVEPOINT")


class WriteInSnapshot(RuntimeError):
    """Code that promised only to read has tried to write, which is a bug."""


class _State(threading.local):
    """Each thread has its own state, as it has its own connection."""

    is_wanted = False
    has_begun = False


_state = _State()


@contextmanager
def snapshot() -> Iterator[None]:
    """Runs the block in one snapshot. Inside a transaction or another snapshot, it sees what that one sees."""
    if _guard not in connection.execute_wrappers:
        # Django takes a temporary wrapper off the end of this list.
        connection.execute_wrappers.insert(0, _guard)
    is_nested, _state.is_wanted = _state.is_wanted, True
    try:
        yield
    finally:
        _state.is_wanted = is_nested
        if not is_nested:
            _end()


def in_snapshot() -> bool:
    return _state.is_wanted


def release_snapshot() -> None:
    """Frees the snapshot and a pooled connection before slow work. A later query starts a newer snapshot."""
    if _end() and getattr(connection, "pool", None):
        connection.close()


@contextmanager
def outside_snapshot() -> Iterator[None]:
    """Allows a rare write on behalf of a reader, whose later queries see a newer snapshot."""
    _end()
    was_wanted, _state.is_wanted = _state.is_wanted, False
    try:
        yield
    finally:
        _state.is_wanted = was_wanted


def reads_only(route: Route) -> Route:
    """Marks a POST route that writes nothing, so that it is served like a GET. It goes under `@router.post`."""
    vars(route)["reads_only"] = True
    return route


def require_writable(statement: str) -> None:
    if _state.is_wanted:
        raise WriteInSnapshot(f"A snapshot only reads, so it can't run this: {statement[:100]}")


def _guard(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
    if sql.startswith(_WRITING):
        require_writable(sql)
    elif _state.is_wanted and not (_state.has_begun or connection.in_atomic_block):
        with connection.wrap_database_errors:
            connection.connection.execute(_BEGIN[connection.vendor])
        _state.has_begun = True
    return execute(sql, *arguments)


def _end() -> bool:
    """Ends the snapshot, and returns whether one had begun."""
    had_begun, _state.has_begun = _state.has_begun, False
    if had_begun and connection.connection:
        try:
            connection.rollback()
        except Error:
            # The connection is lost, but what was read through it still holds.
            connection.close()
    return had_begun
