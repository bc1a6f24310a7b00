"""Parquet from any writer, in the types that Spark reads."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from catalog.errors import Refused
from catalog.readers.cells import GROUP_BYTES, LINE, Cells, Column, write_groups
from catalog.readers.names import unique_names
from catalog.readers.numbers import MAX_PRECISION
from catalog.readers.options import MAX_NESTING, Question, ReadOptions, check_size, check_width, quoted
from catalog.tables.types import INSTANT

WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
}
KEPT = (types.is_signed_integer, types.is_floating, types.is_boolean, types.is_date32, types.is_binary)
NANOSECONDS = {"truncate": "Cut to microseconds", "text": "Keep every digit, as text"}


def read_parquet(file: Path, options: ReadOptions, scratch: Path, limit: int) -> Cells:
    try:
        with pq.ParquetFile(
            file, pre_buffer=False, buffer_size=2**16, coerce_int96_timestamp_unit="us", page_checksum_verification=True
        ) as source:
            return _read(source, options, scratch, limit)
    except (pa.ArrowException, OSError) as error:
        raise Refused(f"This is not a readable Parquet file: {error}") from None


def _read(source: pq.ParquetFile, options: ReadOptions, scratch: Path, limit: int) -> Cells:
    metadata, original = source.metadata, source.schema_arrow
    check_width(len(original))
    if not original.names:
        raise Refused("The file has no columns.")
    for field in filter(_is_period, original):
        raise Refused(f"Column {quoted(field.name)} holds pandas periods. Save it as text, or with to_timestamp().")
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    check_size(size, limit, "Unpacked, the file")
    names = unique_names("index" if name == "__index_level_0__" else name for name in original.names)
    counters = _named_ranges(original, metadata.num_rows)
    names = unique_names([*names, *counters])
    # Spark and Hive store instants as INT96, which has no place for a zone.
    is_utc = any(column.physical_type == "INT96" for column in source.schema)
    timestamps = partial(_timestamps, options=options, is_utc=is_utc)

    def convert(batch: pa.RecordBatch, start: int) -> pa.Table:
        end = start + len(batch)
        columns = [_for_spark(values, name, timestamps) for name, values in zip(names, batch.columns, strict=False)]
        columns += [pa.array(counter[start:end], pa.int64()) for counter in counters.values()]
        return pa.table([pa.arange(start + 1, end + 1), *columns], [LINE, *map(str, range(len(columns)))])

    def tables() -> Iterator[pa.Table]:
        rows = unpacked = 0
        # Dictionary encoding hides how large rows are, so the first few are read to find out.
        probes = [convert(batch, 0).nbytes // len(batch) for batch in islice(source.iter_batches(16), 1)]
        batch_rows = max(1, min(2**18, GROUP_BYTES // max(1, size // max(metadata.num_rows, 1), *probes)))
        for batch in source.iter_batches(batch_rows, use_threads=False):
            table = convert(batch, rows)
            rows, unpacked = rows + len(batch), unpacked + table.nbytes - table[LINE].nbytes
            check_size(unpacked, limit, "Unpacked, the file")
            yield table

    empty = pa.record_batch([pa.nulls(0, field.type) for field in original], names=original.names)
    write_groups(scratch, convert(empty, 0).schema, tables())
    columns = [Column(name, position, is_typed=True) for position, name in enumerate(names)]
    return Cells(scratch, columns, unit="row")


def _is_period(field: pa.Field) -> bool:
    """It is stored as a bare count of months or days. Arrow knows the type only once pandas has told it."""
    unknown = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return getattr(field.type, "extension_name", unknown) == "pandas.period"


def _named_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """pandas keeps an index of evenly spaced numbers in the metadata alone. With a name, it is data."""
    try:
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        named = [index for index in indexes if isinstance(index, dict) and index["name"] is not None]
        ranges = {str(index["name"]): range(index["start"], index["stop"], index["step"]) for index in named}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refused("The file's pandas metadata is damaged.") from None
    return {name: numbers for name, numbers in ranges.items() if len(numbers) == rows}


def _for_spark(
    values: pa.Array, name: str, timestamps: Callable[[pa.Array, str], pa.Array], depth: int = 0
) -> pa.Array:
    kind = values.type
    if depth > MAX_NESTING:
        raise Refused(f"Column {quoted(name)} nests more than {MAX_NESTING} deep.")

    def inner(child: pa.Array) -> pa.Array:
        return _for_spark(child, name, timestamps, depth + 1)

    if isinstance(kind, pa.UuidType):
        return pa.array([value and str(value) for value in values.to_pylist()], pa.string())
    if isinstance(kind, pa.BaseExtensionType):
        return inner(values.storage)
    if types.is_dictionary(kind):
        return inner(values.dictionary_decode())
    if types.is_struct(kind):
        children = [inner(child) for child in values.flatten()]
        return pa.StructArray.from_arrays(children, unique_names(kind.names), mask=values.is_null())
    if types.is_map(kind):
        return pa.MapArray.from_arrays(values.offsets, inner(values.keys), inner(values.items), mask=values.is_null())
    if types.is_nested(kind):
        lengths = values.value_lengths().fill_null(0).cast(pa.int32())
        offsets = pa.concat_arrays([pa.array([0], pa.int32()), pc.cumulative_sum(lengths)])
        return pa.ListArray.from_arrays(offsets, inner(values.flatten()), mask=values.is_null())
    if types.is_timestamp(kind):
        return timestamps(values, name)
    if types.is_duration(kind):
        return pc.binary_join_element_wise(values.cast(pa.int64()).cast(pa.string()), kind.unit, " ")
    if types.is_decimal(kind) and 0 <= kind.scale <= kind.precision <= MAX_PRECISION:
        return values.cast(pa.decimal128(kind.precision, kind.scale))
    if types.is_fixed_size_binary(kind):
        return values.cast(pa.binary())
    if kind in WIDER:
        return values.cast(WIDER[kind])
    return values if any(test(kind) for test in KEPT) else values.cast(pa.string())


def _timestamps(values: pa.Array, name: str, options: ReadOptions, is_utc: bool) -> pa.Array:
    target = INSTANT if values.type.tz or is_utc else pa.timestamp("us")
    if values.type.unit != "ns":
        return values.cast(target)
    if options.nanoseconds == "text":
        return values.cast(pa.string())
    values = values.cast(pa.timestamp("ns", target.tz))
    floored = pc.floor_temporal(values, unit="microsecond")
    finer = values.filter(pc.not_equal(values, floored))
    if len(finer) and options.nanoseconds is None:
        example = finer[:1].cast(pa.string())[0]
        raise Question(
            f"Column {quoted(name)} has {example}, and Spark keeps no nanoseconds.", "nanoseconds", NANOSECONDS
        )
    return floored.cast(target)
