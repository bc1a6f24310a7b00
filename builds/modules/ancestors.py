"""A module caches the results of ancestors. The server only moves and links these files, and never reads one.

The files lie where the module can't reach them, and a job is lent those that its own keys name. So a job has no entry
that was made from data which it may not read, and none can change an entry.
"""

import os
import stat
import threading
import uuid
from collections import OrderedDict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from builds.modules.folders import remove
from runtime.protocol import KEPT

# However small an entry is, it takes this much of the cache.
SMALLEST_BYTES = 64 * 1024


@dataclass(frozen=True)
class CacheKey:
    """A key names the result of one step."""

    step: str
    # `node` stands for the node on its branch, and `run` grows each time that the node is run as a target.
    node: str
    run: int
    # The digest covers all that the result depends on.
    digest: str


@dataclass(frozen=True)
class _Entry:
    key: CacheKey
    folder: Path
    size: int


class AncestorCache:
    """What a console computes may depend on its earlier commands, so it is lent to that console alone."""

    def __init__(self, folder: Path, limit: int) -> None:
        self.limit = limit
        self._folder = folder
        # Entries are keyed by digest and console. The one that was used longest ago comes first.
        self._entries: OrderedDict[tuple[str, str | None], _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def lend(
        self, keys: Sequence[CacheKey], links: Path, console: str | None, barred: Collection[str] = ()
    ) -> dict[str, str]:
        """Returns a folder of links for each ancestor that has an entry, by step key. A barred step gets none."""
        lent = {}
        with self._lock:
            for key in keys[:-1]:
                name = next(
                    (name for name in [(key.digest, None), (key.digest, console)] if name in self._entries), None
                )
                if name is None or key.step in barred:
                    continue
                self._entries.move_to_end(name)
                source = self._entries[name].folder
                with suppress(OSError):
                    _link(source, links / source.name)
                    lent[key.step] = str(links / source.name)
        return lent

    def take(self, keys: Sequence[CacheKey], staging: Path, console: str | None, barred: Collection[str] = ()) -> None:
        """Keeps the entries that a job finished, however the job itself ended, except those of barred steps."""
        with self._lock, suppress(OSError):
            descriptor = os.open(staging, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                self._folder.mkdir(exist_ok=True)
                for number, key in enumerate(keys):
                    if key.step in barred:
                        continue
                    folder = self._folder / f"cached-{uuid.uuid4().hex}"
                    with suppress(OSError):
                        os.rename(KEPT.format(number), folder, src_dir_fd=descriptor)
                        self._admit(key, folder, console)
            finally:
                os.close(descriptor)

    def forget_console(self, console: str) -> None:
        with self._lock:
            self._drop([name for name in self._entries if name[1] == console])

    def _admit(self, key: CacheKey, folder: Path, console: str | None) -> None:
        if not stat.S_ISDIR(folder.lstat().st_mode):
            return folder.unlink()
        folder.chmod(stat.S_IRWXU)
        files = [file.lstat() for file in folder.iterdir()]
        size = max(sum(file.st_size for file in files), SMALLEST_BYTES)
        if size > self.limit or not all(stat.S_ISREG(file.st_mode) for file in files):
            return remove(folder)
        older = [
            name for name, entry in self._entries.items() if entry.key.node == key.node and entry.key.run < key.run
        ]
        self._drop([*older, (key.digest, console)])
        self._entries[key.digest, console] = _Entry(key, folder, size)
        excess = sum(entry.size for entry in self._entries.values()) - self.limit
        while excess > 0:
            oldest = next(iter(self._entries))
            excess -= self._entries[oldest].size
            self._drop([oldest])

    def _drop(self, names: Sequence[tuple[str, str | None]]) -> None:
        for name in names:
            if entry := self._entries.pop(name, None):
                remove(entry.folder)


def take_back(links: Path) -> None:
    """Unlinks lent files after a console's command, except Spark results, which its variables may still read."""
    for file in links.glob("cached-*/*"):
        if file.suffix != ".parquet":
            file.unlink()


def _link(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for file in source.iterdir():
        with suppress(FileExistsError):
            os.link(file, target / file.name, follow_symlinks=False)
