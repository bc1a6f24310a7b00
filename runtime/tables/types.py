"""Arrow's types are narrowed to those that Spark has."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from runtime.nodes.sources import NodeError

# Up to here, a double holds every integer.
EXACT = 2**53
CONVERSION_ERRORS = (pa.ArrowException, ValueError, TypeError, OverflowError)
TOO_FINE = "it has nanoseconds, and Spark keeps microseconds. Round it, for example with .dt.round('us')"
WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
    pa.date64(): pa.date32(),
}


def unusable_column(name: str, error: Exception) -> NodeError:
    reason = TOO_FINE if "would lose data" in str(error) else str(error).rstrip(".")
    return NodeError(f"Column “{name}” can't be part of a table: {reason}.")


def magnitude(numbers: pa.Array | pa.ChunkedArray) -> Any:
    """Returns the largest distance from zero, or 0 if there is no number."""
    ends = [end for end in pc.min_max(numbers).as_py().values() if end is not None and end == end]
    return max(map(abs, ends), default=0)


def for_spark(table: pa.Table) -> pa.Table:
    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            columns.append(column.cast(spark_equivalent(column.type)))
        except CONVERSION_ERRORS as error:
            raise unusable_column(name, error) from None
    return pa.table(columns, names=table.column_names)


def spark_equivalent(kind: pa.DataType) -> pa.DataType:
    types = pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return spark_equivalent(kind.storage_type)
    if types.is_dictionary(kind):
        return spark_equivalent(kind.value_type)
    if types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if types.is_duration(kind):
        return pa.duration("us")
    if types.is_time(kind):
        return pa.time64("us")
    if types.is_fixed_size_binary(kind):
        return pa.binary()
    if types.is_decimal(kind):
        scale = max(kind.scale, 0)
        precision = max(kind.precision + scale - kind.scale, scale)
        if precision > 38:
            raise ValueError("its numbers need more than the 38 digits that a decimal has")
        return pa.decimal128(precision, scale)
    if types.is_map(kind):
        return pa.map_(spark_equivalent(kind.key_type), spark_equivalent(kind.item_type))
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return pa.list_(spark_equivalent(kind.value_type))
    if types.is_struct(kind):
        return pa.struct([field.with_type(spark_equivalent(field.type)).with_nullable(True) for field in kind])
    return WIDER.get(kind, kind)
