import signal
import threading
from typing import Any

from django.core.management import BaseCommand

from builds.engine import service
from flintbook import team
from flintbook.server import STOP_SIGNALS
from live import events


class Command(BaseCommand):
    help = "Runs a team's jobs and schedules. If another engine does, this one stands by to take over."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        team.require("engine")
        team.check_redis()
        stop = threading.Event()
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: stop.set())
        events.hear_the_team()
        with service.running(self._report):
            # A signal that another thread receives does not end an endless wait.
            while not stop.wait(0.5):
                pass

    def _report(self, role: str) -> None:
        self.stdout.write(role)
        self.stdout.flush()
