"""A server whose clock a test moves. Run as a script, this is the `flintbook` command on that clock."""

import os
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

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


if __name__ == "__main__":
    timezone.now = lambda: shifted_now(os.environ["CLOCK_OFFSET_FILE"])
    main()
