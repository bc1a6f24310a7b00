"""A restored home may be a trial beside the original, so it fires no schedule and sends nothing until it is resumed."""

from pathlib import Path

from django.conf import settings

from common import storage

NOTICE = "Schedules, email and webhooks are paused, because this server was restored from a backup."


def is_on() -> bool:
    return _marker().exists()


def begin() -> None:
    _marker().touch()
    storage.sync(settings.HOME)


def end() -> None:
    _marker().unlink(missing_ok=True)
    storage.sync(settings.HOME)


def _marker() -> Path:
    return settings.HOME / "paused"
