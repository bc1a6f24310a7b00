"""A module's processes and the server exchange messages as one JSON object on each line."""

import json
import socket
import threading
from contextlib import suppress
from typing import Any

Message = dict[str, Any]
# After its settings, a host hears only these single bytes.
START_SPARK, FORK_KERNEL = b"s", b"k"
PEEK_BYTES = 1 << 16


def encode(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


class Wire:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._sending = threading.Lock()

    def send(self, **message: Any) -> None:
        """Sends a message. If the peer has gone, it does nothing, and the next `receive` returns None."""
        with self._sending, suppress(ConnectionError):
            self.connection.sendall(encode(message))

    def receive(self) -> Message | None:
        """Returns the next message, or None once the peer has gone."""
        line = bytearray()
        with suppress(ConnectionError):
            # Nothing past the line's end is taken, so that `select` on the connection sees every message not yet read.
            while waiting := self.connection.recv(PEEK_BYTES, socket.MSG_PEEK):
                line += self.connection.recv(waiting.find(b"\n") + 1 or len(waiting))
                if line.endswith(b"\n"):
                    return dict(json.loads(line))
        return None

    def close(self) -> None:
        self.connection.close()
