"""A request that only reads runs in one snapshot of the database, with the serialising of its answer."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.urls import Resolver404, resolve

from database.snapshot import snapshot

_names_of_reading_posts: set[str] = set()


def snapshot_if_reading(run: Callable[..., Any]) -> Callable[..., Any]:
    """Ninja calls this once for each route, with the `run` method of the route's operation."""
    operation = inspect.unwrap(run).__self__
    if getattr(operation.view_func, "reads_only", False):
        _names_of_reading_posts.add(getattr(operation, "url_name", "") or operation.view_func.__name__)
    elif operation.methods != ["GET"]:
        return run

    @wraps(run)
    def reading(request: HttpRequest, **values: Any) -> Any:
        # Django deletes a session whose password has changed when it looks up the user, and a snapshot can't write.
        bool(request.user)
        with snapshot():
            return run(request, **values)

    return reading


def is_read(request: HttpRequest) -> bool:
    with suppress(Resolver404):
        return request.method == "GET" or resolve(request.path_info).url_name in _names_of_reading_posts
    return False
