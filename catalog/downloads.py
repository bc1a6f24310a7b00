"""A download sends a transaction as one file, in chunks, so that its size costs no memory."""

import io
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
from django.contrib.auth.models import User

from catalog.data_folder import named_files
from catalog.datasets import open_transaction
from common import storage
from common.errors import NotFound, Refused
from database.snapshot import release_snapshot
from runtime.values.types import SPARK_SCHEMA_KEY
from table_queries import Source, TableView, as_source
from table_queries.csv import csv_chunks
from table_queries.excel import write_excel
from table_queries.query import scratch
from table_queries.view import viewed

Format = Literal["csv", "spreadsheet_csv", "parquet", "xlsx"]
Chunks = Generator[bytes, None, None]


@dataclass(frozen=True)
class Download:
    name: str
    chunks: Chunks


def download_table(user: User, transaction_id: UUID, file_format: Format, view: TableView | None = None) -> Download:
    """Downloads all rows, or those of the view. Any refusal comes now, before the first chunk."""
    # The pin comes before the snapshot, so either the collector sees it or this sees that the data has expired.
    pin = storage.pin(transaction_id)
    release_snapshot()
    transaction = open_transaction(user, transaction_id)
    dataset, paths = transaction.dataset, transaction.paths()
    if not transaction.columns:
        raise Refused(f"{dataset} holds {'raw files' if paths else 'nothing'}, not a table.")
    release_snapshot()
    stored = as_source(paths)
    source = viewed(stored, view) if view else stored
    if file_format == "parquet":
        is_the_file = source is stored and len(paths) == 1
        chunks = storage.chunks_of(paths[0].open("rb")) if is_the_file else _parquet_chunks(source, paths[0])
    elif file_format == "xlsx":
        with scratch() as folder:
            path = Path(folder) / "table.xlsx"
            write_excel(source, path)
            chunks = storage.chunks_of(path.open("rb"))
    else:
        chunks = csv_chunks(source, for_spreadsheets=file_format == "spreadsheet_csv")
    name = f"{dataset} (filtered)" if view and view.filters else dataset
    return Download(f"{name}.{file_format.removeprefix('spreadsheet_')}", _holding(pin, chunks))


def download_file(user: User, transaction_id: UUID, index: int) -> Download:
    files = named_files(open_transaction(user, transaction_id))
    if not 0 <= index < len(files):
        raise NotFound("There is no such file in this transaction.")
    name, file = files[index]
    return Download(name.rpartition("/")[2], storage.chunks_of(file.location.open("rb")))


def _holding(pin: IO[bytes], chunks: Chunks) -> Chunks:
    with pin:
        yield from chunks


def _parquet_chunks(source: Source, first_file: Path) -> Chunks:
    notes = pq.read_metadata(first_file).metadata or {}
    schema = source.schema.with_metadata({key: note for key, note in notes.items() if key == SPARK_SCHEMA_KEY})
    written = io.BytesIO()
    # Arrow counts the bytes it has written itself, so the buffer can be emptied as it goes.
    with pq.ParquetWriter(written, schema) as writer:
        for arrays in source.batches():
            writer.write_batch(pa.record_batch(arrays, schema))
            yield written.getvalue()
            written.seek(0)
            written.truncate()
    yield written.getvalue()
