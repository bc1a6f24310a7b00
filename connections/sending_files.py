"""An export writes its input as one Parquet or CSV file."""

from builds.jobs.executors import Work
from connections.models import Connection
from table_queries.source import ParquetSource


def send(work: Work, connection: Connection, table: ParquetSource, name: str) -> None:
    raise NotImplementedError
