"""A request that only reads runs in one snapshot of the database, authentication and serialising included."""

import inspect
from collections.abc import Callable
from contextlib import suppress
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
    return snapshot()(run)


def is_read(request: HttpRequest) -> bool:
    with suppress(Resolver404):
        return request.method == "GET" or resolve(request.path_info).url_name in _names_of_reading_posts
    return False
