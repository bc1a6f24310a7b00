"""A manifest lists what a backup holds. It is written last, so a folder without one is no backup."""

import hashlib
import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ValidationError

from common.errors import Refused

NAME = "manifest.json"


def _inside(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError("a path leads out of the backup")
    return path


Inside = Annotated[str, AfterValidator(_inside)]


class Manifest(BaseModel):
    format: Literal[1] = 1
    created_at: datetime
    migrations: list[tuple[str, str]]
    # Git needs some folders even when they are empty.
    folders: list[Inside]
    # This maps each file's path, which is the same in the backup and in a home, to its SHA-256.
    files: dict[Inside, str]


def read(backup: Path) -> Manifest:
    """Raises ValueError if the manifest is there and is damaged."""
    if not (backup / NAME).is_file():
        raise Refused(f"{backup} is not a backup, or one that was never finished: it has no {NAME}.")
    try:
        return Manifest.model_validate_json((backup / NAME).read_bytes())
    except ValidationError as error:
        raise ValueError(f"is damaged, or from a later version ({error.errors()[0]['msg']})") from None


def write(target: Path, chunks: Iterable[bytes], mode: int = 0o600) -> str:
    """Makes a new file and syncs it. Returns its SHA-256."""
    digest = hashlib.sha256()
    with open(target, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()
