import subprocess
from collections import deque
from collections.abc import Sequence
from pathlib import Path

KEPT_LINES = 60


class CannotInstall(Exception):
    pass


def run(command: Sequence[str | Path], *error_marks: str) -> None:
    """Passes the tool's output on. If it fails, the cause is what it wrote from its last error mark on."""
    recent: deque[str] = deque(maxlen=KEPT_LINES)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as tool:
        assert tool.stdout
        for line in tool.stdout:
            print(line, end="", flush=True)
            if line.lstrip().startswith(error_marks):
                recent.clear()
            recent.append(line)
    if tool.returncode:
        raise CannotInstall("".join(recent).strip().removeprefix("error: ") or f"{Path(command[0]).name} was ended.")
