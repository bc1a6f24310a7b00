"""A comparison finds what differs between two transactions."""

from collections.abc import Sequence
from functools import lru_cache
from uuid import UUID

import pyarrow as pa
from django.contrib.auth.models import User

from catalog.data_folder import named_files
from catalog.datasets import open_transaction
from catalog.models import Transaction
from database.snapshot import release_snapshot
from table_queries import Source, as_source
from table_queries.diff import TableDiff, diff

_FILE_LIST = pa.schema([("file", pa.string()), ("size", pa.int64()), ("sha256", pa.string())])


def compare(user: User, before_id: UUID | None, after_id: UUID | None, key: Sequence[str] | None) -> TableDiff:
    """A missing side counts as a table with no columns. With a key of None, the suggested one is used."""
    before, after = (pk and open_transaction(user, pk) for pk in (before_id, after_id))
    release_snapshot()
    return _compared(before, after, None if key is None else tuple(key))


# Transactions never change, and everyone who reviews a merge asks for the same pairs.
@lru_cache(maxsize=16)
def _compared(before: Transaction | None, after: Transaction | None, key: tuple[str, ...] | None) -> TableDiff:
    raw = any(side and side.file_count and side.columns is None for side in (before, after))
    read = _file_list if raw else _table
    identical = bool(before and after and before.content_hash == after.content_hash)
    return diff(read(before), read(after), key, identical=identical).model_copy(update={"of_files": raw})


def _table(transaction: Transaction | None) -> Source:
    return as_source(transaction.paths() if transaction else [])


def _file_list(transaction: Transaction | None) -> Source:
    files = named_files(transaction) if transaction else []
    rows = [{"file": name, "size": file.size, "sha256": file.sha256} for name, file in files]
    return as_source(pa.Table.from_pylist(rows, _FILE_LIST))
