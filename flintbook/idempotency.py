"""A request that repeats an `Idempotency-Key` gets the first request's answer, on every route.

The work has two halves, since only Ninja's operation knows the user, and only its view sees the response.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from django.http import HttpResponse
from ninja import NinjaAPI

from accounts.receipts import Attempt
from catalog.api.base import Request

KEY = "Idempotency-Key"
# This header says "written" or "replayed". It is absent if the request wrote nothing.
OUTCOME = "Idempotency-Outcome"

View = Callable[..., Any]


@dataclass
class _Exchange:
    until_answered: ExitStack = field(default_factory=ExitStack)
    attempt: Attempt | None = None


class _Request(Request):
    exchange: _Exchange


def make_idempotent(api: NinjaAPI) -> None:
    api.add_decorator(_replaying)
    api.add_decorator(_keeping_answers, mode="view")


def _replaying(operation: View) -> View:
    @wraps(operation)
    def replaying(request: _Request, **values: Any) -> Any:
        if request.method != "GET" and KEY in request.headers:
            attempt = request.exchange.attempt = Attempt(request.auth, request.headers[KEY], lambda: _content(request))
            request.exchange.until_answered.enter_context(attempt.under_way())
            if earlier := attempt.earlier_answer():
                status, body = earlier
                return HttpResponse(body, "application/json", status, headers={OUTCOME: "replayed"})
        return operation(request, **values)

    return replaying


def _keeping_answers(view: View) -> View:
    @wraps(view)
    def keeping(request: _Request, **values: Any) -> Any:
        request.exchange = _Exchange()
        with request.exchange.until_answered:
            response, attempt = view(request, **values), request.exchange.attempt
            if attempt and attempt.has_written and response.status_code < 500:
                attempt.keep_answer(response.status_code, response.content)
                response[OUTCOME] = "written"
        # The attempt refers to the request, and a cycle would keep a large body in memory.
        del request.exchange
        return response

    return keeping


def _content(request: Request) -> bytes:
    return f"{request.method} {request.get_full_path()}\n".encode() + request.body
