"""Results are copied out of staging with care, since a node may have put anything in their place."""

import errno
import json
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from builds.modules.folders import remove
from runtime.protocol import (
    LINEAGE_BYTES,
    OUTPUT_FOLDER,
    PLOT_BYTES,
    PLOTS_PER_JOB,
    PREVIEW_BYTES,
    RAW_FILES,
    TRANSLATION_BYTES,
    Failure,
    Outcome,
    Plan,
    Plot,
)

PLOT_FORMATS: dict[str, Literal["png", "svg", "plotly"]] = {"png": "png", "svg": "svg", "json": "plotly"}
PART = re.compile(r"part-[0-9]{5}\.parquet")
CHUNK_BYTES = 1 << 20
# These limits apply to what a node writes as raw files. Folders count as entries.
RAW_ENTRIES = 10_000
RAW_BYTES = 50_000_000_000
RAW_DEPTH = 20
RAW_PATH_BYTES = 1_000
OUTCOME = TypeAdapter(Outcome)


class Refused(Exception):
    pass


def failed(message: str) -> Outcome:
    return Outcome(failure=Failure(message))


def read_outcome(reply: Any) -> Outcome:
    try:
        outcome = OUTCOME.validate_python(reply)
    except ValidationError:
        return failed("The job ended without a readable result.")
    if not _can_be_stored(outcome.translation or ""):
        outcome = replace(outcome, translation=None)
    if not re.fullmatch("[0-9a-f]{0,64}", outcome.query_digest):
        outcome = replace(outcome, query_digest="")
    fits = len(json.dumps([vars(origin) for origin in outcome.origins or ()])) <= LINEAGE_BYTES
    return outcome if fits else replace(outcome, origins=None)


def _can_be_stored(text: str) -> bool:
    """A database's text holds neither a null character nor half of a surrogate pair."""
    return not re.search("[\0\ud800-\udfff]", text) and len(text.encode()) <= TRANSLATION_BYTES


def collect(staging: Path, results: Path, outcome: Outcome, plan: Plan) -> Outcome:
    """Copies what the outcome calls for. A failed job leaves only plots."""
    plots: list[Plot] = []
    try:
        # Every name is opened relative to this descriptor, so moving folders about changes nothing.
        with _opened(staging) as folder:
            names = set(os.listdir(folder))  # noqa: PTH208
            for number in range(1, PLOTS_PER_JOB + 1):
                if suffix := next((each for each in PLOT_FORMATS if f"plot-{number}.{each}" in names), None):
                    plot = Plot(f"plot-{number}.{suffix}", PLOT_FORMATS[suffix])
                    _copy(folder, results / plot.file, PLOT_BYTES)
                    plots.append(plot)
            if outcome.failure is None:
                _copy_result(folder, results, outcome, plan)
    except (OSError, Refused) as error:
        remove(results / "output")
        (results / "preview.arrow").unlink(missing_ok=True)
        reason = error.strerror if isinstance(error, OSError) else error
        outcome = Outcome(failure=outcome.failure or Failure(f"The job's results could not be stored: {reason}."))
    return replace(outcome, plots=tuple(plots))


def _copy_result(folder: int, results: Path, outcome: Outcome, plan: Plan) -> None:
    if plan.outputs:
        for name in map(OUTPUT_FOLDER.format, range(len(plan.outputs))):
            with _opened(name, folder) as own:
                _copy_parts(own, results / "output" / name)
    elif outcome.returned == "table" and plan.save:
        _copy_parts(folder, results / "output")
    elif outcome.returned == "table":
        _copy(folder, results / "preview.arrow", PREVIEW_BYTES)
    elif outcome.returned == "files" and plan.save:
        _RawFiles(results / "output").copy(folder, RAW_FILES, PurePosixPath())


@contextmanager
def _opened(name: str | Path, parent: int | None = None) -> Iterator[int]:
    folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        yield folder
    finally:
        os.close(folder)


def _copy_parts(folder: int, output: Path) -> None:
    output.mkdir(parents=True)
    count = sum(1 for name in os.listdir(folder) if PART.fullmatch(name))
    for number in range(max(count, 1)):
        _copy(folder, output / f"part-{number:05}.parquet", None)


class _RawFiles:
    def __init__(self, output: Path) -> None:
        self._output = output
        self._entries = self._bytes = 0

    def copy(self, parent: int, name: str, place: PurePosixPath) -> None:
        """Copies the folder `name` to `place` in the output."""
        (self._output / place).mkdir()
        with _opened(name, parent) as folder, os.scandir(folder) as entries:
            for entry in entries:
                self._admit(path := place / entry.name)
                if entry.is_dir(follow_symlinks=False):
                    self.copy(folder, entry.name, path)
                    continue
                size = entry.stat(follow_symlinks=False).st_size
                self._bytes += size
                if self._bytes > RAW_BYTES:
                    raise Refused(f"its files are larger than {RAW_BYTES // 10**9} GB in all")
                _copy(folder, self._output / path, size)

    def _admit(self, path: PurePosixPath) -> None:
        self._entries += 1
        if self._entries > RAW_ENTRIES:
            raise Refused(f"it wrote more than {RAW_ENTRIES:,} files and folders")
        if not path.name.isprintable() or "\\" in path.name:
            raise Refused(f"the name {path.name!a} has a backslash or a character that can't be printed")
        if len(path.parts) > RAW_DEPTH or len(str(path).encode()) > RAW_PATH_BYTES:
            raise Refused(f"the path of {path.name} has more than {RAW_DEPTH} parts or {RAW_PATH_BYTES:,} bytes")


def _copy(folder: int, target: Path, limit: int | None) -> None:
    not_plain = Refused(f"{target.name} is not a plain file")
    try:
        # Without O_NONBLOCK, opening a FIFO would wait for ever.
        descriptor = os.open(target.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise not_plain from None
        raise
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1:
            raise not_plain
        if limit is not None and status.st_size > limit:
            raise Refused(f"{target.name} is larger than {limit // 1_000_000} MB")
        with target.open("xb") as copy:
            # The copy stops at the size that was checked, though the file may still be growing.
            remaining = status.st_size
            while remaining:
                if not (copied := _copy_some(descriptor, copy.fileno(), remaining)):
                    raise Refused(f"{target.name} changed while it was being copied")
                remaining -= copied
    finally:
        os.close(descriptor)


def _copy_some(source: int, target: int, most: int) -> int:
    # Only Linux sends to a file, which spares the bytes a trip through this process.
    if sys.platform == "linux":
        return os.sendfile(target, source, None, most)
    return os.write(target, os.read(source, min(most, CHUNK_BYTES)))
