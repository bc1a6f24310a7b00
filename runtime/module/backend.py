"""What a module asks of the thing that runs its queries. `runtime.spark` and `runtime.sail` each implement it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from runtime.protocol import ColumnOrigin, Plan, Progress

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

BackendName = Literal["spark", "sail"]


class Session(Protocol):
    """A kernel's own session."""

    # Using it may wait for the backend to start. Holding it, or asking for its class, does not.
    spark: "SparkSession"

    def configure(self, settings: Mapping[str, str]) -> None:
        """They take the place of those given before."""

    def query(self, code: str, tables: Mapping[str, Any]) -> "DataFrame":
        """Runs a SQL node."""

    def drop_views(self) -> None: ...

    def state(self) -> object:
        """Differs after code has changed a setting or registered a function."""

    def origins(self, value: Any, plan: Plan, inputs: Mapping[str, Sequence[str]]) -> tuple[ColumnOrigin, ...] | None:
        """Column lineage. None is unknown."""

    def after_failure(self, error: BaseException) -> BaseException:
        """Returns the error to show."""

    def is_lost(self) -> bool: ...


class Lease(Protocol):
    """A kernel's share of the backend. Its supervisor holds it, so that it is given back however the kernel ends."""

    def session(self) -> Session:
        """Called in the kernel, which is forked before `start`."""

    def start(self) -> None:
        """Does not wait."""

    def progress(self) -> Progress: ...

    def cancel(self) -> None:
        """Ends the work so far, and leaves it out of later progress."""

    def stop(self) -> None:
        """The kernel has ended."""


class Backend(Protocol):
    """Made once, by the host, which it does not keep waiting. It tells the server `spark_ready`."""

    # What the host should import for it.
    imports: tuple[str, ...]

    def lease(self, folder: Path) -> Lease:
        """Called in a new supervisor."""

    def end_reason(self, exit_codes: Mapping[int, int]) -> str | None:
        """Why it can't go on, if that follows from the end of these children of the host."""
