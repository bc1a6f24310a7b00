"""The server is one process that serves the web, and may also run the engine."""

import asyncio
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import nullcontext

import uvicorn
from django.conf import settings

from builds.engine import service
from commands.client.home_sockets import LASTING
from database.postgres import locks
from flintbook import other_servers
from flintbook.asgi import application
from live import events
from live.sockets import MAX_MESSAGE_BYTES

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# After each query, a thread waits this long for a busy one to give up the interpreter. Python's default is 5 ms.
SWITCH_SECONDS = 0.001


def serve(listener: socket.socket, on_ready: Callable[[], None], with_engine: bool) -> None:
    """Returns after an interrupt or a request to terminate, with every module stopped."""
    # Connections inherit this option. Without it, a body waits 40 ms for the client to acknowledge the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        application,
        lifespan="off",
        proxy_headers=settings.BEHIND_PROXY,
        log_config=None,
        # The timeout is longer than a client's or a proxy's, so that none sends a request on a closing connection.
        timeout_keep_alive=120,
        ws_max_size=MAX_MESSAGE_BYTES,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again when it is done, which by default would end the process before the engine.
    for number in STOP_SIGNALS:
        signal.signal(number, server.handle_exit)
    locks.exempt.set(True)
    sys.setswitchinterval(SWITCH_SECONDS)
    events.hear_the_team()
    # The socket comes first, so that the engine hears of every job that it does not find in the queue.
    with other_servers.home_socket(LASTING) as for_commands, service.running() if with_engine else nullcontext():
        on_ready()
        asyncio.run(server.serve([listener, *for_commands]))
