"""Options hold what a user says about a file, and a reader asks a question when it can't tell."""

from dataclasses import dataclass, field
from typing import Any, Literal

from common.errors import Refused

MAX_COLUMNS = 10_000
MAX_ROW_MB = 16
MAX_ROW_CHARACTERS = MAX_ROW_MB * 2**20
MAX_NESTING = 32

# Offers are other ways to read a file. Each label maps to its options.
Offers = dict[str, dict[str, Any]]
Notes = dict[str, Offers]


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    delimiter: str | None = None
    quote: Literal["double", "backslash", "none"] | None = None
    # This names the file to read, of several in a zip.
    member: str | None = None
    sheet: str | None = None
    # This says where a JSON object holds its rows.
    records: str | None = None
    # The header's line counts from 1, and 0 says that there is no header.
    header_line: int | None = None
    header_rows: int | None = None
    footer_rows: int | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # This is the first of the hundred years that two digits stand for.
    century_start: int | None = None
    nanoseconds: Literal["truncate", "text"] | None = None
    # This maps a column's name to Spark's name for its type.
    types: dict[str, str] = field(default_factory=dict)
    nulls: dict[str, list[str]] = field(default_factory=dict)


class Question(Refused):
    """The file can be read in several ways. `choices` maps values of a field of ReadOptions to what they mean."""

    def __init__(self, message: str, option: str, choices: dict[str, str]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices


class Empty(Refused):
    """The file is empty, which is allowed for one part of a table."""


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 80 else text[:80] + "…")


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Refused(f"A table can have at most {MAX_COLUMNS:,} columns, and this one has {columns:,}.")


def check_size(size: int, limit: int, what: str = "The file") -> None:
    if size > limit:
        raise Refused(f"{what} is larger than the limit of {limit // 2**20:,} MB.")
