"""The files that a sync has to read are fetched and read here, until all agree on how dates and numbers are written."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path

from catalog.staging import require_regular
from common.errors import Refused
from connections.definitions import SyncDefinition
from connections.syncing.file_reading import OPTION_OF, Reader, Reading
from connections.syncing.ledgers import Entry, Layout
from file_readers.cells import batched
from file_readers.column_values import CONVENTIONS
from file_readers.options import Question
from runtime.connectors.stores.store import Fetched, Found

# One call fetches at most about this many files, or bytes.
BATCH_FILES, BATCH_BYTES = 100, 2**28

Fetch = Callable[[list[tuple[Found, Path]]], list[Fetched | None]]


class Loader:
    """A loader brings a ledger's entries up to date. Its refusals start with a file's name, and have it as `file`."""

    def __init__(
        self,
        definition: SyncDefinition,
        entries: dict[str, Entry],
        listed: Sequence[Found],
        fetch: Fetch,
        folder: Path,
        heard: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        """`fetch` copies files into `copies_in(folder)`, and `heard` gets the progress in files."""
        self.entries = entries
        self.readings: dict[str, Reading] = {}
        self.waiting: set[str] = set()
        self._definition, self._fetch, self._folder, self._heard = definition, fetch, folder, heard
        self._listed = {file.name: file for file in listed}
        # These files were fetched, and had the bytes that were loaded before.
        self._same: set[str] = set()
        self._readers: dict[str, Reader] = {}
        self._numbers, self._done = count(), 0
        # Each convention that some file proves maps to the first such file.
        self._shown: dict[str, str] = {}

    def forget(self, names: Iterable[str]) -> None:
        """Has the files read again. One that has gone keeps its rows, and is read again if it comes back."""
        for name in names:
            self.entries[name] = self.entries[name]._replace(mark="", digest="")
            self._same.discard(name)

    def load(self) -> bool:
        """Reads what is new, changed or forgotten. Returns whether there was any such file."""
        had_any = False
        self._review()
        while due := [file for file in self._listed.values() if self._is_due(file)]:
            had_any, total = True, self._done + len(due)
            for batch in batched(due, lambda file: max(file.size or 0, BATCH_BYTES // BATCH_FILES), BATCH_BYTES):
                copies = [(file, copies_in(self._folder) / str(next(self._numbers))) for file in batch]
                for (file, copy), fetched in zip(copies, self._fetch(copies), strict=True):
                    self._take(file, copy, fetched)
                    self._done += 1
                    self._heard(self._done, total)
            self._review()
        return had_any

    def settle(self) -> None:
        """Loads, and then has each file that could be read in two ways follow the others, or else ask."""
        while True:
            self.load()
            unsure = [name for name, entry in self.entries.items() if not self._agrees(entry.layout)]
            self.forget(name for name in unsure if name not in self.readings)
            if not self.load():
                break
        for name in filter(self.readings.__contains__, unsure):
            self._heard(self._done, self._done)
            self._read(name, self._readers[name], self.entries[name], asks=True)

    def _is_due(self, file: Found) -> bool:
        if any(file.name in seen for seen in (self.readings, self.waiting, self._same)):
            return False
        return not file.mark or file.name not in self.entries or self.entries[file.name].mark != _short(file.mark)

    def _take(self, file: Found, copy: Path, fetched: Fetched | None) -> None:
        name, known = file.name, self.entries.get(file.name)
        if fetched is None:
            self.waiting.add(name)
        elif known and known.digest == _short(fetched.digest):
            self.entries[name] = known._replace(mark=_short(fetched.mark))
            self._same.add(name)
        else:
            require_regular([copy])
            reader = Reader(copy, fetched.read_as, self._definition, self._folder)
            self._read(name, reader, Entry(_short(fetched.mark), _short(fetched.digest), 0, Layout()), asks=False)
            layout = self.readings[name].layout
            self._shown = dict.fromkeys(layout.shows, name) | self._shown
            if layout.guesses or layout.follows:
                self._readers[name] = reader
                return
        copy.unlink(missing_ok=True)

    def _read(self, name: str, reader: Reader, entry: Entry, *, asks: bool) -> None:
        try:
            if asks:
                self._require_no_dispute(entry.layout)
            self.readings[name] = reading = reader.read(self._settled(), asks=asks)
        except Refused as refusal:
            refusal.args, refusal.extra["file"] = (f"{name}: {refusal}",), name
            raise
        self.entries[name] = entry._replace(rows=reading.rows, layout=reading.layout)

    def _review(self) -> None:
        """A file that has changed no longer proves what it did."""
        self._shown = {each: name for name, entry in reversed(self.entries.items()) for each in entry.layout.shows}

    def _settled(self) -> dict[str, str]:
        return {OPTION_OF[each]: each for each in self._shown if not self._is_disputed(OPTION_OF[each])}

    def _is_disputed(self, option: str) -> bool:
        return CONVENTIONS[option].keys() <= self._shown.keys()

    def _agrees(self, layout: Layout) -> bool:
        """A guess stands unless some file proves the opposite. What a file has followed must still be settled."""
        is_contradicted = any(
            other != used and OPTION_OF[other] == OPTION_OF[used]
            for used in (*layout.guesses, *layout.follows)
            for other in self._shown
        )
        return not is_contradicted and all(used in self._shown for used in layout.follows)

    def _require_no_dispute(self, layout: Layout) -> None:
        for option in filter(self._is_disputed, map(OPTION_OF.__getitem__, (*layout.guesses, *layout.follows))):
            sides = " and ".join(f"{self._shown[each]} has “{label}”" for each, label in CONVENTIONS[option].items())
            raise Question(
                f"It can be read in two ways, and the other files differ: {sides}.", option, CONVENTIONS[option]
            )


def copies_in(folder: Path) -> Path:
    """The connector may write here, and nowhere else in the folder."""
    return folder / "copies"


def _short(text: str) -> str:
    return text and sha256(text.encode()).hexdigest()[:20]
