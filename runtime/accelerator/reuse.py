"""A job that brings a translation runs here. Neither PySpark nor pandas is imported for it."""

from collections.abc import Callable

from runtime.protocol import Outcome, Request


def run_translated(request: Request, on_progress: Callable[[float], None]) -> Outcome | None:
    """Returns None if the job must take the way through Spark. `on_progress` hears the share that is done."""
    return None
