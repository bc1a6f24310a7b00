"""A live view is a read route that a tab may watch. Its answer is computed as a request's is, with the same checks."""

import io
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from importlib import import_module
from typing import Any, TypeVar
from urllib.parse import unquote

from django.conf import settings
from django.contrib.auth import get_user
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest
from django.urls import Resolver404, resolve

from common.errors import Refused
from database.snapshot import reads_only
from live import changes
from live.reuse import reused, reusing

View = TypeVar("View", bound=Callable[..., Any])

NOT_LIVE = "This route can't be watched."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    """A question is a request to a live view. One with a body is a POST."""

    url: str
    body: str | None


@dataclass(frozen=True)
class Answer:
    status: int
    content: bytes
    reads: changes.Reads


class _WatchingRequest(ASGIRequest):
    # The socket's origin was checked when it opened.
    _dont_enforce_csrf_checks = True


def live_view(view: View) -> View:
    """Marks a route that only reads. It follows all that it reads, or less if it calls `changes.only_about`."""
    vars(view)["is_live_view"] = True
    return reads_only(view)


def refuse_watching_others(view: Callable[..., Any]) -> Callable[..., Any]:
    """Refuses a tab that watches a route which is not a live view. The API puts this around every route."""

    @wraps(view)
    def guarded(request: HttpRequest, **values: Any) -> Any:
        if isinstance(request, _WatchingRequest) and not hasattr(view, "is_live_view"):
            raise Refused(NOT_LIVE)
        return view(request, **values)

    return guarded


def answer(question: Question, session_key: str, *, reuse: bool) -> Answer:
    reusing.set(reuse)
    with changes.tracking(changes.Reads()) as reads:
        try:
            request = _request(question, session_key)
            route = resolve(request.path)
            response = route.func(request, *route.args, **route.kwargs)
        except Resolver404:
            return Answer(404, b"{}", reads)
        except Exception:
            logger.exception("The live view %s failed", question.url)
            return Answer(500, b"{}", reads)
    # Django itself answers an unknown method, in plain text.
    is_json = response.get("Content-Type", "").startswith("application/json")
    return Answer(response.status_code, response.content if is_json else b"{}", reads)


def _request(question: Question, session_key: str) -> HttpRequest:
    path, _, query = question.url.partition("?")
    method = "GET" if question.body is None else "POST"
    scope = {"type": "http", "method": method, "path": unquote(path), "query_string": query}
    request = _WatchingRequest(scope, io.BytesIO((question.body or "").encode()))
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    request.user = reused(("user", session_key), lambda: get_user(request))
    return request
