"""Node code reaches a dataset's files through `FileSystem`. It holds no Spark object, so a UDF can use it too."""

import re
import weakref
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession

from runtime.nodes.sources import NodeError

_written: weakref.WeakSet[IO[Any]] = weakref.WeakSet()


class FileStatus(NamedTuple):
    path: str
    size: int
    # The time is in milliseconds since 1970.
    modified: int


class FileSystem:
    def __init__(self, folder: Path, is_writable: bool) -> None:
        self._folder = folder
        self._is_writable = is_writable

    def ls(self, glob: str | None = None, regex: str = ".*", show_hidden: bool = False) -> Iterator[FileStatus]:
        """Yields the files whose whole path matches both patterns. A name that starts with `.` or `_` is hidden."""
        # A final `**` would match only folders.
        pattern = re.sub(r"\*\*$", "**/*", str(_inside(glob or "**")))
        found = {file.relative_to(self._folder).as_posix(): file for file in self._folder.glob(pattern)}
        for path, file in sorted(found.items()):
            if file.is_file() and re.fullmatch(regex, path) and (show_hidden or not re.search(r"(^|/)[._]", path)):
                status = file.stat()
                yield FileStatus(path, status.st_size, status.st_mtime_ns // 1_000_000)

    def files(self, glob: str | None = None, regex: str = ".*", show_hidden: bool = False) -> DataFrame:
        """Returns what `ls` lists, as a Spark table."""
        listed = list(self.ls(glob, regex, show_hidden))
        return SparkSession.active().createDataFrame(listed, "path string, size bigint, modified bigint")

    def open(self, path: str, mode: str = "r", **options: Any) -> IO[Any]:
        """Opens one of the dataset's files, with the options of Python's `open`."""
        file = self._folder / _inside(path)
        if not set(mode) & set("wax+"):
            if not file.is_file():
                raise FileNotFoundError(f"The dataset has no file “{path}”.")
            return file.open(mode, **options)
        if not self._is_writable:
            raise NodeError("An input's files can only be read. Write to Transforms.get_output().")
        file.parent.mkdir(parents=True, exist_ok=True)
        _written.add(opened := file.open(mode, **options))
        return opened


def close_written_files() -> None:
    """Closes the files that a node left open, which would otherwise lose what they have not yet written."""
    for file in list(_written):
        file.close()


def _inside(path: str) -> PurePosixPath:
    relative = PurePosixPath(path)
    if relative.is_absolute() or ".." in relative.parts or not relative.parts:
        raise NodeError(f"“{path}” is not a path inside the dataset. Write it as in models/fit.pkl.")
    return relative
