"""These types are what the server and a connector tell each other. They all cross as JSON."""

from dataclasses import dataclass, field
from typing import Protocol

from runtime.connectors.addresses import Address

CONNECT_SECONDS = 10
MAX_LISTED = 1000


@dataclass(frozen=True)
class Login:
    address: Address
    secret: str = field(repr=False)
    # This file holds the certificate authorities to trust.
    authorities: str

    def is_given_away_by(self, text: str) -> bool:
        """A gap would give away a secret that is also a name, so such a text is left out whole."""
        return bool(self.secret) and any(form in text for form in (self.secret, repr(self.secret)[1:-1]))


class Listener(Protocol):
    """The server passes these on to the job's log and progress bar."""

    def log(self, line: str) -> None: ...

    def progress(self, done: int, total: int) -> None: ...


@dataclass(frozen=True)
class Selection:
    """A selection names a table or holds a query."""

    table: str = ""
    query: str = ""
    # These columns become text, so that none of their values can lack a place.
    as_text: tuple[str, ...] = ()


@dataclass(frozen=True)
class Listed:
    """This is a table or a file, under the name that a sync takes."""

    name: str
    kind: str
    # A database's count is an estimate.
    rows: int | None = None
    size: int | None = None


@dataclass(frozen=True)
class Listing:
    entries: list[Listed]
    # There are more than these, which a search finds.
    has_more: bool = False


@dataclass(frozen=True)
class Described:
    """These are a selection's columns."""

    names: list[str]
    # These name each column's type as the source does.
    source_types: list[str]
    primary_key: list[str]
    estimated_rows: int | None


@dataclass(frozen=True)
class Span:
    """A span holds the cursor values from `start` up to but not including `end`. None leaves that side open."""

    start: str | None = None
    end: str | None = None
    # Such a span holds instead the rows whose cursor is null.
    of_nulls: bool = False


@dataclass(frozen=True)
class Destination:
    """This is what stands where an export would write a table."""

    exists: bool
    # This export made the table.
    is_own: bool = False
    estimated_rows: int | None = None
