"""On SQLite, each process tells the home's other servers of its events, over their sockets. A team uses Redis."""

import atexit
import json
import logging
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from http.client import HTTPException
from socket import socket

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from accounts.home_key import HOME_KEY, has_home_key
from commands.client import home_sockets
from live import events

ROUTE = "home/events"
# Events that come this close together go in one request.
GATHER_SECONDS = 0.01
MAX_GATHERED = 1000
# A server that is frozen must not keep a command from ending.
PATIENCE_SECONDS = 5

logger = logging.getLogger(__name__)
_unsent: queue.SimpleQueue[tuple[str, events.Event] | None] = queue.SimpleQueue()
_is_relayed = ContextVar("is_relayed", default=False)


def tell_from_now_on() -> None:
    """Events are sent by a thread, so that no writer waits. The process sends the last ones before it exits."""
    sender = threading.Thread(target=_send_until_told, name="events", daemon=True)
    sender.start()
    events.listen(_note)
    atexit.register(sender.join, 2 * PATIENCE_SECONDS)
    atexit.register(_unsent.put, None)


@contextmanager
def home_socket(kind: str) -> Iterator[list[socket]]:
    """Gives the socket on which this server is found, or none if the home's disk can't hold one."""
    with ExitStack() as stack:
        try:
            listeners = [stack.enter_context(home_sockets.listening(settings.HOME, kind, HOME_KEY))]
        except OSError as error:
            logger.warning("Commands can't reach this server, unless they are given FLINTBOOK_URL: %s", error)
            listeners = []
        yield listeners


@csrf_exempt
@require_POST
def hear(request: HttpRequest) -> HttpResponse:
    if not has_home_key(request):
        return HttpResponse(status=403)
    token = _is_relayed.set(True)
    try:
        for topic, event in json.loads(request.body):
            events.publish(topic, **event)
    finally:
        _is_relayed.reset(token)
    return HttpResponse(status=204)


urlpatterns = [path(ROUTE, hear)]


def _note(topic: str, event: events.Event) -> None:
    if not _is_relayed.get():
        _unsent.put((topic, event))


def _send_until_told() -> None:
    while True:
        gathered = [_unsent.get()]
        if gathered[0]:
            time.sleep(GATHER_SECONDS)
        while len(gathered) < MAX_GATHERED and not _unsent.empty():
            gathered.append(_unsent.get())
        if news := [each for each in gathered if each]:
            _send(news)
        if None in gathered:
            return


def _send(news: list[tuple[str, events.Event]]) -> None:
    for link in home_sockets.links(settings.HOME, home_sockets.ANY, except_key=HOME_KEY):
        with closing(link), suppress(OSError, HTTPException):
            link.connection.sock.settimeout(PATIENCE_SECONDS)
            link.send("POST", f"/{ROUTE}", json.dumps(news).encode(), {}).close()
