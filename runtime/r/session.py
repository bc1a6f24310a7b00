"""An R session is an IRkernel, a child of the job's kernel. It shares that kernel's log and memory limit."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.session import Session

from runtime.nodes.sources import NodeError
from runtime.processes import process_tree
from runtime.processes.wire import Message

NO_R = (
    "R is not installed on this server. An admin can add it with “apt install r-base-core r-cran-irkernel "
    "r-cran-bit64”, or install R and then run install.packages(c('IRkernel', 'bit64'))."
)
# main.R exits with this code when IRkernel is missing.
NO_IRKERNEL = 86
CHANNELS = ("shell", "stdin", "iopub", "control", "hb")
START = "source(Sys.getenv('FLINTBOOK_R_MAIN'),local=new.env(parent=baseenv()),encoding='UTF-8')"
SERVE = "getOption('flintbook.serve')()"
POLL_MS = 250


class RError(Exception):
    """`frames` are the user's, outermost first: a file name from `Sources`, a line and a function."""

    def __init__(self, message: str, frames: list[tuple[str, int, str]]) -> None:
        super().__init__(message)
        self.frames = frames


class RSession:
    """R starts as soon as the session is made, and calls wait until it is ready."""

    def __init__(self) -> None:
        program = shutil.which("Rscript")
        if program is None:
            raise NodeError(NO_R)
        # The channels are sockets in a private folder, since IRkernel can't encrypt and so must open no port.
        self.folder = Path(tempfile.mkdtemp(prefix="r"))
        self._session = Session(key=secrets.token_hex(32).encode())
        connection = {"transport": "ipc", "ip": str(self.folder / "s"), "key": self._session.key.decode()}
        connection |= {f"{name}_port": name for name in CHANNELS}
        (self.folder / "connection.json").write_text(json.dumps(connection))
        own = {"FLINTBOOK_R_MAIN": str(Path(__file__).resolve().with_name("main.R")), "FLINTBOOK_R": str(self.folder)}
        self._process = subprocess.Popen(
            [program, "--no-init-file", "-e", START], env=os.environ | own, stdin=subprocess.DEVNULL, process_group=0
        )
        self._shell, self._stdin = self._connect("shell"), self._connect("stdin")
        # IRkernel's first request is slow, and this one is answered while the job does other things.
        self._send("NULL")
        self._unanswered = 1

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: str, arguments: Message, answer: Callable[[str], str] = str) -> Any:
        """Calls one of `CALLS` in main.R. `answer` serves what R asks for meanwhile."""
        reply = self.folder / "reply.json"
        self._wait(answer)
        reply.unlink(missing_ok=True)
        (self.folder / "request.json").write_text(json.dumps({"name": function, "arguments": arguments}))
        self._unanswered += 1
        self._send(SERVE)
        try:
            self._wait(answer)
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            self._wait(lambda _: "", interrupt=True)
            raise
        if not reply.exists():
            raise NodeError("R gave up on the code without a result.")
        result = json.loads(reply.read_text(errors="replace"))
        if "error" in result:
            raise RError(result["error"], [(each["file"], each["line"], each["name"]) for each in result["frames"]])
        return result["value"]

    def _connect(self, channel: str) -> zmq.Socket[bytes]:
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        socket.identity, socket.linger, socket.reconnect_ivl = self._session.bsession, 0, 10
        socket.connect(f"ipc://{self.folder}/s-{channel}")
        return socket

    def _send(self, code: str) -> None:
        self._session.send(self._shell, "execute_request", {"code": code, "silent": True, "store_history": False})

    def _wait(self, answer: Callable[[str], str], interrupt: bool = False) -> None:
        poller = zmq.Poller()
        poller.register(self._shell, zmq.POLLIN)
        poller.register(self._stdin, zmq.POLLIN)
        while self._unanswered:
            # R makes this file for as long as it can take an interrupt and live.
            if interrupt and (self.folder / "busy").exists():
                with suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGINT)
            ready = dict(poller.poll(POLL_MS))
            if self._stdin in ready:
                self._answer(answer)
            elif self._shell in ready:
                reply: Any = self._session.recv(self._shell, 0)[1]
                # IRkernel drops a request that arrives just after an error of its own.
                if reply["content"]["status"] == "aborted":
                    self._send(SERVE)
                else:
                    self._unanswered -= 1
            elif (code := self._process.poll()) is not None:
                ended = f"R ended before the code had finished ({process_tree.describe_exit(code)})."
                raise NodeError(NO_R if code == NO_IRKERNEL else ended)

    def _answer(self, answer: Callable[[str], str]) -> None:
        question: Any = self._session.recv(self._stdin, 0)[1]
        value = ""
        try:
            value = answer(question["content"]["prompt"])
        finally:
            self._session.send(self._stdin, "input_reply", {"value": value})
