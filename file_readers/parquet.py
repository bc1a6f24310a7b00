"""Parquet from any writer is converted to the types that Spark reads."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from common.errors import Refused
from file_readers.calendars import rebased
from file_readers.cells import GROUP_BYTES, LINE, Cells, Column, write_groups
from file_readers.names import unique_names
from file_readers.numbers import MAX_PRECISION
from file_readers.options import MAX_NESTING, Question, ReadOptions, check_size, check_width, quoted
from runtime.values.types import INSTANT, canonical, noted_fields

OPEN = partial(pq.ParquetFile, pre_buffer=False, buffer_size=2**16, page_checksum_verification=True)
NANOSECONDS = {"truncate": "Cut to microseconds", "text": "Keep every digit, as text"}


def read_parquet(file: Path, options: ReadOptions, scratch: Path, limit: int) -> Cells:
    try:
        with OPEN(file, coerce_int96_timestamp_unit="ns" if _has_int96_nanoseconds(file, options) else "us") as source:
            return _read(source, options, scratch, limit)
    except (pa.ArrowException, OSError) as error:
        raise Refused(f"This is not a readable Parquet file: {error}") from None


def _has_int96_nanoseconds(file: Path, options: ReadOptions) -> bool:
    """Counted in nanoseconds, years outside 1677 to 2262 wrap around, as they do in an unsafe cast."""
    with OPEN(file, coerce_int96_timestamp_unit="us") as coarse, OPEN(file) as fine:
        leaves = [at for at, leaf in enumerate(coarse.schema) if leaf.physical_type == "INT96"]
        both = (each.reader.iter_batches(2**14, range(each.num_row_groups), leaves) for each in (coarse, fine))
        is_finer = is_far = False
        for cut, whole in zip(*both, strict=True) if leaves and options.nanoseconds != "truncate" else ():
            wrapped = cut.cast(whole.schema, safe=False)
            is_finer |= not wrapped.equals(whole)
            is_far |= not wrapped.cast(cut.schema, safe=False).equals(cut)
    if is_finer and is_far:
        raise Question("Spark keeps no nanoseconds.", "nanoseconds", {"truncate": NANOSECONDS["truncate"]})
    return is_finer


def _read(source: pq.ParquetFile, options: ReadOptions, scratch: Path, limit: int) -> Cells:
    metadata, original = source.metadata, source.schema_arrow
    check_width(len(original))
    if not original.names:
        raise Refused("The file has no columns.")
    for field in original:
        # A period is stored as a bare count of months or days. Arrow knows the type only once pandas has told it.
        unknown = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
        if getattr(field.type, "extension_name", unknown) == "pandas.period":
            raise Refused(f"Column {quoted(field.name)} holds pandas periods. Save it as text, or with to_timestamp().")
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    check_size(size, limit, "Unpacked, the file")
    counters = _named_ranges(original, metadata.num_rows)
    names = unique_names("index" if name == "__index_level_0__" else name for name in [*original.names, *counters])
    footer = metadata.metadata or {}

    def convert(batch: pa.RecordBatch, start: int) -> pa.Table:
        end = start + len(batch)
        leaf = partial(_leaf, iter(source.schema), footer, options)
        columns = [_for_spark(values, name, leaf) for name, values in zip(names, batch.columns, strict=False)]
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
    noted = noted_fields(original.with_metadata(footer))
    columns = [Column(name, at, is_typed=True, spark_field=noted.get(name)) for at, name in enumerate(names)]
    return Cells(scratch, columns, unit="row")


def _named_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """pandas keeps an index of evenly spaced numbers in the metadata alone. A named index is data."""
    try:
        indexes = (schema.pandas_metadata or {}).get("index_columns", [])
        named = [index for index in indexes if isinstance(index, dict) and index["name"] is not None]
        ranges = {str(index["name"]): range(index["start"], index["stop"], index["step"]) for index in named}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refused("The file's pandas metadata is damaged.") from None
    return {name: numbers for name, numbers in ranges.items() if len(numbers) == rows}


def _for_spark(values: pa.Array, name: str, leaf: Callable[[pa.Array, str], pa.Array], depth: int = 0) -> pa.Array:
    kind = values.type
    if depth > MAX_NESTING:
        raise Refused(f"Column {quoted(name)} nests more than {MAX_NESTING} deep.")
    inner = partial(_for_spark, name=name, leaf=leaf, depth=depth + 1)
    if isinstance(kind, pa.BaseExtensionType) and not isinstance(kind, pa.UuidType):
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
    return leaf(values, name)


def _leaf(stored: Iterator, footer: dict[bytes, bytes], options: ReadOptions, values: pa.Array, name: str) -> pa.Array:
    """`stored` goes through the file's leaves, which come in the same order as these calls."""
    kind, leaf = values.type, next(stored)
    # Spark and Hive store instants as INT96, which has no place for a zone.
    is_int96 = leaf.physical_type == "INT96"
    if types.is_timestamp(kind):
        values = _timestamps(values, name, INSTANT if kind.tz or is_int96 else pa.timestamp("us"), options)
    if values.type in (INSTANT, pa.date32()):
        return rebased(values, footer, is_int96)
    if isinstance(kind, pa.UuidType):
        return pa.array([value and str(value) for value in values.to_pylist()], pa.string())
    if types.is_duration(kind):
        return pc.binary_join_element_wise(values.cast(pa.int64()).cast(pa.string()), kind.unit, " ")
    is_wide = types.is_decimal(kind) and not 0 <= kind.scale <= kind.precision <= MAX_PRECISION
    if is_wide or types.is_time(kind) or types.is_null(kind) or leaf.logical_type.type in ("ENUM", "JSON"):
        return values.cast(pa.string())
    return values.cast(pa.float32() if types.is_float16(kind) else canonical(values.type))


def _timestamps(values: pa.Array, name: str, target: pa.DataType, options: ReadOptions) -> pa.Array:
    if values.type.unit != "ns":
        return values.cast(target)
    if options.nanoseconds == "text":
        return values.cast(pa.string())
    values = values.cast(pa.timestamp("ns", target.tz))
    floored = pc.floor_temporal(values, unit="microsecond")
    finer = values.filter(pc.not_equal(values, floored))
    if len(finer) and options.nanoseconds is None:
        message = f"Column {quoted(name)} has {finer[:1].cast(pa.string())[0]}, and Spark keeps no nanoseconds."
        raise Question(message, "nanoseconds", NANOSECONDS)
    return floored.cast(target)
