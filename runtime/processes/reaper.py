"""The reaper runs a command, and leaves nothing of it behind: `python -m runtime.processes.reaper LOCK COMMAND`.

The reaper stays outside the sandbox, where a node can't signal it. It ends all its descendants when the command ends
or when its own standard input closes, as it does however the server dies. LOCK is a descriptor that it holds open.
"""

import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from runtime.processes.process_tree import adopt_orphans, end_own_descendants, fork, kill_descendants

NICENESS = 5


def main() -> None:
    _give_way_to_the_server()
    adopt_orphans()
    command = fork(_become_command)
    signal.signal(signal.SIGTERM, lambda *_: kill_descendants(psutil.Process()))
    threading.Thread(target=_outlive_server, daemon=True).start()
    while os.wait()[0] != command:
        pass
    end_own_descendants()


def _give_way_to_the_server() -> None:
    """Spark keeps every core busy, and pages should stay quick meanwhile."""
    os.nice(NICENESS)
    # Where Linux shares the processor by session, as sched(7) describes, only the session's own niceness counts.
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(NICENESS))


def _become_command() -> None:
    os.close(int(sys.argv[1]))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.execv(sys.argv[2], sys.argv[2:])


def _outlive_server() -> None:
    os.read(0, 1)
    kill_descendants(psutil.Process())


if __name__ == "__main__":
    main()
