"""These functions link inputs into a module's folder, and clear the folder afterwards."""

import hashlib
import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runtime.protocol import DatasetView

INPUTS, SCRATCH, STAGING, ANCESTORS = "inputs", "scratch", "staging", "ancestors"
# These folders lie in an environment's folder of packages.
VENV, R_LIBRARY = "python", "r"
# Datasets never change. A link shares its mode with the dataset's own file, and the sandbox does not cover chmod.
INPUT_MODE = 0o444


@dataclass(frozen=True)
class Input:
    """An input is a dataset at the transaction `version`. It has no files if its saved node returned nothing."""

    key: str
    version: str
    files: tuple[Path, ...]
    # Raw files have their relative paths here, and a table has none.
    raw_names: tuple[str, ...] = ()
    dataset: str = ""
    branch: str = ""
    # There may be no new raw files, so having names does not tell.
    is_raw: bool = False


def link_inputs(inputs: Sequence[Input], folder: Path) -> tuple[dict[str, list[str]], dict[str, DatasetView]]:
    """Returns the links to Parquet files and the views, by input key. A console's folder may have them already."""
    tables, views = {}, {}
    for each in inputs:
        view = folder / hashlib.sha256(repr(each).encode()).hexdigest()[:16]
        view.mkdir(parents=True, exist_ok=True)
        names = each.raw_names or [f"part-{number:05}.parquet" for number in range(len(each.files))]
        paths = [view / name for name in names]
        for file, link in zip(each.files, paths, strict=True):
            if not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.hardlink_to(file)
        tables[each.key] = [] if each.is_raw else [str(path) for path in paths]
        views[each.key] = DatasetView(str(view), each.is_raw, each.dataset, each.branch)
    restore_modes(folder)
    return tables, views


def restore_modes(inputs: Path) -> None:
    _open_up(inputs)
    for link in inputs.rglob("*"):
        with suppress(FileNotFoundError):
            mode = link.lstat().st_mode
            if stat.S_ISREG(mode) and stat.S_IMODE(mode) != INPUT_MODE:
                link.chmod(INPUT_MODE)


def unlink_inputs(inputs: Path) -> None:
    restore_modes(inputs)
    remove(inputs)


def clear(folder: Path) -> None:
    _open_up(folder)
    unlink_inputs(folder / INPUTS)
    remove(folder / SCRATCH)
    remove(folder / STAGING)
    remove(folder / ANCESTORS)


def remove(folder: Path) -> None:
    _open_up(folder)
    shutil.rmtree(folder, ignore_errors=True)


def _open_up(folder: Path) -> None:
    """Gives the owner back the folders that a node may have closed."""
    pending = [folder]
    while pending:
        with suppress(OSError):
            mode = (current := pending.pop()).lstat().st_mode
            if stat.S_ISDIR(mode):
                if mode & stat.S_IRWXU != stat.S_IRWXU:
                    current.chmod(stat.S_IRWXU)
                with os.scandir(current) as entries:
                    pending.extend(Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False))
