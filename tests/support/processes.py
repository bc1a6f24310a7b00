"""Options for the tests' JVMs, and questions about a process that may end at any moment."""

from contextlib import suppress

import psutil

QUICK_JAVA = (
    # The tests' JVMs live for seconds, of which Java's optimising compiler would take half.
    "-XX:TieredStopAtLevel=1",
    # Without that compiler Java keeps only 48 MB of compiled code, which Spark outgrows.
    "-XX:ReservedCodeCacheSize=240m",
    # Much of the code that Java would compile as Spark starts is never run again.
    "-XX:CompileThresholdScaling=2",
    # Java collects the whole heap each time that its classes outgrow this size, which starts at 21 MB.
    "-XX:MetaspaceSize=256m",
    # Each task that sorts or groups would clear up to 64 MB for its few rows.
    "-Dspark.buffer.pageSize=1m",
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
