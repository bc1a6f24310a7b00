"""A large request is refused at its headers, because Django stores a whole body before it looks at who sent it."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings

Application = Callable[[Any, Any, Any], Awaitable[None]]


def limit_bodies(application: Application) -> Application:
    async def limited(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if b"transfer-encoding" in headers:
            # Git sends a large push with no length. Its view refuses one that was cut off, in words that git prints.
            if scope["path"].startswith("/git/"):
                return await application(scope, _cut_off(receive, limit), send)
            status, detail = 411, "A request with a body needs a Content-Length."
        elif int(headers.get(b"content-length", 0)) > limit:
            status, detail = 413, f"A request can hold at most {limit // 2**20} MB."
        else:
            return await application(scope, receive, send)
        await send(
            {"type": "http.response.start", "status": status, "headers": [(b"content-type", b"application/json")]}
        )
        await send({"type": "http.response.body", "body": json.dumps({"detail": detail}).encode()})

    return limited


def _cut_off(receive: Any, limit: int) -> Any:
    """Ends the body once it is past the limit, and drops the rest."""
    received = 0

    async def receive_some() -> Any:
        nonlocal received
        while (message := await receive())["type"] == "http.request":
            if received <= limit:
                received += len(message.get("body", b""))
                return message if received <= limit else message | {"more_body": False}
        return message

    return receive_some
