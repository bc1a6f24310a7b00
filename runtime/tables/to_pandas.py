"""An Arrow table is converted to pandas without losing anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from runtime.nodes.sources import NodeError
from runtime.tables.types import CONVERSION_ERRORS

NULLABLE = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int8(): pd.Int8Dtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
}
# pandas writes a missing float as NaN. A NaN that is a value gets these bits instead: it is a NaN to all code, and
# can be told from a null on the way back. The two correspond, so they also survive a change of width.
TRUE_NAN: dict[int, Any] = {4: np.uint32(0x7FE0_0000), 8: np.uint64(0x7FFC_0000_0000_0000)}


def to_pandas(table: pa.Table) -> pd.DataFrame:
    """Returns a frame that shares no memory with the table or with any other frame."""
    columns = {}
    for at, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        with reading(name):
            columns[at] = to_series(column)
    frame = pd.DataFrame(columns, index=pd.RangeIndex(table.num_rows), copy=True)
    frame.columns = pd.Index(table.column_names, dtype=object)
    return frame


@contextmanager
def reading(name: str) -> Iterator[None]:
    """What Python can't hold, such as a date past the year 9999, is refused by its column's name."""
    try:
        yield
    except (*CONVERSION_ERRORS, KeyError) as error:
        reason = str(error).rstrip(".")
        raise NodeError(f"Column “{name}” can't be read in pandas: {reason}. Cast it to a string first.") from None


def to_series(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_nested(column.type):
        return pd.Series(_python_values(column), dtype=object)
    if pa.types.is_floating(column.type):
        values = column.to_numpy().copy()
        marker = TRUE_NAN[values.itemsize]
        values.view(marker.dtype)[pc.is_nan(column).fill_null(False).to_numpy()] = marker
        return pd.Series(values)
    return column.to_pandas(types_mapper=NULLABLE.get if column.null_count else None)


def _python_values(column: pa.ChunkedArray) -> list[Any]:
    # NumPy arrays would turn the integers beside a null into floats.
    try:
        return column.to_pylist(maps_as_pydicts="strict")
    except TypeError:
        # A map whose keys are structs or arrays can't be a dict, and stays a list of pairs.
        return column.to_pylist()
