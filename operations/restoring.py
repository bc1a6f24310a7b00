"""A restore makes a home from a backup."""

import shutil
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import DatabaseError
from filelock import FileLock

from builds.engine import job_lifecycle
from builds.modules.folders import INPUT_MODE
from common import storage
from common.errors import Refused
from notifications import pause
from operations import database, database_identity, manifest, verifying
from operations.access import require_admin
from operations.manifest import Manifest
from operations.verifying import Findings

INTERRUPTED = "It was still under way when the backup was made."
SECRET_KEY = "secret-key"
# Any command makes the first three before it starts. A home on a disk of its own has lost+found.
IN_AN_EMPTY_HOME = ("run", SECRET_KEY, "flintbook.sqlite3*", "lost+found")
DAMAGE_SHOWN = 20


def restore(backup: Path, *, accept_damage: bool = False) -> Findings:
    """An empty home has no users, so anyone who can read the backup and write the home may restore."""
    # Other commands wait for this lock before they touch the database.
    with FileLock(settings.HOME / "run" / "migrate.lock"):
        if _contents() or database.has_tables():
            raise Refused(f"{settings.HOME} or its database is not empty. Set FLINTBOOK_HOME to a new folder.")
        findings = verifying.verify_backup(backup)
        _require_sound(findings, accept_damage)
        listed = manifest.read(backup)
        database.require_known(listed.migrations)
        marker = settings.HOME / database_identity.RESTORING_FILE
        try:
            marker.touch()
            storage.sync(settings.HOME)
            pause.begin()
            _copy_files(backup, listed, {damage.file for damage in findings.damage})
            database.load(backup, listed.migrations)
            job_lifecycle.recover(INTERRUPTED)
            database_identity.remember_database()
        except BaseException as error:
            _empty_again(marker)
            if isinstance(error, OSError | DatabaseError):
                raise Refused(f"Nothing was restored: {error}") from None
            raise
        marker.unlink()
    return findings


def resume(user: User) -> bool:
    """Ends the pause that a restore begins. Returns whether there was one."""
    require_admin(user)
    was_paused = pause.is_on()
    pause.end()
    return was_paused


def _contents() -> list[Path]:
    return [path for path in settings.HOME.iterdir() if not any(map(path.match, IN_AN_EMPTY_HOME))]


def _require_sound(findings: Findings, accept_damage: bool) -> None:
    vital = [each for each in findings.damage if Path(each.file).parts[0] in (manifest.NAME, database.FOLDER)]
    if vital or (findings.damage and not accept_damage):
        lines = [f"  {damage}" for damage in (vital or findings.damage)[:DAMAGE_SHOWN]]
        advice = [] if vital else ["With --accept-damage, all the rest is restored."]
        raise Refused("\n".join(["The backup is damaged, so nothing was restored:", *lines, *advice]))


def _copy_files(backup: Path, listed: Manifest, damaged: set[str]) -> None:
    home = settings.HOME
    folders = [home / folder for folder in listed.folders if folder != database.FOLDER]
    for folder in folders:
        folder.mkdir(mode=0o700, exist_ok=True)
    for path, sha256 in listed.files.items():
        top = Path(path).parts[0]
        # A file that is missing fails whoever reads it. One that is damaged might give wrong rows.
        if top == database.FOLDER or path in damaged:
            continue
        (home / path).unlink(missing_ok=True)
        mode = INPUT_MODE if top == "data" else 0o600
        if manifest.write(home / path, storage.chunks_of((backup / path).open("rb")), mode) != sha256:
            raise Refused(f"Nothing was restored: {path} changed after it was verified.")
    for folder in folders:
        storage.sync(folder)


def _empty_again(marker: Path) -> None:
    for path in set(_contents()) - {marker}:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    database.drop_tables()
    marker.unlink(missing_ok=True)
