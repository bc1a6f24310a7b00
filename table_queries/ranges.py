"""A file's ranges bound the values of each column, so that a search for keys can skip the file without opening it."""

import math
from collections.abc import Sequence
from decimal import Context
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from runtime.values.collations import collations_of
from runtime.values.parquet import leaf_count, open_file

# Cutting texts short keeps their order.
TEXT_BYTES = 32
_EXACT = Context(prec=80)

# A range is [lowest, highest], or None if it is not known. Texts are in hex, and dates and decimals are whole numbers.
Range = list[Any] | None


def rows_and_ranges(path: Path) -> tuple[int, list[Range]]:
    """Reads only the footer. A range leaves out null and NaN."""
    with open_file(path) as file:
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
        ranges, leaf = [], 0
        for kind in file.schema_arrow.types:
            ranges.append(_range(kind, [group.column(leaf) for group in groups]) if _is_ranged(kind) else None)
            leaf += leaf_count(getattr(kind, "storage_type", kind))
        return file.metadata.num_rows, ranges


def may_hold(ranges: Sequence[Range], fields: Sequence[pa.Field], keys: Sequence[pa.Array]) -> bool:
    """Says whether any of these keys lies within the ranges, in each of its columns."""
    inside = None
    for bounds, field, array in zip(ranges, fields, keys, strict=True):
        if bounds and not collations_of(field):
            own = _within(array, *bounds)
            inside = own if inside is None else pc.and_(inside, own)
    return inside is None or bool(pc.any(inside).as_py())


def _is_ranged(kind: pa.DataType) -> bool:
    types = pa.types
    # Other units, and numbers without a sign, are stored otherwise than they are read.
    is_whole = types.is_signed_integer(kind) or types.is_date32(kind) or types.is_decimal(kind)
    return is_whole or _is_text(kind) or types.is_floating(kind) or (types.is_timestamp(kind) and kind.unit == "us")


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _range(kind: pa.DataType, chunks: list[pq.ColumnChunkMetaData]) -> Range:
    ends = []
    for chunk in chunks:
        known = chunk.statistics
        if known and known.has_min_max and known.physical_type != "INT96":
            ends += [known.min_raw, known.max_raw]
        elif not (known and known.has_null_count and known.null_count == chunk.num_values):
            return None
    if not ends or (pa.types.is_floating(kind) and not all(map(math.isfinite, ends))):
        return None
    if _is_text(kind):
        return [min(ends)[:TEXT_BYTES].hex(), max(ends)[:TEXT_BYTES].hex()]
    numbers = [int.from_bytes(end, "big", signed=True) if isinstance(end, bytes) else end for end in ends]
    return [min(numbers), max(numbers)]


def _within(array: pa.Array, lowest: Any, highest: Any) -> pa.Array:
    kind = array.type
    if _is_text(kind):
        array = pc.binary_slice(array.cast(pa.binary()), 0, TEXT_BYTES)
        lowest, highest = bytes.fromhex(lowest), bytes.fromhex(highest)
    elif pa.types.is_decimal(kind):
        lowest, highest = (_EXACT.create_decimal(end).scaleb(-kind.scale, _EXACT) for end in (lowest, highest))
    low, high = (pa.scalar(end, array.type) for end in (lowest, highest))
    inside = pc.and_(pc.greater_equal(array, low), pc.less_equal(array, high))
    return pc.or_(inside, pc.is_nan(array)) if pa.types.is_floating(kind) else inside
