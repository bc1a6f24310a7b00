"""A batch's keys are checked, and looked for among stored rows. They compare as Spark compares them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from common.errors import Refused
from runtime.values.text import to_text
from table_queries.query import MEMORY_MB, Connection, attach, feeding, rows_of
from table_queries.row_text import joined, shared_columns
from table_queries.source import Arrays, Source

ROWS_NAMED, COLUMNS_NAMED, CHARACTERS_NAMED = 5, 8, 40
_TEXTS = pa.schema([("text", pa.string())])


class RepeatedKey(Refused):
    pass


@dataclass(frozen=True)
class KeyedBatch:
    source: Source
    # These are the names of the key's columns, as the batch spells them.
    key: list[str]
    _connection: Connection

    def matches_in(self, stored: Source) -> np.ndarray:
        """Returns the numbers of the stored rows whose key is in the batch, in order."""
        columns = _key_columns(stored, self.key)
        attach(self._connection, "stored", *rows_of(stored, columns))
        found = f"SELECT place FROM stored SEMI JOIN batch USING ({', '.join(columns)})"
        return np.sort(self._connection.sql(found).fetchnumpy()["place"])

    def equals(self, stored: Source, rows: np.ndarray) -> bool:
        """Says whether these stored rows are the batch's rows to the last bit, in any order."""
        shared = shared_columns(stored, self.source)
        if len(rows) != self.source.row_count or len(shared) != len(self.source.columns):
            return False

        def texts(arrays: Arrays) -> pa.RecordBatch:
            cells = [column.texts(array) for column, array in zip(shared, arrays, strict=True)]
            return pa.record_batch([joined(cells, len(arrays[0]))], _TEXTS)

        earlier = stored.take(rows, [column.at[0] for column in shared])
        attach(self._connection, "earlier", _TEXTS, (texts(arrays) for _, arrays in earlier))
        attach(self._connection, "later", _TEXTS, map(texts, self.source.batches()))
        return not self._connection.sql("SELECT 1 FROM later ANTI JOIN earlier USING (text) LIMIT 1").fetchall()


def key_names(source: Source, key: Sequence[str]) -> list[str]:
    """Finds the key's columns as Spark does, which ignores case."""
    if not key:
        raise Refused("A merge needs a key of at least one column.")
    names = []
    for wanted in key:
        found = [name for name in source.schema.names if name.lower() == wanted.lower()]
        if not found:
            others = ", ".join(source.schema.names[:20]) + (", …" if len(source.columns) > 20 else "")
            raise Refused(f"The new rows have no key column {wanted}. Their columns are {others}.")
        if len(found) > 1:
            raise Refused(f"The key column {wanted} could be {' or '.join(found)}.")
        names += found
    return list(dict.fromkeys(names))


@contextmanager
def keyed(source: Source, key: list[str]) -> Iterator[KeyedBatch]:
    """Refuses a null or repeated key. The keys spill to disk, so a batch of any size takes the same memory."""
    columns = _key_columns(source, key)
    listed, named = ", ".join(columns), ", ".join(key)
    with feeding(*rows_of(source, columns), MEMORY_MB) as connection:
        connection.execute("CREATE TABLE batch AS FROM feed")

        def offenders(rows: str, order: str) -> tuple[int, str]:
            [(count,)] = connection.sql(f"SELECT count(*) FROM {rows}").fetchall()
            if not count:
                return 0, ""
            first = connection.sql(f"SELECT place FROM {rows} ORDER BY {order} LIMIT {ROWS_NAMED}").fetchnumpy()
            more = f"; and {count - ROWS_NAMED:,} more" if count > ROWS_NAMED else ""
            return count, "; ".join(_described(source, key, first["place"])) + more

        count, rows = offenders(f"batch WHERE {' OR '.join(f'{name} IS NULL' for name in columns)}", "place")
        if count:
            raise Refused(f"The key ({named}) is null in {count:,} of the new rows: {rows}.")
        repeats = f"SELECT {listed}, min(place) AS earliest FROM batch GROUP BY ALL HAVING count(*) > 1"
        count, rows = offenders(f"batch JOIN ({repeats}) USING ({listed})", "earliest, place")
        if count:
            raise RepeatedKey(f"The key ({named}) is repeated in {count:,} of the new rows: {rows}.")
        yield KeyedBatch(source, key, connection)


def _key_columns(source: Source, key: list[str]) -> dict[str, int]:
    return {f"k{at}": source.index_of(name) for at, name in enumerate(key)}


def _described(source: Source, key: list[str], rows: np.ndarray) -> list[str]:
    names = list(dict.fromkeys([*key, *source.schema.names]))[: max(len(key), COLUMNS_NAMED)]
    described = {}
    for places, arrays in source.take(rows, [source.index_of(name) for name in names]):
        for place, *texts in zip(places, *(to_text(array).to_pylist() for array in arrays), strict=True):
            described[place] = ", ".join(f"{name} = {_cut(text)}" for name, text in zip(names, texts, strict=True))
    return [f"({described[place]})" for place in sorted(described)]


def _cut(text: str | None) -> str:
    if text is None:
        return "null"
    return text if len(text) <= CHARACTERS_NAMED else f"{text[:CHARACTERS_NAMED]}…"
