"""Messages between a module's processes and the server: one JSON object a line."""

import json
import socket
import threading
from contextlib import suppress
from typing import Any

Message = dict[str, Any]


def encode(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


class Wire:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        # Unbuffered, so that `select` on the connection sees every message not yet read.
        self._reader = connection.makefile("rb", buffering=0)
        self._sending = threading.Lock()

    def send(self, **message: Any) -> None:
        """Sending to a peer that has gone does nothing: the next `receive` tells."""
        with self._sending, suppress(ConnectionError):
            self.connection.sendall(encode(message))

    def receive(self) -> Message | None:
        """None once the peer has gone."""
        try:
            line = self._reader.readline()
        except ConnectionError:
            return None
        return json.loads(line) if line else None

    def close(self) -> None:
        self._reader.close()
        self.connection.close()
