"""An export writes its input as one Parquet or CSV file."""

from contextlib import suppress
from pathlib import Path

from builds.jobs.executors import Canceled, Work
from common.errors import Refused
from connections.connector import connecting
from connections.definitions import ExportDefinition
from connections.models import Connection
from table_queries.csv import csv_chunks
from table_queries.rewriting import rewrite
from table_queries.source import ParquetSource


def send(work: Work, connection: Connection, table: ParquetSource, definition: ExportDefinition) -> None:
    file, place = work.folder / "sent", {"destination": definition.file, "writer": str(work.dataset)}
    _write(work, table, definition, file)
    has_begun = False
    try:
        with connecting(connection, work, read=[file], sends=True) as connector:
            # The server itself may have been killed during an earlier send.
            connector.run("sweep", **place)
            has_begun = True
            connector.run("replace", file=file, **place)
    except (Canceled, Refused):
        # A connector that was killed has left its draft.
        if has_begun:
            with suppress(Refused), connecting(connection, sends=True) as connector:
                connector.run("sweep", **place)
        raise


def _write(work: Work, table: ParquetSource, definition: ExportDefinition, file: Path) -> None:
    if definition.file.lower().endswith(".parquet"):
        rewrite(table.paths, table.paths[0], file)
        return
    with file.open("wb") as output:
        for chunk in csv_chunks(table, for_spreadsheets=definition.for_spreadsheets):
            work.stop_if_canceled()
            output.write(chunk)
