"""A server whose clock a test moves. Run as a script, this is the `flintbook` command on that clock."""

import os
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.apps import apps
from django.utils import timezone

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from flintbook.cli import main
from tests.support.server import Server


class ClockedServer(Server):
    """Its time is the real time plus an offset. Everything that reads `timezone.now()` follows it."""

    def __init__(self, folder, **settings):
        super().__init__(folder, command=(sys.executable, __file__), **settings)
        self._offset = Path(folder) / "clock-offset"
        self._offset.write_text("0")
        self.env["CLOCK_OFFSET_FILE"] = str(self._offset)

    def now(self):
        return shifted_now(self._offset)

    def move_clock(self, **by):
        """Takes the arguments of a timedelta."""
        moved = self._offset.with_suffix(".new")
        moved.write_text(str(float(self._offset.read_text()) + timedelta(**by).total_seconds()))
        moved.replace(self._offset)


def shifted_now(offset_file):
    return datetime.now(UTC) + timedelta(seconds=float(Path(offset_file).read_text()))


def wake_at_each_move(offset_file, offset):
    """A server would notice by itself, but only after some seconds."""
    while True:
        time.sleep(0.05)
        before, offset = offset, offset_file.read_text()
        if offset != before and apps.ready:
            from live import events

            events.publish(events.CHANGES, "changed", keys=[events.EVERYTHING])


if __name__ == "__main__":
    file = Path(os.environ["CLOCK_OFFSET_FILE"])
    timezone.now = lambda: shifted_now(file)
    threading.Thread(target=wake_at_each_move, args=[file, file.read_text()], daemon=True).start()
    main()
