"""A connector answers calls on the socket SOCKET: `python -m runtime.connectors SOCKET`. The first holds the login."""

import os
import socket
import sys
import threading
from contextlib import ExitStack
from typing import Any

from pydantic import TypeAdapter, validate_call
from pydantic_core import to_jsonable_python

from runtime.connectors.protocol import Login
from runtime.processes.wire import Wire
from runtime.refusal import Refused


class _Listener:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def log(self, line: str) -> None:
        self._wire.send(log=line)

    def progress(self, done: int, total: int) -> None:
        self._wire.send(progress=[done, total])


def main() -> None:
    threading.Thread(target=_end_with_server, daemon=True).start()
    wire = Wire(socket.socket(fileno=int(sys.argv[1])))
    login = TypeAdapter(Login).validate_python(wire.receive())
    with ExitStack() as closing:
        calls = _calls(login, _Listener(wire), closing)
        while request := wire.receive():
            try:
                result = validate_call(getattr(calls, request["call"]))(**request["arguments"])
            except Refused as refusal:
                wire.send(refusal=str(refusal), extra=refusal.extra)
            except Exception as error:
                wire.send(refusal=_unforeseen(error, login), extra={})
            else:
                wire.send(result=to_jsonable_python(result))


def _calls(login: Login, listener: _Listener, closing: ExitStack) -> Any:
    if login.address.is_database:
        from runtime.connectors.database_calls import DatabaseCalls

        return DatabaseCalls(login, listener, closing)
    from runtime.connectors.file_calls import FileCalls

    return FileCalls(login, listener, closing)


def _unforeseen(error: Exception, login: Login) -> str:
    """A driver may put anything into an error that nobody foresaw, so one that holds the secret is not shown."""
    text = str(error)
    return f"The connector failed with {type(error).__name__}" + ("." if login.is_given_away_by(text) else f": {text}")


def _end_with_server() -> None:
    """Standard input closes however the server dies."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
