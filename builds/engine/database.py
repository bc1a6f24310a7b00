"""The engine reaches the database through threads, since Django must not query from an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import Error, connection

from database.lanes import tidily

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# One thread keeps one connection, and applies the engine's writes in the order they were asked for.
_thread = ThreadPoolExecutor(1, "engine-database")


async def db(function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_thread, _call, partial(function, *args, **kwargs))


async def db_aside(function: Callable[..., Result], *args: object) -> Result:
    """Runs slow work on another thread, so that it does not hold up the engine's other writes."""
    return await asyncio.to_thread(tidily, partial(function, *args))


def _call(function: Callable[[], Result]) -> Result:
    try:
        return function()
    except Error:
        # The connection may be what broke. The next query opens another.
        connection.close()
        raise
