"""The cache pickles Python values, and refuses any that would not come back the same in a later job."""

import io
import mmap
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from pyspark import cloudpickle

from runtime.tables.keys import Keys, as_keys, without_mark

# The rest of PySpark stands for something in the job's Spark session.
PLAIN_SPARK_MODULES = ("pyspark.sql.types", "pyspark.ml.linalg", "pyspark.mllib.linalg")
TOO_LARGE = "it is larger than the cache"


class Unkeepable(Exception):
    """A value can't be cached, and the message says why."""


def dump(value: Any, file: Path, limit: int) -> None:
    with file.open("xb") as stream:
        _Pickler(_Limited(stream, limit), pickle.HIGHEST_PROTOCOL).dump(value)


def load(file: Path) -> Any:
    with file.open("rb") as stream:
        return pickle.load(stream)


def refuse_paths(file: Path, names: Iterable[str]) -> None:
    """Refuses a value that mentions any of `names`, which are files and folders that end with the job."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if any(content.find(name.encode(errors="surrogatepass")) >= 0 for name in names):
            raise Unkeepable("it names a file that lasts only as long as the job")


class _Pickler(cloudpickle.Pickler):
    """This pickler stores the classes and functions of nodes and global code by value."""

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind.__module__.startswith(("pyspark.", "py4j.")) and not kind.__module__.startswith(PLAIN_SPARK_MODULES):
            raise Unkeepable(f"it holds a {kind.__name__}, which lives in Spark")
        if kind is io.TextIOWrapper:
            raise Unkeepable("it holds an open file")
        if kind is Keys:
            return as_keys, (without_mark(value),)
        return super().reducer_override(value)


class _Limited:
    def __init__(self, stream: IO[bytes], room: int) -> None:
        self._stream, self._room = stream, room

    def write(self, data: Any) -> int:
        # An array in column order is handed over as it lies in memory.
        data = data.raw() if isinstance(data, pickle.PickleBuffer) else data
        self._room -= len(data)
        if self._room < 0:
            raise Unkeepable(TOO_LARGE)
        return self._stream.write(data)
