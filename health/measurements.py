"""A measurement holds what a check found, and puts it in words."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from catalog.models import Transaction
from catalog.staging import Staged
from common.errors import Refused
from table_queries import Source, as_source
from table_queries.figures import figure

Unit = Callable[[float], str]


@dataclass(frozen=True)
class Data:
    """These are a transaction's files. They never change, so what is measured on them can be remembered."""

    paths: tuple[Path, ...]
    is_table: bool

    @classmethod
    def of(cls, content: Staged | Transaction) -> Self:
        return cls(tuple(content.paths()), content.columns is not None)

    @property
    def table(self) -> Source:
        if not self.is_table:
            raise Refused("The dataset holds no table.")
        return as_source(self.paths)


class FailingRows(BaseModel):
    columns: list[str]
    # The row numbers count from 1.
    numbers: list[int]
    rows: list[list[str | None]]


@dataclass(frozen=True)
class Measurement:
    message: str
    value: float | None = None
    # If this is true, the check fails whatever the limits say.
    failed: bool = False
    sample: FailingRows | None = None
    # The value is the time since this moment, so it grows while nothing happens.
    since: datetime | None = None
    # This is the id of the schedule's run that is at fault.
    run: int | None = None


def percent(value: float) -> str:
    # A few bad rows in millions must not read as 100%.
    return f"{figure(min(value, 99.9999) if value < 100 else value)}%"


def duration(seconds: float) -> str:
    size, unit = next((pair for pair in [(86400, "d"), (3600, "h"), (60, "min")] if seconds >= 2 * pair[0]), (1, "s"))
    return f"{figure(round(seconds / size, 1))} {unit}"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
