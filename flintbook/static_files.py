"""This middleware serves the front end's bundle and the other static files."""

from collections.abc import Callable
from functools import cache

import servestatic.utils
from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from servestatic.middleware import ServeStaticMiddleware

Respond = Callable[[HttpRequest], HttpResponseBase]

# ServeStatic changes threads for each block, which is 8 kB by default.
servestatic.utils.ASGI_BLOCK_SIZE = 2**20


def middleware(get_response: Respond) -> Respond:
    """ServeStatic's own middleware is asynchronous, and would take every request to the event loop and back."""

    # ServeStatic lists every file when it is made, which a process that serves none need not wait for.
    @cache
    def files() -> Callable[..., HttpResponseBase]:
        return async_to_sync(ServeStaticMiddleware(sync_to_async(get_response)))

    return lambda request: files()(request) if request.path.startswith(settings.STATIC_URL) else get_response(request)
