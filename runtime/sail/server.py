"""Only the kernel's own process can reach its Sail server.

Sail listens on a TCP port, asks for no secret, and runs the code of whoever connects. So it is allowed to accept one
connection, which this process makes, and then its port is closed. gRPC can't be handed a connection, so it goes by way
of a Unix socket, where the system says who is calling.
"""

import os
import resource
import secrets
import select
import socket
import struct
import threading
from contextlib import suppress

from pysail.spark import SparkConnectServer

# This layout finds, in linux/tcp.h's tcp_info, the number of connections that wait to be accepted.
QUEUE_LENGTH = struct.Struct("24xI")
ANSWER_SECONDS = 60
CHUNK_BYTES = 1 << 20


class PrivateServer:
    """Make the server while no other thread opens files. If making it fails, the process must end."""

    def __init__(self) -> None:
        self._server = SparkConnectServer("127.0.0.1", 0)
        connection = _start_for_one_caller(self._server)
        name = f"sail-{secrets.token_hex(16)}"
        # gRPC connects to this address.
        self.target = f"unix-abstract:{name}"
        threading.Thread(target=_relay, args=(_unix_listener(name), connection), daemon=True).start()


def _start_for_one_caller(server: SparkConnectServer) -> socket.socket:
    """Listening and accepting each take a descriptor, so the limit on those decides when Sail may do them."""
    connection, stand_in = socket.socket(), _unix_listener(f"nobody-{secrets.token_hex(16)}")
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    stand_in.setblocking(False)
    with socket.socket() as first, socket.socket() as second:
        listening, accepted = first.fileno(), second.fileno()
    usual, hard = resource.getrlimit(resource.RLIMIT_NOFILE)

    resource.setrlimit(resource.RLIMIT_NOFILE, (listening + 1, hard))
    server.start()
    connection.connect(server.listening_address)
    listener = socket.socket(fileno=listening)
    select.select([listener], [], [], ANSWER_SECONDS)
    [callers] = QUEUE_LENGTH.unpack(listener.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, QUEUE_LENGTH.size))
    if callers != 1:
        raise ConnectionError("Another program connected to Sail as it started.")

    resource.setrlimit(resource.RLIMIT_NOFILE, (accepted + 1, hard))
    if not select.select([connection], [], [], ANSWER_SECONDS)[0]:
        raise ConnectionError("Sail did not answer.")
    # This closes the port. Sail is left waiting on a socket that it never hears from.
    os.dup2(stand_in.fileno(), listener.detach(), inheritable=False)
    stand_in.close()
    resource.setrlimit(resource.RLIMIT_NOFILE, (usual, hard))
    return connection


def _unix_listener(name: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"\0{name}")
    listener.listen()
    return listener


def _relay(door: socket.socket, sail: socket.socket) -> None:
    with door:
        while _process_of(caller := door.accept()[0]) != os.getpid():
            caller.close()
    threading.Thread(target=_copy, args=(caller, sail), daemon=True).start()
    _copy(sail, caller)


def _process_of(caller: socket.socket) -> int:
    process: int = struct.unpack("3i", caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
    return process


def _copy(source: socket.socket, target: socket.socket) -> None:
    buffer = memoryview(bytearray(CHUNK_BYTES))
    with suppress(OSError):
        while size := source.recv_into(buffer):
            target.sendall(buffer[:size])
        target.shutdown(socket.SHUT_WR)
