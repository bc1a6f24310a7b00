"""Arrow tables are written as files for tables.R. Each column has its values, and a byte a row for what is missing."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.nodes.sources import NodeError
from runtime.processes.wire import Message
from runtime.tables.types import EXACT, magnitude

LARGEST = 2**63 - 1
DOUBLE_DIGITS = 15
MICROSECONDS = 1_000_000


def write_table(table: pa.Table, folder: Path) -> Message:
    columns = []
    for number, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        try:
            columns.append({"name": name} | _write(column, folder / str(number)))
        except ValueError as error:
            raise NodeError(f"Column “{name}” can't be read in R: {error}.") from None
    return {"rows": table.num_rows, "columns": columns}


def as_doubles(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Returns the nearest doubles to decimals, or to the seconds of timestamps and durations. Decimals stay apart."""
    if not pa.types.is_decimal(column.type) or column.type.precision <= DOUBLE_DIGITS:
        return _nearest(column)
    distinct = column.drop_null().unique().sort()
    # Where several decimals have one nearest double, the later ones take the doubles that follow it.
    bits = _nearest(pa.chunked_array([distinct])).to_numpy().view(np.int64)
    steps = np.arange(len(bits))
    ranks = np.maximum.accumulate(np.where(bits < 0, -(bits & LARGEST), bits) - steps) + steps
    doubles = np.copysign(np.abs(ranks).view(np.float64), ranks)
    return pa.chunked_array([pa.array(doubles)]).take(pc.index_in(column, distinct))


def _nearest(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_decimal(column.type):
        # Arrow's direct cast does not always give the nearest double.
        return column.cast(pa.string()).cast(pa.float64())
    whole, part = np.divmod(column.cast(pa.int64()).fill_null(0).to_numpy(), MICROSECONDS)
    # The last microsecond of the year 9999 must not fall into the next year.
    seconds = np.minimum(whole + part / MICROSECONDS, np.nextafter(whole + 1.0, -np.inf))
    return pa.chunked_array([pa.array(seconds, mask=column.is_null().to_numpy())])


def _write(column: pa.ChunkedArray, file: Path) -> Message:
    description: Message = {"file": str(file), "length": len(column)}
    if column.null_count:
        column.is_null().to_numpy().tofile(f"{file}.missing")
    if pa.types.is_list(column.type):
        pc.list_value_length(column).fill_null(0).to_numpy().tofile(file)
        return description | {"kind": "list", "items": _write(pc.list_flatten(column), Path(f"{file}-items"))}
    if pa.types.is_binary(column.type):
        pc.binary_length(column).fill_null(0).to_numpy().tofile(file)
        Path(f"{file}-bytes").write_bytes(b"".join(column.drop_null().to_pylist()))
        return description | {"kind": "raw"}
    kind, values = _plain(column)
    file.write_bytes(values)
    return description | {"kind": kind}


def _plain(column: pa.ChunkedArray) -> tuple[str, Any]:
    kind, types = column.type, pa.types
    if types.is_string(kind) or types.is_time(kind):
        return "character", _texts(column)
    if types.is_boolean(kind) or types.is_null(kind):
        return "logical", _numbers(column, pa.int32())
    if is_whole(kind):
        # R's integers use their lowest value for NA.
        if kind.bit_width <= 32 and magnitude(column) < 2**31:
            return "integer", _numbers(column, pa.int32())
        if magnitude(column) <= EXACT:
            return "double", _numbers(column.cast(pa.int64()), pa.float64())
        return "digits", _texts(column)
    if types.is_floating(kind):
        return "double", _numbers(column, pa.float64())
    if types.is_date(kind):
        return "date", _numbers(column.cast(pa.int32()), pa.float64())
    for name, matches in (
        ("double", types.is_decimal),
        ("timestamp", types.is_timestamp),
        ("duration", types.is_duration),
    ):
        if matches(kind):
            return name, _numbers(as_doubles(column), pa.float64())
    raise ValueError("it holds structs or maps. Select their fields in a parent node, or use to_json")


def is_whole(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0))


def _numbers(column: pa.ChunkedArray, kind: pa.DataType) -> Any:
    return column.cast(kind).fill_null(0).to_numpy().data


def _texts(column: pa.ChunkedArray) -> Any:
    """Returns the column's texts as bytes, each ending with a NUL."""
    texts = column.cast(pa.large_string()).fill_null("").combine_chunks()
    if not len(texts):
        return b""
    ended = pc.binary_join_element_wise(texts, *(pa.scalar(each, texts.type) for each in ("", "\0")))
    data = np.frombuffer(ended.buffers()[2], np.uint8, pc.sum(pc.binary_length(ended)).as_py())
    if len(data) - np.count_nonzero(data) != len(texts):
        raise ValueError("its text has a NUL character, which R's strings can't hold")
    return data.data
