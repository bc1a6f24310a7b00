"""A request that only reads takes no lock, so a deletion or the end of a right can come between two of its queries."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import connection
from django.http import HttpRequest

# What code raises when a row that an earlier query promised is gone.
OVERTAKEN = (LookupError, ObjectDoesNotExist, AttributeError, StopIteration, ValueError)


def rereading(view: Callable[..., Any]) -> Callable[..., Any]:
    """Gives such a request a second try, which sees the new state. A bug fails that too."""

    @wraps(view)
    def guarded(request: HttpRequest, **values: Any) -> Any:
        has_written = False

        def watch(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
            nonlocal has_written
            has_written = has_written or not sql.startswith("SELECT")
            return execute(sql, *arguments)

        try:
            with connection.execute_wrapper(watch):
                return view(request, **values)
        except OVERTAKEN:
            if has_written:
                raise
        return view(request, **values)

    return guarded
