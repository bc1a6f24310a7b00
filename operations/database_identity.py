"""A home's files and its database are one state. With another database, every file would look like garbage."""

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from common.errors import Refused

ID_FILE = "database-id"
RESTORING_FILE = "restore-unfinished"


def require_own_database() -> None:
    home = settings.HOME
    if (home / RESTORING_FILE).exists():
        raise Refused(f"A restore into {home} did not finish. Empty the home and its database, and restore again.")
    if not (home / ID_FILE).exists():
        if connection.vendor != "sqlite" and _names_files():
            raise Refused(f"The configured database is in use with another home folder than {home}.")
    elif (home / ID_FILE).read_text() != _database_id():
        raise Refused(
            f"The files in {home} belong to another database than the one that is configured. "
            "To move to a new database, make a backup with the old one and restore it into an empty home."
        )


def remember_database() -> None:
    if not (file := settings.HOME / ID_FILE).exists():
        draft = settings.HOME / "run" / ID_FILE
        draft.write_text(_database_id())
        draft.replace(file)


def _names_files() -> bool:
    # The database's tables may be those of an earlier version, which today's models can't read.
    if "catalog_transaction" not in connection.introspection.table_names():
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM catalog_transaction LIMIT 1")
        return cursor.fetchone() is not None


def _database_id() -> str:
    """Returns the time of the database's first migration, which stays the same if its own tools move it."""
    recorder = MigrationRecorder(connection)
    return recorder.migration_qs.earliest("applied").applied.isoformat() if recorder.has_table() else ""
