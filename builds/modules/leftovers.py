"""These functions find and end a module's processes, even after the server has crashed."""

import fcntl
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from builds.modules import folders
from runtime.processes.process_tree import kill_descendants

# This file holds the reaper's process id. The module can't open it, and the reaper keeps it locked for as long as it
# lives, so an id that has since gone to another process is never acted on.
REAPER_FILE = "reaper.pid"
PATIENCE_SECONDS = 10


def lock_reaper_file(folder: Path) -> IO[str]:
    file = (folder / REAPER_FILE).open("x")
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def end_processes(folder: Path) -> None:
    with suppress(FileNotFoundError, psutil.NoSuchProcess), (folder / REAPER_FILE).open() as file:
        pid = file.read()
        deadline = time.monotonic() + PATIENCE_SECONDS
        if not pid or not _is_locked(file) or not _has_open(int(pid), folder / REAPER_FILE):
            return
        while _is_locked(file):
            reaper = psutil.Process(int(pid))
            # The reaper exits by itself once it has no children.
            kill_descendants(reaper)
            reaper.resume()
            if time.monotonic() > deadline:
                reaper.kill()
                return
            time.sleep(0.02)


def end_leftovers(folder: Path) -> None:
    end_processes(folder)
    folders.clear(folder)
    folders.remove(folder)


def _has_open(pid: int, path: Path) -> bool:
    """Checks that `pid` is the reaper. One on another machine or in a container may have a stranger's id here."""
    with suppress(psutil.AccessDenied):
        return str(path.resolve()) in (opened.path for opened in psutil.Process(pid).open_files())
    return False


def _is_locked(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
