"""The example makes some of its datasets from the flights."""

from pathlib import Path
from uuid import UUID

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from django.contrib.auth.models import User

from catalog import datasets
from catalog.models import MASTER
from table_queries.query import scratch


def select(query: str, dataset: UUID) -> pa.Table:
    """Runs a query whose one parameter is the dataset's files."""
    paths = [str(path) for path in datasets.heads([dataset], [MASTER])[dataset].paths()]
    with duckdb.connect() as connection:
        return connection.sql(query, params=[paths]).to_arrow_table()


def store(admin: User, name: str, folder: UUID, table: pa.Table, note: str) -> UUID:
    dataset = datasets.create_dataset(admin, name, folder)
    with scratch() as temporary:
        pq.write_table(table, file := Path(temporary) / "table.parquet")
        datasets.commit(admin, dataset, MASTER, datasets.stage([file]), note=note)
    return dataset.pk
