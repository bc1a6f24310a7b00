"""A module's processes and the server exchange messages as one JSON object on each line."""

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
        # The reader is unbuffered, so that `select` on the connection sees every message not yet read.
        self._reader = connection.makefile("rb", buffering=0)
        self._sending = threading.Lock()

    def send(self, **message: Any) -> None:
        """Sends a message. If the peer has gone, it does nothing, and the next `receive` returns None."""
        with self._sending, suppress(ConnectionError):
            self.connection.sendall(encode(message))

    def receive(self) -> Message | None:
        """Returns the next message, or None once the peer has gone."""
        try:
            line = self._reader.readline()
        except ConnectionError:
            return None
        return json.loads(line) if line else None

    def close(self) -> None:
        self._reader.close()
        self.connection.close()
