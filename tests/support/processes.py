"""Options for the tests' JVMs, and questions about a process that may end at any moment."""

from contextlib import suppress

import psutil

QUICK_JAVA = (
    # The tests' JVMs live for seconds, of which Java's optimising compiler would take half.
    "-XX:TieredStopAtLevel=1",
    # Without that compiler Java keeps only 48 MB of compiled code, which Spark outgrows.
    "-XX:ReservedCodeCacheSize=240m",
)


def name_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.name()


def all_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
