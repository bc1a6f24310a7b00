"""A backup copies one state of a home while its server keeps running."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from builds.models import UNFINISHED, Job
from common import storage
from common.errors import Refused
from connections.sealing import KEY_FILE
from database.snapshot import snapshot
from operations import database, manifest, stored_files, verifying
from operations.access import require_admin
from operations.verifying import Findings

SINGLE_FILES = ("secret-key", "example-offered")


def back_up(user: User, target: Path, *, with_connections_key: bool = False) -> Findings:
    """Backs up the home, even if a file in it is damaged. The backup then fails verification, as the home does."""
    require_admin(user)
    target = target.resolve()
    if target.is_relative_to(settings.HOME):
        raise Refused("A backup can't be inside the home folder.")
    if target.is_mount() or (target.exists() and (target.is_file() or any(target.iterdir()))):
        raise Refused(f"{target} exists already. Name a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f"{target.name}.unfinished-", dir=target.parent))
    try:
        with storage.keeping_files():
            findings = _fill(_Copy(draft), [*SINGLE_FILES, *[KEY_FILE] * with_connections_key])
        draft.replace(target)
        storage.sync(target.parent)
    except OSError as error:
        raise Refused(f"No backup was made: {error}.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return findings


class _Copy:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.hashes: dict[str, str] = {}
        self.folders: set[Path] = set()

    def folder(self, place: Path) -> None:
        for each in (*reversed(place.parents), place):
            if each not in self.folders:
                (self.root / each).mkdir(mode=0o700, exist_ok=True)
                self.folders.add(each)

    def write(self, place: Path, chunks: Iterable[bytes]) -> None:
        self.folder(place.parent)
        self.hashes[place.as_posix()] = manifest.write(self.root / place, chunks)

    def take(self, paths: Iterable[Path]) -> None:
        """Copies files and folders of the home, without what is in the folders."""
        for path in paths:
            place = path.relative_to(settings.HOME)
            if path.is_dir():
                self.folder(place)
                continue
            try:
                file = path.open("rb")
            except FileNotFoundError:
                # The file is a branch that was deleted just now, or it is damage, which is looked for afterwards.
                continue
            self.write(place, storage.chunks_of(file))


def _fill(copy: _Copy, single_files: list[str]) -> Findings:
    home = settings.HOME
    with snapshot():
        migrations = database.applied_migrations()
        created_at, repositories = timezone.now(), stored_files.repositories()
        # Branches are read with the database. Their objects are only ever added to, so those can wait.
        for repository in (home / folder for folder in repositories):
            copy.take([repository, *_settled(repository.glob("*")), *_settled(repository.glob("refs/**/*"))])
        for path, lines in database.dump():
            copy.write(Path(path), lines)
        data = stored_files.data_files()
        jobs = list(Job.objects.filter(expired_at=None).exclude(status__in=UNFINISHED).values_list("pk", flat=True))
    expected = {path: sha256 for path, (sha256, _) in data.items()}
    copy.take(home / path for path in (*single_files, *expected))
    for job in jobs:
        copy.take(_results_in(home / "jobs" / str(job)))
    for folder in repositories:
        copy.take(path for path in _settled((home / folder).glob("objects/**/*")) if not path.name.startswith("tmp"))
        copy.folder(Path(folder))

    unlike = {path: sha256 for path, sha256 in expected.items() if copy.hashes.get(path) != sha256}
    damage = verifying.in_files(copy.root, unlike) + verifying.in_repositories(copy.root, repositories)
    listed = manifest.Manifest(
        created_at=created_at,
        migrations=migrations,
        folders=sorted(folder.as_posix() for folder in copy.folders),
        files=copy.hashes | expected,
    )
    for place in copy.folders:
        storage.sync(copy.root / place)
    manifest.write(copy.root / manifest.NAME, [listed.model_dump_json(indent=1).encode()])
    storage.sync(copy.root)
    owners = {path: dataset for path, (_, dataset) in data.items()} | repositories
    return Findings(len(listed.files), verifying.named(damage, owners))


def _results_in(folder: Path) -> Iterator[Path]:
    for path in folder.glob("*"):
        # The output folder holds what the job had yet to commit, and may be in the middle of being removed.
        if path.name not in Job.WORK_FOLDERS:
            yield from _results_in(path) if path.is_dir() else [path]


def _settled(paths: Iterable[Path]) -> list[Path]:
    """Leaves out the .lock files, which git writes first and then renames."""
    return [path for path in paths if path.suffix != ".lock"]
