"""The server drives a kernel through one socket for jobs, and another to its supervisor for all else."""

import asyncio
import json
import socket
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from runtime.processes.wire import FORK_KERNEL, Message, encode
from runtime.protocol import Progress, Request

# A log message is at most 1 MB of output, which JSON's escapes can make six times as long.
MESSAGE_BYTES = 8_000_000
CLOSE_SECONDS = 3
INTERRUPT_INTERVAL = 0.5


class KernelEnded(Exception):
    """`reason` is None if the supervisor went without a word, as when the whole module dies."""

    def __init__(self, reason: str | None) -> None:
        super().__init__(reason)
        self.reason = reason


class Listener:
    def log(self, text: str) -> None:
        pass

    def progress(self, progress: Progress) -> None:
        pass

    def connected(self, step: int, place: str) -> None:
        """Hears that the plan's step of this number opened a connection."""


class Kernel:
    """A kernel starts as soon as it is made, and jobs wait until it is ready."""

    def __init__(self, host: socket.socket, has_spark: bool, expects_r: bool) -> None:
        loop = asyncio.get_running_loop()
        self.listener = Listener()
        # A kernel that is forked before Spark is wanted runs only stored translations.
        self.has_spark = has_spark
        self.expects_r = expects_r
        self._ended: asyncio.Future[str | None] = loop.create_future()
        self._ready: asyncio.Future[asyncio.StreamWriter] = loop.create_future()
        self._finished: asyncio.Future[None] = loop.create_future()
        self._reply: asyncio.Future[Message] | None = None
        (self._socket, supervisors), (self._jobs, kernels) = socket.socketpair(), socket.socketpair()
        with supervisors, kernels, suppress(OSError):
            socket.send_fds(host, [FORK_KERNEL], [supervisors.fileno(), kernels.fileno()])
        self._tell({"expects_r": expects_r})
        self._reading_replies = asyncio.create_task(self._read_replies())
        self._reading = asyncio.create_task(self._read())

    @property
    def is_alive(self) -> bool:
        return not self._ended.done()

    async def ready(self) -> None:
        await self._unless_ended(self._ready)

    async def execute(self, request: Request) -> Message:
        jobs = await self._unless_ended(self._ready)
        self._tell({"do": "begin"})
        self._reply = asyncio.get_running_loop().create_future()
        jobs.write(encode(asdict(request)))
        reply: Message = await self._unless_ended(self._reply)
        await self._finish()
        return reply

    async def interrupt(self) -> None:
        """Returns when the job that `execute` was left waiting for is over."""
        if self._reply is None:
            return
        # A signal that comes before the code has started is lost.
        while not self._reply.done():
            self._tell({"do": "interrupt"})
            await asyncio.wait([self._reply], timeout=INTERRUPT_INTERVAL)
        await self._finish()

    async def close(self) -> None:
        """Ends the kernel, its child processes and its Spark work."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        await asyncio.wait([self._reading], timeout=CLOSE_SECONDS)
        _resolve(self._ended, None)
        self._reading.cancel()

    async def _read_replies(self) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=self._jobs, limit=MESSAGE_BYTES)
        try:
            with suppress(OSError):
                if await reader.readline():
                    _resolve(self._ready, writer)
                while line := await reader.readline():
                    if self._reply:
                        _resolve(self._reply, dict(json.loads(line)))
        except (ValueError, TypeError, RecursionError):
            # A node's code can write to this socket too.
            _resolve(self._ended, "The job ended without a readable result.")
        finally:
            writer.close()

    async def _finish(self) -> None:
        """Waits for the rest of the log."""
        self._finished = asyncio.get_running_loop().create_future()
        self._tell({"do": "finish"})
        await self._unless_ended(self._finished)
        self._reply = None

    async def _unless_ended(self, awaited: asyncio.Future[Any]) -> Any:
        await asyncio.wait([awaited, self._ended], return_when=asyncio.FIRST_COMPLETED)
        if not awaited.done() or awaited.cancelled():
            raise KernelEnded(self._ended.result())
        return awaited.result()

    def _tell(self, message: Message) -> None:
        with suppress(OSError):
            self._socket.send(encode(message), socket.MSG_DONTWAIT)

    async def _read(self) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=self._socket.dup(), limit=MESSAGE_BYTES)
        try:
            # A supervisor is inside the sandbox. If it sends a malformed message, its kernel counts as gone.
            with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
                while line := await reader.readline():
                    self._hear(json.loads(line))
        finally:
            _resolve(self._ended, None)
            writer.close()
            self._socket.close()
            if self._reply:
                self._reply.cancel()
            self._reading_replies.cancel()

    def _hear(self, message: Message) -> None:
        match message:
            case {"event": "log", "text": str(text)}:
                self.listener.log(text)
            case {"event": "progress", "done": int(done), "total": int(total)} if 0 <= done <= total < 2**31:
                self.listener.progress(Progress(done, total, bool(message.get("awaits_spark"))))
            case {"event": "connected", "step": int(step), "place": str(place)}:
                self.listener.connected(step, place[:200])
            case {"event": "finished"}:
                _resolve(self._finished, None)
            case {"event": "ended", "reason": str(reason)}:
                _resolve(self._ended, reason[:500])


def _resolve(future: asyncio.Future[Any], value: Any) -> None:
    if not future.done():
        future.set_result(value)
