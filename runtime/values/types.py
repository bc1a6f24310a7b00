"""Each Spark type has one Arrow type here, and goes by Spark's name for it."""

import json
from collections.abc import Iterator
from typing import Any, TypedDict

import pyarrow as pa
import pyarrow.parquet as pq

from runtime.protocol import SPARK_FIELD
from runtime.refusal import Refused
from runtime.values.collations import with_collations


class Column(TypedDict):
    name: str
    type: str


INSTANT = pa.timestamp("us", "UTC")
MAX_DECIMAL_DIGITS = 38
SPARK_SCHEMA_KEY = b"org.apache.spark.sql.parquet.row.metadata"

_NAMES = {
    pa.null(): "void",
    pa.bool_(): "boolean",
    pa.int8(): "tinyint",
    pa.int16(): "smallint",
    pa.int32(): "int",
    pa.int64(): "bigint",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.string(): "string",
    pa.binary(): "binary",
    pa.date32(): "date",
    INSTANT: "timestamp",
    pa.timestamp("us"): "timestamp_ntz",
    pa.time64("us"): "time(6)",
    pa.duration("us"): "interval day to second",
}
_STANDS_FOR = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
    pa.date64(): pa.date32(),
}
_JSON_NAMES = {"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint"}


def canonical(kind: pa.DataType, leaves: Iterator[pq.ColumnSchema] | None = None) -> pa.DataType:
    """Drops a type's encoding and nullability. For a type from Parquet, `leaves` are its stored columns, in order."""
    if isinstance(kind, pa.BaseExtensionType):
        return canonical(kind.storage_type, leaves)
    if pa.types.is_dictionary(kind):
        return canonical(kind.value_type, leaves)
    if pa.types.is_map(kind):
        return pa.map_(canonical(kind.key_type, leaves), canonical(kind.item_type, leaves))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, canonical(field.type, leaves)) for field in kind])
    if hasattr(kind, "value_type"):
        return pa.list_(canonical(kind.value_type, leaves))
    return _canonical_leaf(kind, next(leaves) if leaves else None)


def spark_name(kind: pa.DataType) -> str:
    """Returns Spark's simpleString of a canonical type."""
    if pa.types.is_map(kind):
        return f"map<{spark_name(kind.key_type)},{spark_name(kind.item_type)}>"
    if pa.types.is_list(kind):
        return f"array<{spark_name(kind.value_type)}>"
    if pa.types.is_struct(kind):
        return f"struct<{','.join(f'{field.name}:{spark_name(field.type)}' for field in kind)}>"
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return _NAMES[kind]


def is_exact(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def is_number(kind: pa.DataType) -> bool:
    return is_exact(kind) or pa.types.is_floating(kind)


def is_moment(kind: pa.DataType) -> bool:
    return pa.types.is_date(kind) or pa.types.is_timestamp(kind)


def describe(schema: pa.Schema, leaves: Iterator[pq.ColumnSchema] | None = None) -> tuple[pa.Schema, list[Column]]:
    """Returns the canonical schema, and the columns as Spark would report them."""
    noted = _noted_by_spark(schema)
    fields, columns = [], []
    for field in schema:
        try:
            kind = canonical(field.type, leaves)
        except Refused as cause:
            raise Refused(f"The column {field.name} holds {cause}, which Spark can't read.") from None
        name, own_note = noted.get(field.name) or (spark_name(kind), (field.metadata or {}).get(SPARK_FIELD, b""))
        if kind == pa.int64() and name.startswith("interval"):
            kind = pa.duration("us")
        fields.append(with_collations(pa.field(field.name, kind), own_note))
        columns.append(Column(name=field.name, type=name))
    return pa.schema(fields), columns


def noted_fields(schema: pa.Schema) -> dict[str, Any]:
    """Returns Spark's JSON for each column with an interval or a collation in it, which Parquet has no word for."""
    notes = _noted_by_spark(schema).items()
    return {name: json.loads(note) for name, (kind, note) in notes if "interval " in kind or b"__COLLATIONS" in note}


def with_spark_note(schema: pa.Schema, fields: dict[str, Any]) -> pa.Schema:
    """Adds the note that Spark leaves in a footer, if some columns have types that only Spark can name."""
    if not fields:
        return schema
    # PySpark is slow to load, and few tables need it.
    from pyspark.sql.pandas.types import from_arrow_schema

    note = from_arrow_schema(schema, prefer_timestamp_ntz=True).jsonValue()
    note["fields"] = [fields.get(field["name"], field) | {"name": field["name"]} for field in note["fields"]]
    return schema.with_metadata({SPARK_SCHEMA_KEY: json.dumps(note)})


def _canonical_leaf(kind: pa.DataType, stored: pq.ColumnSchema | None) -> pa.DataType:
    if stored and stored.logical_type.type == "UUID":
        raise Refused("values of Parquet's UUID type")
    if stored and pa.types.is_null(kind):
        # Spark goes by how the column is stored.
        return pa.int32()
    if pa.types.is_timestamp(kind):
        if stored and kind.unit == "ns":
            raise Refused("timestamps in nanoseconds")
        return INSTANT if kind.tz or (stored and stored.physical_type == "INT96") else pa.timestamp("us")
    if pa.types.is_duration(kind):
        # Parquet has no such type, so Spark sees the bare number.
        return pa.int64() if stored else pa.duration("us")
    if pa.types.is_decimal(kind) and kind.precision <= MAX_DECIMAL_DIGITS:
        return pa.decimal128(kind.precision, kind.scale)
    if pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    if kind not in _NAMES and kind not in _STANDS_FOR:
        raise Refused(f"values of type {kind}")
    return _STANDS_FOR.get(kind, kind)


def _noted_by_spark(schema: pa.Schema) -> dict[str, tuple[str, bytes]]:
    """Spark trusts the schema that it left in a file's footer, which also names what Parquet can't, such as vectors."""
    try:
        fields = json.loads((schema.metadata or {})[SPARK_SCHEMA_KEY])["fields"]
        return {field["name"]: (_name_from_json(field["type"]), json.dumps(field).encode()) for field in fields}
    except (KeyError, TypeError, ValueError, RecursionError):
        return {}


def _name_from_json(kind: Any) -> str:
    # PySpark's own parser would import whatever class the file names.
    match kind:
        case str():
            return _JSON_NAMES.get(kind, kind)
        case {"type": "array"}:
            return f"array<{_name_from_json(kind['elementType'])}>"
        case {"type": "map"}:
            return f"map<{_name_from_json(kind['keyType'])},{_name_from_json(kind['valueType'])}>"
        case {"type": "struct"}:
            return (
                f"struct<{','.join(field['name'] + ':' + _name_from_json(field['type']) for field in kind['fields'])}>"
            )
        case {"class": str(name)} if name.endswith((".VectorUDT", ".MatrixUDT")):
            return name.rpartition(".")[2].removesuffix("UDT").lower()
    return _name_from_json(kind["sqlType"])
