"""The server runs some jobs itself, with no Spark module, since they run none of a user's code.

A build that targets such a dataset always records a transaction. If nothing changed, that reuses the files.
"""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from django.db.models import QuerySet

from catalog.models import Dataset, Resource
from database.filters import among
from database.prepared import prepared
from runtime.protocol import Outcome


class Canceled(Exception):
    pass


@dataclass(frozen=True)
class Work:
    source: UUID
    revision: int
    # Each input's key maps to its Parquet files.
    inputs: Mapping[str, tuple[Path, ...]]
    # The executor leaves the result's Parquet files in this folder.
    folder: Path
    log_file: Path
    canceled: threading.Event = field(default_factory=threading.Event)

    def stop_if_canceled(self) -> None:
        if self.canceled.is_set():
            raise Canceled

    def log(self, line: str) -> None:
        with self.log_file.open("a") as file:
            print(line, file=file)


Executor = Callable[[Work], Outcome]
_by_kind: dict[str, Executor] = {}


def register(source_kind: str, executor: Executor) -> None:
    """The executor has a thread of its own, and fails its job by raising `Refused`."""
    _by_kind[source_kind] = executor


def find(source_kind: str) -> Executor | None:
    return _by_kind.get(source_kind)


def run_code(sources: Collection[UUID]) -> bool:
    """Returns whether the jobs of any of these sources need a module."""
    return not set(sources) <= set(_of_kinds(sources, _by_kind))


@prepared
def _of_kinds(sources: Collection[UUID], kinds: Collection[str]) -> QuerySet[Resource, UUID]:
    return Resource.objects.filter(among("pk", sources), kind__in=kinds).values_list("pk", flat=True)


def made_in_server(datasets: Collection[UUID]) -> set[UUID]:
    found = Dataset.objects.filter(among("pk", datasets), producer__kind__in=_by_kind)
    return set(found.values_list("pk", flat=True)) & set(datasets)
