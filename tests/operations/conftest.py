import itertools
import os
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from catalog import uploads


@pytest.fixture
def home(settings, tmp_path):
    """An empty folder for this process's files, so that they can be counted."""
    settings.HOME = tmp_path / "own-home"
    (settings.HOME / "run").mkdir(parents=True)
    return settings.HOME


@pytest.fixture
def admin(db, home):
    return User.objects.create_superuser("root")


@pytest.fixture
def wait(home, monkeypatch):
    """wait(days): lets time pass, for the clock and for every file."""
    real_now, passed = timezone.now, timedelta()
    monkeypatch.setattr(timezone, "now", lambda: real_now() + passed)

    def wait_(days):
        nonlocal passed
        passed += timedelta(days=days)
        for path in home.rglob("*"):
            then = path.stat().st_mtime - days * 86400
            os.utime(path, (then, then))

    return wait_


@pytest.fixture
def upload(admin, tmp_path):
    """upload(ids, path, append): a transaction whose files are like no other's."""
    numbers = itertools.count()

    def upload_(ids=(1, 2), path="/Project/source", append=False):
        number = next(numbers)
        (tmp_path / "rows.csv").write_text("id,upload\n" + "".join(f"{each},{number}\n" for each in ids))
        return uploads.upload_file(admin, tmp_path / "rows.csv", path, append=append)

    return upload_
