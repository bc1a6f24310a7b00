from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Report:
    """A command prints `value` with --json and `text` without, and exits with 1 if its work failed."""

    value: dict[str, Any]
    text: str
    failed: bool = False
