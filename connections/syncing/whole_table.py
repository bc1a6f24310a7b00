"""A sync without a cursor reads the whole table or query, as it is at one moment."""

from builds.jobs.executors import Made, Work
from catalog import datasets, growth
from catalog.datasets import Staged
from catalog.models import Transaction
from connections.connector import connecting
from connections.definitions import SyncDefinition
from connections.models import Connection
from connections.syncing import wording
from runtime.connectors.protocol import Described
from runtime.protocol import Outcome
from table_queries.same_rows import have_the_same_rows
from table_queries.source import ParquetSource


def sync(work: Work, connection: Connection, definition: SyncDefinition) -> Made:
    head = work.head
    with connecting(connection, work, write=[work.folder]) as connector:
        described = connector.call("open", Described, selection=definition.selection)
        connector.run("read", folder=work.folder, expected_rows=described.estimated_rows or (head and head.row_count))
    staged = datasets.stage(sorted(work.folder.iterdir()))
    if head and _is_unchanged(staged, head):
        datasets.discard(staged)
        return Outcome(returned="table", summary=wording.UNCHANGED), datasets.again(head)
    summary = " ".join([f"It read {wording.rows(staged.row_count or 0)}.", *wording.of_columns(head, staged)])
    return Outcome(returned="table", summary=summary), growth.recognised(staged, head) if head else staged


def _is_unchanged(staged: Staged, head: Transaction) -> bool:
    """A database gives the same rows in another order after a vacuum, or an update that changed no value."""
    if staged.content_hash == head.content_hash:
        return True
    is_alike = (staged.columns, staged.row_count) == (head.columns, head.row_count)
    return is_alike and have_the_same_rows(ParquetSource(head.paths()), ParquetSource(staged.paths()))
