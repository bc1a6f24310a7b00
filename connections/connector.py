"""The server starts a connector here, and makes calls to it. The secret reaches it only through their socket."""

import select
import shutil
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

import certifi
from django.conf import settings
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from builds.jobs.executors import Work
from builds.modules import sandboxed
from common.errors import Refused
from connections import sealing, sqlite_files
from connections.models import Connection
from runtime.connectors.addresses import Address
from runtime.connectors.protocol import Login
from runtime.processes.wire import Wire
from runtime.protocol import Progress
from table_queries.query import scratch

LOOK_SECONDS = 0.1
LOG_SECONDS = 10
# A page waits this long for a source.
PATIENCE_SECONDS = 60
# A connector that is done gets this long to log out.
GOODBYE_SECONDS = 2
MAX_MESSAGE_LENGTH = 2000

Answer = TypeVar("Answer")


class Connector:
    """A job's connector reports to the job, and stops with it. Any other has `PATIENCE_SECONDS`."""

    def __init__(self, wire: Wire, work: Work | None) -> None:
        self._wire, self._work = wire, work
        self._started = self._logged = time.monotonic()

    def call(self, name: str, answer: type[Answer], **arguments: object) -> Answer:
        """Calls a method of `DatabaseCalls` or `FileCalls`."""
        self._wire.send(call=name, arguments=to_jsonable_python(arguments))
        while "result" not in (message := self._next_message()):
            if "refusal" in message:
                text = str(message["refusal"]).replace("\0", "")[:MAX_MESSAGE_LENGTH]
                raise Refused(text.encode(errors="replace").decode(), **message["extra"])
            if self._work and "log" in message:
                self._work.log(message["log"])
            elif self._work:
                self._show_progress(self._work, *message["progress"])
        return TypeAdapter(answer).validate_python(message["result"])

    def run(self, name: str, **arguments: object) -> None:
        self.call(name, type(None), **arguments)

    def _next_message(self) -> dict[str, Any]:
        waiting = select.poll()
        waiting.register(self._wire.connection, select.POLLIN)
        while True:
            if self._work:
                self._work.stop_if_canceled()
            elif time.monotonic() - self._started > PATIENCE_SECONDS:
                raise Refused(f"The source did not answer within {PATIENCE_SECONDS} seconds.")
            if waiting.poll(LOOK_SECONDS * 1000):
                break
        if (message := self._wire.receive()) is None:
            raise Refused("The connector ended unexpectedly, perhaps for lack of memory.")
        return message

    def _show_progress(self, work: Work, done: int, total: int) -> None:
        # A total may be an estimate, so only the job's end says that all is done.
        if total:
            work.report(Progress(min(99, 100 * done // total), 100))
        if time.monotonic() - self._logged > LOG_SECONDS:
            self._logged = time.monotonic()
            work.log(f"So far: {done:,}" + (f" of about {total:,}." if total else "."))


@contextmanager
def connecting(
    connection: Connection,
    work: Work | None = None,
    *,
    read: Sequence[Path] = (),
    write: Sequence[Path] = (),
    sends: bool = False,
    secret: str | None = None,
) -> Iterator[Connector]:
    """Only a connector that `sends` may write to a place on the server. It has ended when the block has."""
    address, secret = connection.address, sealing.unseal(connection) if secret is None else secret
    ours, theirs = socket.socketpair()
    with ours, theirs, _places_on_server(address, work, sends=sends) as (own_reads, own_writes), scratch() as name:
        home = Path(name)
        command = [sys.executable, "-m", "runtime.connectors", str(theirs.fileno())]
        launch = sandboxed(command, home, [*read, *own_reads], [*write, *own_writes])
        login = Login(address, secret, str(_authorities(connection, home / "authorities.pem")))
        with subprocess.Popen(
            launch.command,
            env=launch.environment,
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        ) as process:
            try:
                theirs.close()
                wire = Wire(ours)
                wire.send(**to_jsonable_python(login))
                yield Connector(wire, work)
                ours.close()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(GOODBYE_SECONDS)
            finally:
                process.kill()


def check_place(address: Address) -> None:
    """A link may be changed at any time, so each connector's start checks this again."""
    place, home = Path(address.path).resolve(), settings.HOME.resolve()
    if address.is_on_server and (place.is_relative_to(home) or home.is_relative_to(place)):
        raise Refused("A connection can't lead into Flintbook's home folder, or to a folder that holds it.")


def _places_on_server(
    address: Address, work: Work | None, *, sends: bool
) -> AbstractContextManager[sqlite_files.Places]:
    """Gives what the connector may read and write."""
    if not address.is_on_server:
        return nullcontext(([], []))
    check_place(address)
    place = Path(address.path).resolve()
    if address.kind == "sqlite":
        return sqlite_files.places(place, work.stop_if_canceled if work else lambda: None, writes=sends)
    return nullcontext(([], [place]) if sends else ([place], []))


def _authorities(connection: Connection, file: Path) -> Path:
    """The server's own choice may lie where the sandbox does not reach, so it is copied."""
    if connection.certificate:
        file.write_text(connection.certificate)
        return file
    return Path(shutil.copyfile(ssl.get_default_verify_paths().cafile or certifi.where(), file))
