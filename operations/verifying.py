"""Verification checks the files of a home or of a backup against their hashes."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from dulwich.object_store import MissingObjectFinder
from dulwich.repo import Repo

from catalog import resources
from catalog.models import Resource
from common import storage
from operations import database, manifest, stored_files
from operations.access import require_admin

ALTERED = "does not match its hash"


@dataclass(frozen=True)
class Damage:
    file: str
    problem: str
    # The file belongs to this dataset or repository.
    resource: str | None = None

    def __str__(self) -> str:
        return f"{self.file}{f' (of {self.resource})' if self.resource else ''} {self.problem}"


@dataclass(frozen=True)
class Findings:
    files: int
    damage: list[Damage]


def verify_home(user: User) -> Findings:
    require_admin(user)
    if faults := database.faults():
        return Findings(0, [Damage("The database", f"is damaged: {fault}") for fault in faults])
    with storage.keeping_files():
        files = stored_files.data_files()
        repositories = stored_files.repositories()
        damage = in_files(settings.HOME, {path: sha256 for path, (sha256, _) in files.items()})
        damage += in_repositories(settings.HOME, repositories)
        return Findings(len(files), named(damage, {path: owner for path, (_, owner) in files.items()} | repositories))


def verify_backup(backup: Path) -> Findings:
    """Whoever can read a backup has all that is in it, so there is no right to check."""
    try:
        listed = manifest.read(backup)
    except ValueError as error:
        return Findings(0, [Damage(manifest.NAME, str(error))])
    repositories = [folder for folder in listed.folders if Path(folder).parent == Path("repositories")]
    return Findings(len(listed.files), in_files(backup, listed.files) + in_repositories(backup, repositories))


def in_files(root: Path, hashes: Mapping[str, str]) -> list[Damage]:
    return [Damage(path, problem) for path, sha256 in hashes.items() if (problem := _in_file(root / path, sha256))]


def in_repositories(root: Path, folders: Iterable[str]) -> list[Damage]:
    return [Damage(folder, problem) for folder in folders if (problem := _in_repository(root / folder))]


def named(damage: list[Damage], owners: Mapping[str, UUID]) -> list[Damage]:
    found = Resource.objects.in_bulk({owners[each.file] for each in damage if each.file in owners})
    paths = {file: resources.path_of(found[owner]) for file, owner in owners.items() if owner in found}
    return [replace(each, resource=paths.get(each.file)) for each in damage]


def _in_file(path: Path, sha256: str) -> str | None:
    try:
        with path.open("rb") as file:
            return None if hashlib.file_digest(file, "sha256").hexdigest() == sha256 else ALTERED
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"can't be read: {error.strerror}"


def _in_repository(folder: Path) -> str | None:
    """Git names an object by its hash. Every object that a branch or a tag reaches is read."""
    try:
        with Repo(str(folder)) as repository:
            store = repository.object_store
            for name, _ in MissingObjectFinder(store, haves=[], wants=set(repository.get_refs().values())):
                found = store[name]
                content = found.as_raw_string()
                if hashlib.sha1(b"%s %d\0%s" % (found.type_name, len(content), content)).hexdigest() != name.decode():
                    return f"has the object {name.decode()}, which {ALTERED}"
    # Dulwich has an error of its own for each way in which a file can be broken.
    except Exception as error:
        return f"is damaged or lacks an object ({type(error).__name__}: {error})"
    return None
