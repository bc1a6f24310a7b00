"""A restored home may be a trial beside the original, so it fires no schedule and sends nothing until it is resumed."""

from pathlib import Path

from django.conf import settings

from common import storage
from live import changes

NOTICE = "Schedules, email and webhooks are paused, because this server was restored from a backup."
_SOURCE = "server pause"


def is_on() -> bool:
    changes.follow(_SOURCE)
    return _marker().exists()


def begin() -> None:
    _marker().touch()
    storage.sync(settings.HOME)


def end() -> None:
    _marker().unlink(missing_ok=True)
    storage.sync(settings.HOME)
    changes.announce(_SOURCE)


def _marker() -> Path:
    return settings.HOME / "paused"
