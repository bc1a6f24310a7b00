"""These functions keep track of a tree of processes, daemons included, and end it."""

import ctypes
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Makes a descendant that loses its parent a child of this process, and not of init."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def fork(work: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def reap() -> dict[int, int]:
    """Returns the exit codes of the children that have ended, by process id."""
    codes = {}
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    return codes


def kill_descendants(process: psutil.Process) -> bool:
    """Kills all of a process's descendants, and returns whether there were any."""
    descendants = process.children(recursive=True)
    for descendant in descendants:
        with suppress(psutil.NoSuchProcess):
            descendant.kill()
    return bool(descendants)


def end_own_descendants() -> None:
    with suppress(ChildProcessError):
        while kill_descendants(psutil.Process()):
            os.wait()
            reap()


def end_with_descendants(child: int) -> None:
    """Ends a child of this process, which adopts orphans, and then every other descendant."""
    if sys.platform == "linux":
        with suppress(ChildProcessError):
            if not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        # Listing descendants reads all of /proc, and a process that has no child has none.
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return
    end_own_descendants()


def use_for_temporary_files(folder: Path) -> None:
    """Sends this process tree's temporary files to the folder. This process must stay there, and be the last to end."""
    os.chdir(folder)
    # A socket's path must be short and joblib's must be ASCII, which the data folder's may not be.
    name = f"/proc/{os.getpid()}/cwd" if sys.platform == "linux" else str(folder)
    os.environ |= {"TMPDIR": name, "JOBLIB_TEMP_FOLDER": name}
    tempfile.tempdir = None


def describe_exit(code: int) -> str:
    return f"exit code {code}" if code >= 0 else f"signal {-code}, {signal.strsignal(-code)}"
