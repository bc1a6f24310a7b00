"""Questions about a process that may end at any moment."""

from contextlib import suppress

import psutil


def name_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.name()


def all_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
