"""A command that finds no live server starts this one, on threads of its own process.

It loads only the command's routes. It has no pages, schedules or spares, and no engine until a build needs one.
"""

import asyncio
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from importlib import import_module

import uvicorn
from django.conf import settings
from django.db.models import Q
from django.urls import path
from django.utils import timezone

from accounts.authentication import TokenAuth
from accounts.home_key import HOME_KEY
from builds.engine import service
from builds.models import UNFINISHED, Build
from commands.client import home_sockets
from commands.client.link import Link
from database.postgres import locks
from flintbook import other_servers
from flintbook.api_rules import new_api
from flintbook.body_limit import limit_bodies
from flintbook.handler import OneThreadHandler
from live import changes, events

FILES, JOBS = "catalog.api.files", ("builds.api", "workbook.api")
# Loading all routes would take nearly as long again as the rest of a command.
ROUTERS = {
    "upload": ["catalog.api.uploads"],
    "download": [FILES, "catalog.api.datasets"],
    "show": [FILES, "workbook.api.outline_routes"],
    "run": [FILES, *JOBS],
    "test": [FILES, *JOBS],
    "build": [*JOBS],
    "branch": [FILES, *JOBS],
    "grant": [FILES],
    "connection": ["connections.api"],
    "sync": [FILES, "connections.api"],
    "export_dataset": [FILES, "connections.api"],
    "import_workbook": ["exchange.api"],
    "export_workbook": [FILES, "exchange.api"],
}
# These two give every request a `user`. The other middleware only serves pages and browsers.
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
]
STAYING = "Other jobs have started here, so this command stays until they end. Ctrl+C stops them."


class TemporaryServer:
    def __init__(self, command: str) -> None:
        api = new_api([import_module(name).router for name in ROUTERS[command]], [TokenAuth()])
        settings.MIDDLEWARE = MIDDLEWARE
        settings.ROOT_URLCONF = (path("api/", api.urls), *other_servers.urlpatterns)
        self._parts = ExitStack()
        # This process holds the port for as long as it uses it, and a port needs no room on a disk that may be full.
        listener = self._parts.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._address = listener.getsockname()
        self._parts.enter_context(_serving([listener]))
        self._began = timezone.now()
        self._role: str | None = None
        self._news = threading.Event()

    def link(self) -> Link:
        return Link(HTTPConnection(*self._address), HOME_KEY)

    def provide_engine(self) -> None:
        """The engine stands by for as long as another process has the lease."""
        if self._role is not None:
            return
        self._role = service.STANDING_BY
        locks.exempt.set(True)
        if settings.TEAM:
            events.hear_the_team()
        else:
            listeners = self._parts.enter_context(other_servers.home_socket(home_sockets.TEMPORARY))
            self._parts.enter_context(_serving(listeners))
        self._parts.enter_context(service.running(self._note_role, background=False))

    def close(self) -> None:
        with self._parts, suppress(KeyboardInterrupt):
            self._finish_others_jobs()

    def _note_role(self, role: str) -> None:
        self._role = role
        self._news.set()

    def _finish_others_jobs(self) -> None:
        """An engine runs anyone's jobs, and stopping would fail or restart them. What a crash left behind can wait."""
        awaited = Build.objects.filter(Q(interactive=True) | Q(created_at__gte=self._began), status__in=UNFINISHED)
        has_said_so = False
        while self._role == service.ACTIVE:
            self._news.clear()
            with changes.tracking(changes.Reads()) as reads:
                if not awaited.exists():
                    return
            if not has_said_so:
                print(STAYING, file=sys.stderr)
                has_said_so = True
            with changes.waking(reads, lambda _: self._news.set()):
                # A signal that another thread receives does not end an endless wait.
                while self._role == service.ACTIVE and not self._news.wait(0.5):
                    pass


class _Uvicorn(uvicorn.Server):
    """Uvicorn's own way to stop sleeps twice for a tenth of a second, which every command would wait for."""

    stop: Future[None]

    async def main_loop(self) -> None:
        await asyncio.wrap_future(self.stop)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        await asyncio.gather(*self.server_state.tasks, return_exceptions=True)


@contextmanager
def _serving(listeners: list[socket.socket]) -> Iterator[None]:
    application = limit_bodies(OneThreadHandler())
    server = _Uvicorn(uvicorn.Config(application, lifespan="off", ws="none", proxy_headers=False, log_config=None))
    server.stop = Future()

    def serve() -> None:
        locks.exempt.set(True)
        try:
            asyncio.run(server.serve(listeners))
        finally:
            # Otherwise a request would wait for ever on a server that has failed.
            for listener in listeners:
                listener.close()

    thread = threading.Thread(target=serve, name="server", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.stop.set_result(None)
        thread.join()
