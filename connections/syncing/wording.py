"""Syncs and exports say what they did in these words."""

from catalog.datasets import Staged
from catalog.models import Transaction

UNCHANGED = "Nothing has changed in the source."
NOTHING_NEW = "The source has no new rows."
WAITING = "Still being written, and left for a later build"
LEFT_OUT = "Left out as hidden, unfinished or no regular file"
MAX_NAMED = 10


def rows(count: int, kind: str = "") -> str:
    return f"{count:,} {kind + ' ' if kind else ''}row{'s' * (count != 1)}"


def of_columns(before: Transaction | None, after: Staged) -> list[str]:
    """Returns a sentence for each way in which the columns have changed."""
    if not (before and before.columns):
        return []
    old, new = ({each["name"]: each["type"] for each in side.columns or ()} for side in (before, after))
    retyped = [f"{name} ({old[name]} to {kind})" for name, kind in new.items() if old.get(name, kind) != kind]
    changes = {
        "New column": [name for name in new if name not in old],
        "Lost column": [name for name in old if name not in new],
        "Changed type": retyped,
    }
    return [f"{what}{'s' * (len(names) > 1)}: {some(names)}." for what, names in changes.items() if names]


def some(names: list[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + f" and {len(names) - MAX_NAMED:,} more" * (len(names) > MAX_NAMED)
