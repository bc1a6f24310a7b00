"""A dump fits SQLite and PostgreSQL alike. Each table is a file that holds its column names and then its rows."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.apps.registry import Apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from common.errors import Refused

FOLDER = "database"
BATCH_ROWS = 200

MigrationKey = tuple[str, str]


def applied_migrations() -> list[MigrationKey]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def dump() -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yields each file's path, and its lines."""
    for model in _tables(apps):
        yield _path(model), (json.dumps(row, default=str).encode() + b"\n" for row in _rows(model))


def has_tables() -> bool:
    return bool(connection.introspection.table_names())


def require_migrated() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise Refused("An earlier version of Flintbook last used this home. Run `flintbook migrate` first.")


def require_known(migrations: Iterable[MigrationKey]) -> None:
    if unknown := set(migrations) - MigrationExecutor(connection).loader.graph.nodes.keys():
        raise Refused(
            f"A later version of Flintbook made this backup: it has the migration {'.'.join(min(unknown))}. "
            "Upgrade, and restore it then."
        )


def load(backup: Path, migrations: Iterable[MigrationKey]) -> None:
    """Makes the backup's tables in an empty database, fills them, and migrates them to the present version."""
    executor, recorded = MigrationExecutor(connection), set(migrations)
    everything: list[tuple[Migration, bool]] = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in everything if (step[0].app_label, step[0].name) in recorded]
    models = _tables(executor.migrate([], plan).apps)
    with transaction.atomic(), connection.cursor() as cursor:
        # Rows that a migration made are in the backup too.
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), [m._meta.db_table for m in models]))
        for model in models:
            _insert(model, backup / _path(model))
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    call_command("migrate", verbosity=0, skip_checks=True)


def drop_tables() -> None:
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def faults() -> list[str]:
    """Returns what SQLite finds wrong with its own file. A PostgreSQL server looks after its own files."""
    if connection.vendor != "sqlite":
        return []
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA integrity_check")
        return [fault for (fault,) in cursor.fetchall() if fault != "ok"]


def _tables(registry: Apps) -> list[type[Model]]:
    return [model for model in registry.get_models(include_auto_created=True) if not model._meta.proxy]


def _path(model: type[Model]) -> str:
    return f"{FOLDER}/{model._meta.db_table}.jsonl"


def _rows(model: type[Model]) -> Iterator[object]:
    names = [field.attname for field in model._meta.concrete_fields]
    yield names
    yield from model._base_manager.order_by("pk").values_list(*names).iterator(BATCH_ROWS)


def _insert(model: type[Model], path: Path) -> None:
    """Inserts the rows in SQL, because saving a model would stamp it with the present time."""
    by_name, quote = {field.attname: field for field in model._meta.concrete_fields}, connection.ops.quote_name
    with path.open() as file, connection.cursor() as cursor:
        rows = map(json.loads, file)
        fields = [by_name[name] for name in next(rows)]
        columns, marks = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
        values = (
            [field.get_db_prep_save(field.to_python(cell), connection) for field, cell in zip(fields, row, strict=True)]
            for row in rows
        )
        while batch := list(islice(values, BATCH_ROWS)):
            cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({marks})", batch)
