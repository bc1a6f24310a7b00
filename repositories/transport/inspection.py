"""An inspection checks that a push is whole and well formed, and that every clone and page can take it."""

import stat
from typing import NamedTuple, TypeVar

from dulwich.errors import ChecksumMismatch, FileFormatException
from dulwich.object_store import BaseObjectStore
from dulwich.objects import S_ISGITLINK, Blob, Commit, ObjectID, ShaFile, Tag, Tree, serialize_tree

from common.errors import Refused
from repositories.trees import check_entries, check_length, is_safe_name, shown

Kind = TypeVar("Kind", bound=ShaFile)


class _Extent(NamedTuple):
    entries: int
    depth: int
    longest_path: int


class Inspection:
    """An inspection stops at commits that the store already has, since those were checked when they came."""

    def __init__(self, pushed: dict[ObjectID, ShaFile], store: BaseObjectStore) -> None:
        self._pushed, self._store = pushed, store
        self._extents: dict[ObjectID, _Extent] = {}
        self._blobs: set[ObjectID] = set()
        self._commits: set[ObjectID] = set()
        # `needed` collects the pushed objects that the checked tips lead to.
        self.needed: dict[ObjectID, ShaFile] = {}

    def parents(self, commit: ObjectID) -> list[ObjectID]:
        return self._get(commit, Commit).parents

    def check_tag(self, name: ObjectID) -> None:
        if isinstance(self._find(name), Tag):
            kind, name = self._get(name, Tag).object
            if kind is not Commit:
                raise Refused("A tag must name a commit.")
        self.check_history(name)

    def check_history(self, tip: ObjectID) -> None:
        waiting = [tip]
        while waiting:
            if (name := waiting.pop()) not in self._commits:
                self._commits.add(name)
                commit = self._get(name, Commit)
                if name in self._pushed:
                    self._measure(commit.tree, 1)
                    waiting += commit.parents

    def _measure(self, name: ObjectID, level: int) -> _Extent:
        """Measures each folder only once, since a few that hold each other many times stand for billions of files."""
        if name not in self._extents:
            check_length(level, 0)
            entries = depth = longest = 0
            for path, mode, child in self._get(name, Tree).iteritems():
                if not is_safe_name(path):
                    raise Refused(
                        f"{shown(path[:100])} can't be a file's name, since a clone could not hold it safely."
                    )
                below = self._measure(child, level + 1) if stat.S_ISDIR(mode) else self._file(mode, child)
                entries, depth = entries + 1 + below.entries, max(depth, below.depth)
                longest = max(longest, len(path) + 1 + below.longest_path)
            check_entries(entries)
            self._extents[name] = _Extent(entries, depth + 1, longest)
        extent = self._extents[name]
        # The longest path was counted with a slash after its last part too.
        check_length(extent.depth, extent.longest_path - 1)
        return extent

    def _file(self, mode: int, name: ObjectID) -> _Extent:
        # A submodule's commit lies in another repository.
        if name not in self._blobs and not S_ISGITLINK(mode):
            self._get(name, Blob)
            self._blobs.add(name)
        return _Extent(0, 0, 0)

    def _find(self, name: ObjectID) -> ShaFile | None:
        try:
            return self._pushed[name] if name in self._pushed else self._store[name]
        except (KeyError, ValueError, AssertionError):
            return None

    def _get(self, name: ObjectID, kind: type[Kind]) -> Kind:
        found = self._find(name)
        if not isinstance(found, kind):
            raise Refused(f"The push lacks {kind.type_name.decode()} {shown(name[:40])}. Is your clone shallow?")
        if name in self._pushed and name not in self.needed:
            try:
                found.check()
                # Dulwich misses a repeated name unless the two are neighbours, and then shows only one of them.
                if isinstance(found, Tree) and b"".join(serialize_tree(found.iteritems())) != found.as_raw_string():
                    raise FileFormatException("it holds a name twice")
            except (FileFormatException, ChecksumMismatch) as error:
                raise Refused(f"The {kind.type_name.decode()} {name.decode()} is malformed: {error}.") from None
            self.needed[name] = found
        return found
