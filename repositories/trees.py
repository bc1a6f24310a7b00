"""A commit's trees are flattened into one mapping of files, and built again from one."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dulwich.index import commit_tree, validate_path_element_hfs, validate_path_element_ntfs
from dulwich.object_store import BaseObjectStore, MemoryObjectStore, iter_tree_contents
from dulwich.objects import Blob, ObjectID, ShaFile

from common.errors import Refused

REGULAR = 0o100644
# A larger file is not shown, edited or merged by lines.
MAX_TEXT_BYTES = 2**20
MAX_ENTRIES = 50_000
MAX_DEPTH = 50
MAX_PATH_BYTES = 1024


class File(NamedTuple):
    mode: int
    blob: ObjectID


Files = dict[bytes, File]


def shown(name: bytes) -> str:
    """A name in git is any bytes. Each gets a text of its own, with backslash escapes for what can't be read."""
    text = name.replace(b"\\", b"\\\\").decode(errors="backslashreplace")
    return "".join(letter if letter.isprintable() else _escaped(letter) for letter in text)


def _escaped(letter: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in letter.encode())


def is_safe_name(name: bytes) -> bool:
    """Tells whether a checkout of the name stays in its own folder, and out of `.git`, on every file system."""
    if b"/" in name or b"\0" in name or not validate_path_element_ntfs(name):
        return False
    return validate_path_element_hfs(name.decode(errors="replace").encode())


def check_path(path: str) -> None:
    for name in path.split("/"):
        if not is_safe_name(name.encode()):
            cause = f"no file or folder may be named {name!r}" if name else "a slash needs a name on each side"
            raise Refused(f"{path!r} can't be a path in a repository: {cause}.")


def check_length(parts: int, size: int) -> None:
    if parts > MAX_DEPTH or size > MAX_PATH_BYTES:
        raise Refused(f"A path can have at most {MAX_DEPTH} parts and {MAX_PATH_BYTES} bytes.")


def check_entries(count: int) -> None:
    if count > MAX_ENTRIES:
        raise Refused(f"A commit can hold at most {MAX_ENTRIES:,} files and folders.")


def why_not_text(content: bytes) -> str | None:
    """Says why the content can't be edited as text, or returns None if it would come back byte for byte."""
    if len(content) > MAX_TEXT_BYTES:
        return f"A file of over {MAX_TEXT_BYTES // 2**20} MB can't be edited in the browser."
    if b"\0" in content:
        return "A binary file, which is one with a NUL character, can't be edited in the browser."
    try:
        content.decode()
    except UnicodeDecodeError:
        return "A file that is not in UTF-8 can't be edited in the browser."
    return None


def flatten(store: BaseObjectStore, tree: ObjectID | None) -> Files:
    return {path: File(mode, blob) for path, mode, blob in iter_tree_contents(store, tree)}


def folders_above(path: bytes) -> list[bytes]:
    parts = path.split(b"/")
    return [b"/".join(parts[:end]) for end in range(1, len(parts))]


def both_file_and_folder(paths: Iterable[bytes]) -> set[bytes]:
    paths = set(paths)
    return paths & {folder for path in paths for folder in folders_above(path)}


class Draft:
    """A draft holds the objects of a commit in the making. Nothing reaches the disk until a branch takes them."""

    def __init__(self) -> None:
        self._store = MemoryObjectStore()

    def blob(self, content: bytes) -> ObjectID:
        blob = Blob.from_string(content)
        self._store.add_object(blob)
        return blob.id

    def files(self, contents: Mapping[str, str | bytes]) -> Files:
        for name in contents:
            check_path(name)
        return {
            name.encode(): File(REGULAR, self.blob(content.encode() if isinstance(content, str) else content))
            for name, content in contents.items()
        }

    def tree(self, files: Files) -> ObjectID:
        if clashes := both_file_and_folder(files):
            raise Refused(f"{shown(min(clashes))} would be both a file and a folder.")
        return commit_tree(self._store, [(path, file.blob, file.mode) for path, file in files.items()])

    def objects(self) -> list[ShaFile]:
        return [self._store[name] for name in self._store]
