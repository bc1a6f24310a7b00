"""Notifications reach people in their inbox, by email and through webhooks. `notifications.notify` sends one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from notifications.inbox import notify as notify


def __getattr__(name: str) -> Any:
    # Django imports this package before models can be imported.
    if name == "notify":
        return import_module("notifications.inbox").notify
    raise AttributeError(name)
