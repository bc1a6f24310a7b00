"""An export sends its input, and then adds a row for that send to its own dataset."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq
from django.utils import timezone

from builds.jobs.executors import Made, Work
from builds.planning.pipeline import Pipeline
from builds.specs import digest
from catalog import datasets
from catalog.models import MASTER
from common.errors import Refused
from connections import sending_files
from connections.connector import connecting
from connections.models import Export, Sync
from connections.specs import SENT
from connections.syncing import wording
from database.filters import among
from runtime.connectors.stores.patterns import Pattern
from runtime.protocol import Outcome
from runtime.values.types import INSTANT
from table_queries.key_matching import key_names, keyed
from table_queries.source import ParquetSource

SENDS = pa.schema({"sent_at": INSTANT, "destination": pa.string(), "rows": pa.int64()})


def send(work: Work, export: Export) -> Made:
    definition, table = export.read_definition(), _table(work.inputs[SENT])
    if definition.file:
        _require_no_loop(export, definition.file)
        sending_files.send(work, export.connection, table, definition)
    else:
        _send_table(work, export, table)
    destination = definition.file or definition.table
    sent = {"sent_at": [timezone.now()], "destination": [destination], "rows": [table.row_count]}
    pq.write_table(pa.table(sent, SENDS), record := work.folder / "send.parquet")
    summary = f"It sent {wording.rows(table.row_count)} to {destination}."
    return Outcome(returned="table", summary=summary), datasets.stage([record], append_to=work.head)


def mark_of(export: Export) -> str:
    """A table that the export creates carries this mark, which so commits with the table."""
    return f"Written by the Flintbook export {export.pk}"


def destination_of(export: Export) -> str:
    """Whoever agreed to an upsert has not agreed to have the table's other rows replaced."""
    definition = export.read_definition()
    return digest(export.connection.address.place, definition.table, bool(definition.key))


def _require_no_loop(export: Export, file: str) -> None:
    """A sync above the export would load the file, and so take the same rows again in each build."""
    own, above = export.connection.address, Pipeline(MASTER, [], above=[export.sent]).parents
    written = PurePosixPath("/", own.path, file)
    for sync in Sync.objects.filter(among("pk", above)).select_related("connection"):
        pattern, address = sync.read_definition().files, sync.connection.address
        folder = PurePosixPath("/", address.path)
        is_within = pattern and replace(address, path=own.path).place == own.place and folder in written.parents
        if is_within and Pattern(pattern).matches(str(written.relative_to(folder))):
            raise Refused(
                f"A sync that this export's data comes from would read {file}, so nothing was sent. "
                "Choose a name that its pattern does not match."
            )


def _table(files: tuple[Path, ...]) -> ParquetSource:
    table = ParquetSource(files)
    if not table.columns:
        raise Refused("Its input is not a table, so nothing was sent.")
    return table


def _send_table(work: Work, export: Export, table: ParquetSource) -> None:
    definition = export.read_definition()
    key = key_names(table, definition.key) if definition.key else []
    if key:
        with keyed(table, key):
            work.stop_if_canceled()
    with connecting(export.connection, work, read=table.paths, sends=True) as connector:
        connector.run(
            "send",
            files=table.paths,
            table=definition.table,
            key=key,
            mark=mark_of(export),
            takes_over=export.taken_over == destination_of(export),
        )
