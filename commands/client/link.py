import socket
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse


@dataclass(frozen=True)
class Link:
    """A link is a connection for one request, with the secret that its server accepts. It follows no redirect."""

    connection: HTTPConnection
    secret: str
    prefix: str = ""

    def open(self) -> None:
        if not self.connection.sock:
            self.connection.connect()
        # Reading a large upload takes the server as long as it takes. The system notices a peer that is gone.
        self.connection.sock.settimeout(None)
        self.connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)

    def send(self, method: str, target: str, body: bytes | None, headers: dict[str, str]) -> HTTPResponse:
        self.connection.request(
            method, self.prefix + target, body, {"Authorization": f"Bearer {self.secret}"} | headers
        )
        return self.connection.getresponse()

    def close(self) -> None:
        self.connection.close()
