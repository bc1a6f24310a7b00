"""A collection lets old data expire, and removes the files that nothing names."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from filelock import BaseFileLock, FileLock, Timeout

from builds.models import UNFINISHED, Job
from builds.modules import folders
from catalog import data_folder
from common import storage
from common.errors import Conflict, Refused
from operations import retention, stored_files
from operations.access import require_admin

PERIOD_SECONDS = 60 * 60
RETRY_WHEN_BUSY_SECONDS = 60
FOR_EVER_DAYS = 1000 * 365


@dataclass(frozen=True)
class Collected:
    transactions: int
    jobs: int
    # These paths are in the home.
    removed: list[str]
    bytes: int


class Busy(Conflict):
    pass


def collect(
    user: User, *, older_than_days: int | None = None, uploads_older_than_days: int | None = None, dry_run: bool = False
) -> Collected:
    require_admin(user)
    if min(older_than_days or 0, uploads_older_than_days or 0) < 0:
        raise Refused("The number of days can't be negative.")
    with _one_at_a_time():
        return _collect(older_than_days, uploads_older_than_days, dry_run)


class Hourly:
    """This background task collects once an hour, however often it is woken."""

    def __init__(self) -> None:
        self._due = 0.0

    def __call__(self) -> datetime:
        if time.monotonic() >= self._due:
            # The task never waits, since the lock's holder may be a frozen engine that this one has replaced.
            with suppress(Busy, Timeout), _one_at_a_time().acquire(blocking=False):
                _collect(None, None, dry_run=False)
                self._due = time.monotonic() + PERIOD_SECONDS
        left = self._due - time.monotonic()
        return timezone.now() + timedelta(seconds=left if left > 0 else RETRY_WHEN_BUSY_SECONDS)


def _one_at_a_time() -> BaseFileLock:
    return FileLock(settings.HOME / "run" / "collect.lock")


def _cutoff(now: datetime, days_this_once: int | None, setting: int) -> datetime:
    days = (setting or FOR_EVER_DAYS) if days_this_once is None else days_this_once
    return now - timedelta(days=min(days, FOR_EVER_DAYS))


def _collect(days: int | None, upload_days: int | None, dry_run: bool) -> Collected:
    with storage.removing() as allowed:
        if not allowed:
            raise Busy("A backup or a verification is under way. Collect when it has ended.")
        now = timezone.now()
        cutoff = _cutoff(now, days, settings.RETENTION_DAYS)
        cutoffs = retention.Cutoffs(cutoff, _cutoff(now, upload_days, settings.UPLOAD_RETENTION_DAYS))
        if dry_run:
            transactions = retention.overdue_transactions(now, cutoffs)
            jobs = retention.overdue_jobs(cutoff, transactions)
            data = data_folder.garbage(retention.earliest_reader(now), transactions, dry_run=True)
            garbage = [*data, *_garbage(jobs), *_unused_environments(cutoff)]
            return Collected(len(transactions), len(jobs), _places(garbage), _size(garbage))
        retention.note_unused(now)
        transaction_count = retention.expire_transactions(retention.overdue_transactions(now, cutoffs), now, cutoffs)
        job_count = retention.expire_jobs(retention.overdue_jobs(cutoff, set()), now)
        data = data_folder.garbage(retention.earliest_reader(now), (), dry_run=False)
        garbage, environments = [*data, *_garbage(set())], _set_environments_aside(cutoff)
        doomed = [*garbage, *environments.values()]
        size = _size(doomed)
        for path in doomed:
            _remove(path)
        return Collected(transaction_count, job_count, _places([*garbage, *environments]), size)


def _garbage(expiring_jobs: set[UUID]) -> list[Path]:
    """Lists what to remove outside the data folder. A dry run passes in the jobs that it would have let expire.

    Folders are listed before the database is asked, so that a folder that is made meanwhile is never removed.
    """
    home = settings.HOME
    repositories, named = (
        _listing("repositories", storage.NAMED_BY_ID),
        {home / folder for folder in stored_files.repositories()},
    )
    unfinished = [*_listing("uploads"), *_listing("tmp"), *(path for path in repositories if path not in named)]
    # A download that has lasted for days still has its pin.
    pins = {str(pk) for pk in storage.pinned()}
    abandoned = [path for path in unfinished if storage.is_abandoned(path) and path.name.partition(".")[0] not in pins]
    return [*_unnamed_results(expiring_jobs), *abandoned]


def _unnamed_results(expiring: set[UUID]) -> list[Path]:
    present = _listing("jobs", storage.NAMED_BY_ID)
    rows = Job.objects.filter(expired_at=None).order_by().values_list("pk", "status").iterator()
    statuses = {str(pk): status for pk, status in rows if pk not in expiring}
    # A job that a crash ended leaves what it had not committed.
    ended = (folder for folder in present if statuses.get(folder.name) not in (None, *UNFINISHED))
    outputs = (output for folder in ended for name in Job.WORK_FOLDERS for output in folder.glob(f"*/{name}"))
    return [*(folder for folder in present if folder.name not in statuses), *outputs]


def _unused_environments(cutoff: datetime) -> list[Path]:
    present = _listing("environments")
    in_use = retention.environments_in_use(cutoff) if present else set()
    return [folder for folder in present if folder.name not in in_use]


def _set_environments_aside(cutoff: datetime) -> dict[Path, Path]:
    """Moves unused environments under the write lock, so that a job finds its own whole or installs it again."""
    if not _unused_environments(cutoff):
        return {}
    with transaction.atomic():
        unused = _unused_environments(cutoff)
        return {folder: folder.rename(folder.with_name(f"removed-{uuid4()}")) for folder in unused}


def _listing(name: str, pattern: str = "*") -> list[Path]:
    return sorted((settings.HOME / name).glob(pattern))


def _places(paths: Iterable[Path]) -> list[str]:
    return [path.relative_to(settings.HOME).as_posix() for path in paths]


def _size(paths: Iterable[Path]) -> int:
    total = 0
    for file in (each for path in paths for each in (path, *path.rglob("*"))):
        with suppress(OSError):
            total += file.lstat().st_size if file.is_file() else 0
    return total


def _remove(path: Path) -> None:
    if path.is_dir():
        folders.remove(path)
    else:
        path.unlink(missing_ok=True)
