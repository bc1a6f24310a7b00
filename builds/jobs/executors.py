"""The server runs some jobs itself, with no Spark module, since they run none of a user's code."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from django.db.models import QuerySet

from catalog.datasets import Staged
from catalog.models import Dataset, Resource, Transaction
from database.filters import among
from database.prepared import prepared
from runtime.protocol import Outcome, Progress


class Canceled(Exception):
    pass


@dataclass(frozen=True)
class Work:
    source: UUID
    revision: int
    # Each input's key maps to its table's Parquet files. An input that is no table has none.
    inputs: Mapping[str, tuple[Path, ...]]
    # This folder is empty at first, and is removed with all that is left in it.
    folder: Path
    log_file: Path
    dataset: UUID | None = None
    fingerprint: str = ""
    # This is the dataset's present version.
    head: Transaction | None = None
    # This sentence is empty if the job may continue that version.
    why_in_full: str = ""
    # This hears of progress, and gets None when the log has grown.
    report: Callable[[Progress | None], None] = lambda _: None
    canceled: threading.Event = field(default_factory=threading.Event)

    def stop_if_canceled(self) -> None:
        if self.canceled.is_set():
            raise Canceled

    def log(self, line: str) -> None:
        with self.log_file.open("a") as file:
            print(line, file=file)
        self.report(None)


Made = tuple[Outcome, Staged]


@dataclass(frozen=True)
class Executor:
    # This function has a thread of its own, and fails its job by raising `Refused`.
    run: Callable[[Work], Made]
    # Such a job acts with its source's login, so it needs the editor role there. It makes no version if nothing
    # changed, whereas a build that targets any other executor's dataset always records one.
    reaches_outside: bool = False


_by_kind: dict[str, Executor] = {}


def register(source_kind: str, executor: Executor) -> None:
    _by_kind[source_kind] = executor


def find(source_kind: str) -> Executor | None:
    return _by_kind.get(source_kind)


def run_code(sources: Collection[UUID]) -> bool:
    """Returns whether the jobs of any of these sources need a module."""
    return not set(sources) <= set(_of_kinds(sources, _by_kind))


def reaching_outside(sources: Collection[UUID]) -> set[UUID]:
    return set(_of_kinds(sources, _kinds(reaches_outside=True)))


def made_in_server(datasets: Collection[UUID]) -> set[UUID]:
    return _made_by(datasets, _by_kind)


def always_recorded(datasets: Collection[UUID]) -> set[UUID]:
    return _made_by(datasets, _kinds(reaches_outside=False))


def _kinds(*, reaches_outside: bool) -> list[str]:
    return [kind for kind, executor in _by_kind.items() if executor.reaches_outside == reaches_outside]


@prepared
def _of_kinds(sources: Collection[UUID], kinds: Collection[str]) -> QuerySet[Resource, UUID]:
    return Resource.objects.filter(among("pk", sources), kind__in=kinds).values_list("pk", flat=True)


def _made_by(datasets: Collection[UUID], kinds: Collection[str]) -> set[UUID]:
    found = Dataset.objects.filter(among("pk", datasets), producer__kind__in=kinds)
    return set(found.values_list("pk", flat=True)) & set(datasets)
