"""A table or a query of PostgreSQL is read and tallied here."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pyarrow as pa

from runtime.connectors.postgres.column_types import Reading
from runtime.connectors.postgres.snapshot import Snapshot
from runtime.connectors.relations import SHOWN_LETTERS, Bound, Relation, no_place, shown
from runtime.refusal import Refused
from runtime.values.types import spark_name


@dataclass(frozen=True)
class Column:
    name: str
    source_type: str
    reading: Reading

    def no_place(self, value: str) -> Refused:
        return no_place(self.name, shown(value), spark_name(self.reading.kind))


@dataclass(frozen=True)
class Source:
    """A source is what a selection leads to."""

    # The query stands in brackets.
    query: str
    columns: list[Column]
    primary_key: list[str]
    estimated_rows: int | None


class PostgresRelation(Relation):
    def __init__(self, snapshot: Snapshot, source: Source, encoding: str) -> None:
        self._snapshot, self._is_utf8 = snapshot, encoding == "UTF8"
        # Our SQL names the columns by their places, since their own names may repeat.
        self._columns = {f"c{at}": column for at, column in enumerate(source.columns)}
        self.from_clause = f"{source.query} AS source" + f"({', '.join(self._columns)})" * bool(self._columns)
        self.schema = pa.schema([(column.name, column.reading.kind) for column in source.columns])
        self.source_types = [column.source_type for column in source.columns]
        self.primary_key, self.estimated_rows = source.primary_key, source.estimated_rows

    def batches(self, condition: str = "", limit: int | None = None) -> Iterator[pa.RecordBatch]:
        sent = [column.reading.sent.format(alias) for alias, column in self._columns.items()]
        query = f"SELECT {', '.join([*sent, *self._first_misfit()])} FROM {self.from_clause}"
        query += f" WHERE {condition}" * bool(condition) + f" LIMIT {limit}" * (limit is not None)
        with closing(self._snapshot.stream(query)) as stream:
            for batch in stream:
                arrays = batch.columns
                if len(arrays) > len(sent) and (misfits := arrays.pop()).null_count < len(batch):
                    alias, _, value = misfits.drop_null()[0].as_py().partition(" ")
                    raise self._columns[alias].no_place(value)
                for column, array in zip(self._columns.values(), arrays, strict=True):
                    if column.reading.spot and (value := column.reading.spot(array)):
                        raise column.no_place(value)
                # The schema casts each array to its type.
                yield pa.RecordBatch.from_arrays(arrays, schema=self.schema)

    def numbers(self, sql: str) -> list[tuple[int, ...]]:
        batches = ([array.to_pylist() for array in batch.columns] for batch in self._snapshot.stream(sql))
        return [tuple(map(int, row)) for columns in batches for row in zip(*columns, strict=True)]

    def ordered(self, column: str) -> str:
        alias, reading = self._find(column)
        value = (reading.ordered or reading.sent).format(alias)
        if reading.kind != pa.string():
            return value
        return f'({value} COLLATE "C")' if self._is_utf8 else f"convert_to({value}, 'UTF8')"

    def literal(self, column: str, value: Bound) -> str:
        """A text in quotes takes the type of what it is compared with, which keeps an index usable."""
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, date):
            return f"'{value.isoformat()}'"
        return f"'{value:f}'" if isinstance(value, Decimal) else f"'{value}'"

    def whole(self, column: str) -> str:
        alias, reading = self._find(column)
        if reading.kind == pa.string():
            return f"('x' || left(md5({self.ordered(column)}), 8))::bit(32)::int8"
        # A value that has no place must not fail the tally, so that the read which follows can name it.
        guarded = f"CASE WHEN NOT ({reading.misfit}) THEN {reading.whole} END"
        return (guarded if reading.misfit else reading.whole).format(alias)

    def _find(self, name: str) -> tuple[str, Reading]:
        alias = f"c{self.schema.names.index(name)}"
        return alias, self._columns[alias].reading

    def _text(self, value: str) -> str:
        if not self._is_utf8:
            return f"decode('{value.encode().hex()}', 'hex')"
        return "E'" + value.replace("\\", "\\\\").replace("'", "''") + "'"

    def _first_misfit(self) -> list[str]:
        """Returns SQL for one more column, if the server must look for misfits. It holds one, after its alias."""
        cases = [
            f"WHEN {column.reading.misfit.format(alias)} THEN '{alias} ' || left({alias}::text, {SHOWN_LETTERS + 1})"
            for alias, column in self._columns.items()
            if column.reading.misfit and not column.reading.spot
        ]
        return [f"CASE {' '.join(cases)} END"] if cases else []
