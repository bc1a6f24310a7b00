"""This function says whether two tables of one schema hold the same rows, in whatever order."""

import pyarrow as pa

from table_queries.matching import match_rows
from table_queries.query import MEMORY_MB, feeding
from table_queries.row_text import shared_columns
from table_queries.source import Source


def have_the_same_rows(before: Source, after: Source) -> bool:
    """Hashes soon tell most tables apart. Only the exact comparison can say that they are the same."""
    columns = shared_columns(before, after)
    for at, kind in enumerate(before.schema.types):
        if not pa.types.is_nested(kind) and _hash_sum(before, at) != _hash_sum(after, at):
            return False
    found = match_rows((before, after), [], columns)
    return not (found.added.count or found.removed.count)


def _hash_sum(source: Source, column: int) -> int:
    schema = pa.schema({"value": source.type_of(column)})
    batches = (pa.record_batch(arrays, schema) for _, arrays in source.scan([column]))
    with feeding(schema, batches, MEMORY_MB) as connection:
        return connection.sql("SELECT sum(hash(value)) FROM feed").fetchall()[0][0]
