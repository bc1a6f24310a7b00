"""Rows that have been read are tallied here, as their source tallies them."""

from collections.abc import Sequence

import pyarrow as pa

from runtime.connectors.relations import Bound, Dialect
from runtime.connectors.tallies import Cursor, Tally
from table_queries import Source
from table_queries.query import MEMORY_MB, feeding


def tally(rows: Source, cursor: str, bounds: Sequence[str], summed: Sequence[str]) -> dict[int, Tally]:
    fields = [rows.schema.field(name) for name in dict.fromkeys([cursor, *summed])]
    dialect = _Fed(pa.schema(fields))
    schema = pa.schema((dialect.ordered(field.name), _fed_type(field.type)) for field in fields)
    batches = (
        pa.record_batch([array.view(kind) for array, kind in zip(arrays, schema.types, strict=True)], schema)
        for _, arrays in rows.scan([rows.index_of(field.name) for field in fields])
    )
    with feeding(schema, batches, MEMORY_MB) as connection:
        found = connection.sql(Cursor(dialect, fields[0]).tally("feed", bounds, summed)).fetchall()
    return {span: Tally(count, checksum) for span, count, checksum in found}


def _fed_type(kind: pa.DataType) -> pa.DataType:
    """Dates and timestamps go as the whole numbers that they are stored as."""
    return pa.int32() if pa.types.is_date(kind) else pa.int64() if pa.types.is_timestamp(kind) else kind


class _Fed(Dialect):
    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema

    def ordered(self, column: str) -> str:
        return f"c{self._schema.names.index(column)}"

    def literal(self, column: str, value: Bound) -> str:
        kind = self._schema.field(column).type
        if isinstance(value, str):
            return f"decode(unhex('{value.encode().hex()}'))"
        if pa.types.is_decimal(kind):
            return f"'{value:f}'::DECIMAL({kind.precision}, {kind.scale})"
        if isinstance(value, float):
            return f"'{value!r}'::DOUBLE"
        return f"'{pa.array([value], kind).view(_fed_type(kind))[0].as_py()}'::BIGINT"

    def whole(self, column: str) -> str:
        kind, name = self._schema.field(column).type, self.ordered(column)
        if kind == pa.string():
            return f"('0x' || md5({name})[:8])::BIGINT"
        if pa.types.is_decimal(kind):
            return f"replace({name}::VARCHAR, '.', '')::HUGEINT"
        if pa.types.is_floating(kind):
            return f"CASE WHEN abs(floor({name} * 1000)) < 1e18 THEN floor({name} * 1000)::BIGINT END"
        return f"{name}::BIGINT"
