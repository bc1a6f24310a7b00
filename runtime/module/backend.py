"""A backend runs a module's queries. `runtime.spark` and `runtime.sail` each implement these protocols."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from runtime.protocol import ColumnOrigin, Plan, Progress

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

BackendName = Literal["spark", "sail"]


class Session(Protocol):
    """Each kernel has a session of its own."""

    # Using `spark` may wait for the backend to start. Holding it, or asking for its class, does not.
    spark: "SparkSession"

    def configure(self, settings: Mapping[str, str]) -> None:
        """Applies the settings in place of those given before."""

    def query(self, code: str, tables: Mapping[str, Any]) -> "DataFrame":
        """Runs a SQL node."""

    def drop_views(self) -> None: ...

    def state(self) -> object:
        """Returns a value that differs after code has changed a setting or registered a function."""

    def origins(self, value: Any, plan: Plan, inputs: Mapping[str, Sequence[str]]) -> tuple[ColumnOrigin, ...] | None:
        """Returns the column lineage, or None if it is unknown."""

    def after_failure(self, error: BaseException) -> BaseException:
        """Returns the error to show."""

    def is_lost(self) -> bool: ...


class Lease(Protocol):
    """A lease is a kernel's share of the backend. The supervisor holds it, and returns it however the kernel ends."""

    def session(self) -> Session:
        """The kernel calls this, and is forked before `start`."""

    def start(self) -> None:
        """Starts the lease without waiting for the backend."""

    def progress(self) -> Progress: ...

    def cancel(self) -> None:
        """Ends the work so far, and leaves it out of later progress."""

    def stop(self) -> None:
        """Gives the share back once the kernel has ended."""


class Backend(Protocol):
    """The host makes one backend, without waiting for it to start. The backend tells the server `spark_ready`."""

    # The host imports these modules for the backend.
    imports: tuple[str, ...]

    def lease(self, folder: Path) -> Lease:
        """Each new supervisor calls this."""

    def end_reason(self, exit_codes: Mapping[int, int]) -> str | None:
        """Returns why the backend can't go on, if that follows from the end of these children of the host."""
