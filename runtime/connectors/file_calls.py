"""The server can ask these things of a connector to a store of files."""

import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import cast

from runtime.connectors.protocol import MAX_LISTED, Listed, Listener, Listing, Login
from runtime.connectors.stores.patterns import Pattern
from runtime.connectors.stores.store import Fetched, Found, Matches, Store, Unfinished
from runtime.refusal import Refused

STORES = {"s3": "Bucket", "https": "Web", "file": "Folder"}
MAX_MATCHES = 100_000
# A pattern is tried on at most this many names, and a search on fewer, since a page waits for it.
MAX_TRIED, MAX_SEARCHED = 1_000_000, 50_000
FETCHED_AT_ONCE = 8


class FileCalls:
    def __init__(self, login: Login, listener: Listener, closing: ExitStack) -> None:
        self._login, self._listener = login, listener

    def test(self) -> str:
        return self._store.test()

    def browse(self, search: str) -> Listing:
        """A search with a star is a pattern. Any other is a part of a name, in any letter case."""
        pattern, part = (Pattern(search), "") if "*" in search else (Pattern("**"), search.casefold())
        files = self._store.files(pattern)
        shown = (
            Listed(file.name, "file", size=file.size)
            for file in islice(files, MAX_SEARCHED)
            if part in file.name.casefold() and self._matches(pattern, file) and self._is_data(pattern, file)
        )
        entries = list(islice(shown, MAX_LISTED))
        return Listing(entries, has_more=next(files, None) is not None)

    def match(self, files: str) -> Matches:
        pattern, matches = Pattern("*" if self._store.is_one_file else files), Matches([], [])
        for tried, file in enumerate(self._store.files(pattern)):
            if tried == MAX_TRIED:
                raise Refused(f"{files} has to be tried on over {MAX_TRIED:,} names. Start it with a folder's name.")
            if not self._matches(pattern, file):
                continue
            if self._is_data(pattern, file):
                matches.files.append(file)
            else:
                matches.left_out.append(_printable(file.name))
            if len(matches.files) + len(matches.left_out) > MAX_MATCHES:
                raise Refused(f"More than {MAX_MATCHES:,} files match {files}. Narrow it, or move older files away.")
        matches.files.sort(key=lambda file: file.name)
        return matches

    def fetch(self, copies: list[tuple[Found, Path]], limit: int, cuts: bool = False) -> list[Fetched | None]:
        """Copies each file to its path, or gives None if it is unfinished. With `cuts`, the limit ends a copy early."""
        with ThreadPoolExecutor(FETCHED_AT_ONCE) as threads:
            return list(threads.map(lambda pair: self._fetch(pair[0], pair[1], limit, cuts), copies))

    def replace(self, destination: str, file: Path, writer: str) -> None:
        with _Reported(file, self._listener) as content:
            self._store.replace(destination, content, writer)

    def sweep(self, destination: str, writer: str) -> None:
        self._store.sweep(destination, writer)

    @cached_property
    def _store(self) -> Store:
        """Only the library that is needed gets loaded."""
        name = STORES[self._login.address.kind]
        return cast(Store, getattr(import_module(f"runtime.connectors.stores.{name.lower()}"), name)(self._login))

    def _matches(self, pattern: Pattern, file: Found) -> bool:
        return self._store.is_one_file or pattern.matches(file.name)

    def _is_data(self, pattern: Pattern, file: Found) -> bool:
        is_readable = file.is_regular and _printable(file.name) == file.name
        return self._store.is_one_file or (is_readable and not pattern.passes_over(file.name))

    def _fetch(self, file: Found, copy: Path, limit: int, cuts: bool) -> Fetched | None:
        too_large = Refused(f"{file.name} is larger than the limit of {limit // 2**20:,} MB.")
        if (file.size or 0) > limit and not cuts:
            raise too_large
        digest, is_cut = hashlib.sha256(), False
        try:
            with self._store.opened(file) as opened, copy.open("wb") as output:
                for chunk in opened.chunks:
                    if is_cut := output.tell() + len(chunk) > limit:
                        break
                    digest.update(chunk)
                    output.write(chunk)
        except Unfinished:
            return None
        if is_cut and not cuts:
            raise too_large
        return Fetched(opened.mark, opened.read_as, digest.hexdigest(), is_cut)


class _Reported(io.FileIO):
    """This file reports how much of it has been read."""

    def __init__(self, path: Path, listener: Listener) -> None:
        super().__init__(path)
        self._size, self._listener = path.stat().st_size, listener

    def read(self, size: int | None = -1, /) -> bytes:
        chunk = super().read(size)
        self._listener.progress(self.tell(), self._size)
        return chunk


def _printable(name: str) -> str:
    """A name on disk need not be UTF-8."""
    return name.encode(errors="replace").decode()
