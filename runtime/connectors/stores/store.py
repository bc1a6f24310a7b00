"""Each kind of store gives its files in this one form."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

from runtime.connectors.stores.patterns import Pattern
from runtime.refusal import Refused

CHUNK_BYTES = 2**20
# A server may be silent for this long in the middle of an answer.
SILENCE_SECONDS = 45


@dataclass(frozen=True)
class Found:
    """A file's name is its path below the connection's folder or prefix."""

    name: str
    size: int | None = None
    # The mark changes whenever the bytes may have. A file without one has to be fetched to find out.
    mark: str = ""
    modified: float = 0
    # A link or a pipe is listed only so that the user can be told why it is not read.
    is_regular: bool = True


@dataclass(frozen=True)
class Matches:
    files: list[Found]
    # These match too, but are hidden, named as unfinished, or no regular files.
    left_out: list[str]


@dataclass(frozen=True)
class Opened:
    chunks: Iterable[bytes]
    mark: str
    # This name says the format.
    read_as: str


@dataclass(frozen=True)
class Fetched:
    mark: str
    read_as: str
    digest: str
    # The copy has only the file's start.
    is_cut: bool = False


class Unfinished(Exception):
    """The file is being written, or has gone since it was listed."""


class Store(ABC):
    """What goes wrong raises `Refused`, with the cause."""

    # The store is a single file, which every pattern names.
    is_one_file = False

    @abstractmethod
    def test(self) -> str:
        """Reaches the store, and says in a sentence what answered."""

    @abstractmethod
    def files(self, pattern: Pattern) -> Iterator[Found]:
        """Yields the files that could match, going by the pattern's start and depth."""

    @abstractmethod
    def opened(self, file: Found) -> AbstractContextManager[Opened]:
        """Raises `Unfinished`, at either end of the block, unless the chunks are one whole state of the file."""

    def replace(self, name: str, content: IO[bytes], writer: str) -> None:
        """A reader sees the old file or the new one. `writer` tells this export's drafts from those of others."""
        raise Refused("This connection can only be read.")

    def sweep(self, name: str, writer: str) -> None:
        """Removes what a `replace` that was killed has left behind."""
        raise Refused("This connection can only be read.")
