"""The home folder holds all of an installation's state, and these functions prepare it."""

import gc
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from common.errors import Refused
from flintbook import other_servers, team
from flintbook.refusing import refuse
from live import events
from operations import database_identity


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    with FileLock(home / "run" / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            # A folder made by hand is usually readable by everyone.
            home.chmod(0o700)
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text()


@contextmanager
def loading() -> Iterator[None]:
    """Pauses the garbage collector while code loads. Loading makes little garbage, so its objects are then frozen."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def prepare_home() -> None:
    """Migrates the database and makes the first admin, who has no password until they choose one."""
    with loading():
        django.setup()
    if settings.TEAM:
        team.check_postgres()
    else:
        other_servers.tell_from_now_on()
    with FileLock(settings.HOME / "run" / "migrate.lock"):
        database_identity.require_own_database()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        database_identity.remember_database()
        users = get_user_model().objects
        if not users.exists():
            users.create_superuser("admin")


def prepare_web_process() -> None:
    """Does for another ASGI server what `flintbook web` does before it serves."""
    try:
        prepare_home()
    except Refused as refusal:
        refuse(str(refusal))
    if settings.TEAM:
        team.check_redis()
    events.hear_the_team()
    connection.close()
