"""A team's deployment: two web processes and engines, on a real PostgreSQL and Redis."""

import itertools
import signal
from contextlib import contextmanager

import httpx
import psycopg

from database.postgres import locks
from tests.support.server import TLS, Server, eventually
from tests.support.services import free_port, running_services

WAITING = f"""
    SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE (classid, objid) = ({locks.WRITE}) AND NOT granted AND datname = current_database()
"""


class Team(Server):
    """Its API clients send their requests to the web processes in turn. `url` is the first one's."""

    def __init__(self, folder, **options):
        super().__init__(folder, **running_services().settings(), **options)
        self.ports = [self.port, free_port()]
        self.urls = [f"http://127.0.0.1:{port}" for port in self.ports]
        self._processes = []

    def start(self):
        """All at once, so that they race for the first use of the home."""
        self.webs = [self.launch(self.log, "web", "--bind", f"127.0.0.1:{port}") for port in self.ports]
        self.engine = self.launch(self.log, "engine")
        eventually(lambda: all(self.is_up(web, url) for web, url in zip(self.webs, self.urls, strict=True)))

    def launch(self, log_file, *arguments):
        self._processes.append(super().launch(log_file, *arguments))
        return self._processes[-1]

    def stop(self):
        for process in self._processes:
            process.terminate()
            process.send_signal(signal.SIGCONT)
        while self._processes:
            self._processes.pop().wait(60)

    @contextmanager
    def holding_the_write_lock(self):
        """Gives a function that lists who waits for it, by their PGAPPNAME."""
        with psycopg.connect(self.env["FLINTBOOK_DATABASE_URL"], autocommit=True) as session:
            session.execute(f"SELECT pg_advisory_lock({locks.WRITE})")
            yield lambda: [name for (name,) in session.execute(WAITING)]

    def transport(self):
        return InTurn(self.ports)


class InTurn(httpx.HTTPTransport):
    def __init__(self, ports):
        super().__init__(verify=TLS)
        self._ports = itertools.cycle(ports)

    def handle_request(self, request):
        request.url = request.url.copy_with(port=next(self._ports))
        return super().handle_request(request)
