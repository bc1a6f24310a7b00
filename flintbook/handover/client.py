"""The command's side. It imports next to nothing."""

import json
import signal
import socket
import sys
from contextlib import chdir, suppress

from flintbook.handover import KEY, SOCKET
from flintbook.location import locate_home


def hand_over(arguments: list[str]) -> list[str]:
    """Exits when the server is done. Otherwise it returns the arguments with which to do what is left."""
    run = locate_home() / "run"
    with socket.socket(socket.AF_UNIX) as server:
        try:
            with chdir(run):
                server.connect(SOCKET)
            server.sendall(json.dumps({"key": (run / KEY).read_text(), "arguments": arguments}).encode() + b"\n")
        except OSError:
            return arguments

        def interrupt(*_: object) -> None:
            with suppress(OSError):
                server.send(b"!")

        handlers = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
        resumed = _relay(server)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return [arguments[0], *resumed, *arguments[1:]]


def _relay(server: socket.socket) -> list[str]:
    resumed = []
    with suppress(ConnectionResetError, json.JSONDecodeError), server.makefile("rb") as lines:
        for line in lines:
            match json.loads(line):
                case {"stderr": text}:
                    sys.stderr.write(text)
                case {"accepted": build}:
                    resumed = [f"--resume={build}"]
                case {"exit": code, "stdout": text}:
                    sys.stdout.write(text)
                    sys.exit(code)
    return resumed
