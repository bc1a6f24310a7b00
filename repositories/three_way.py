"""Files are merged three ways here. A rename counts as a deletion and an addition."""

import stat
from collections.abc import Callable, Sequence
from typing import TypeVar

from dulwich.objects import ObjectID

from repositories.trees import MAX_TEXT_BYTES, Draft, File, Files, both_file_and_folder
from text_merging import textmerge

Read = Callable[[ObjectID], bytes]
T = TypeVar("T")


class _Clash(Exception):
    pass


def merge(read: Read, draft: Draft, bases: Sequence[Files], ours: Files, theirs: Files) -> tuple[Files, set[bytes]]:
    """Returns the merged files and the paths in conflict. With several bases, a file must merge alike from each."""
    merged, conflicts = {}, set()
    for path in ours.keys() | theirs.keys():
        try:
            file, *others = {_file(read, draft, base.get(path), ours.get(path), theirs.get(path)) for base in bases}
            if others:
                raise _Clash
        except _Clash:
            conflicts.add(path)
        else:
            if file:
                merged[path] = file
    return merged, conflicts | both_file_and_folder(merged)


def _file(read: Read, draft: Draft, base: File | None, ours: File | None, theirs: File | None) -> File | None:
    if not (base and ours and theirs and all(stat.S_ISREG(side.mode) for side in (base, ours, theirs))):
        return _changed_side(base, ours, theirs)
    mode = _changed_side(base.mode, ours.mode, theirs.mode)
    if len({base.blob, ours.blob, theirs.blob}) < 3:
        return File(mode, _changed_side(base.blob, ours.blob, theirs.blob))
    contents = [read(side.blob) for side in (base, ours, theirs)]
    if any(len(content) > MAX_TEXT_BYTES or b"\0" in content for content in contents):
        raise _Clash
    # Latin-1 gives every byte back as it was, whatever the file's encoding.
    text = textmerge.merged(*(content.decode("latin-1") for content in contents))
    if text is None:
        raise _Clash
    return File(mode, draft.blob(text.encode("latin-1")))


def _changed_side(base: T, ours: T, theirs: T) -> T:
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    raise _Clash
