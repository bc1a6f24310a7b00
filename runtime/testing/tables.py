"""A test's cells are read in the types of a real table here."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type
from pyspark.sql.types import DataType, StructType, VariantType, VariantVal, YearMonthIntervalType

from runtime.nodes.sources import NodeError
from runtime.protocol import SPARK_SCHEMA
from runtime.refusal import Refused
from runtime.tables.types import spark_equivalent
from runtime.tables.value import SparkTable, StoredTable, Table
from runtime.testing.cases import Cells, Columns
from runtime.values.rules import parse
from runtime.values.types import describe

COLUMNS_LISTED = 30


def schema_of(table: Table) -> StructType:
    """Only a table that is in memory already has rows that this touches."""
    if isinstance(table, StoredTable):
        return table.schema
    return table.frame.schema.toNullable() if isinstance(table, SparkTable) else from_arrow_schema(table.arrow.schema)


def columns_of(schema: StructType) -> Columns:
    """Names the types as a dataset of this schema would."""
    return tuple((column["name"], column["type"]) for column in describe(_as_stored(schema))[1])


def given(inputs: Mapping[str, Cells], alias: str) -> Cells:
    if alias not in inputs:
        raise NodeError(f"The test gives no rows for the input {alias}. Give it some, or an empty table.")
    return inputs[alias]


def write_input(cells: Cells, schema: StructType, alias: str, file: Path) -> None:
    """Writes the cells as a dataset of this schema holds them. A column that they leave out is null."""
    where, stored = f"the input {alias}", _as_stored(schema)
    if len({name.lower() for name in stored.names}) < len(stored.names):
        raise NodeError(f"Two columns of {where} have one name, so a test can't give rows for it.")
    require_known(cells, stored.names, where)
    arrays = [
        read_column(cells, field, where, is_variant=isinstance(own.dataType, VariantType))
        if field.name in cells.columns
        else pa.nulls(len(cells.rows), field.type)
        for field, own in zip(stored, schema, strict=True)
    ]
    pq.write_table(pa.Table.from_arrays(arrays, schema=stored), file)


def require_known(cells: Cells, names: Sequence[str], where: str) -> None:
    for name in cells.columns:
        if name not in names:
            listed = ", ".join(names[:COLUMNS_LISTED]) + ", …" * (len(names) > COLUMNS_LISTED)
            raise NodeError(f"The test names the column “{name}”, but {where} has only {listed or 'no columns'}.")
        if cells.columns.count(name) > 1:
            raise NodeError(f"The test names the column “{name}” of {where} twice.")
        if names.count(name) > 1:
            raise NodeError(f"The test names the column “{name}”, but {where} has two of that name.")


def read_column(cells: Cells, field: pa.Field, where: str, *, is_variant: bool = False) -> pa.Array:
    at, read = cells.columns.index(field.name), _variants if is_variant else parse
    texts = [row[at] for row in cells.rows]
    try:
        return read(texts, field)
    except Refused:
        for number, text in enumerate(texts, 1):
            try:
                read([text], field)
            except Refused as refusal:
                raise NodeError(f"Row {number} of the test does not fit {where}: {refusal}") from None
        raise


def _variants(texts: Sequence[str | None], field: pa.Field) -> pa.Array:
    try:
        return pa.array([None if text is None else vars(VariantVal.parseJson(text)) for text in texts], field.type)
    except ValueError:
        raise Refused(f"{field.name} is of type variant, which takes JSON.") from None


def _as_stored(schema: StructType) -> pa.Schema:
    return pa.schema([(field.name, _arrow_type(field.dataType)) for field in schema], {SPARK_SCHEMA: schema.json()})


def _arrow_type(kind: DataType) -> pa.DataType:
    if isinstance(kind, YearMonthIntervalType):
        return pa.int32()
    return spark_equivalent(to_arrow_type(kind, timezone="UTC"))
