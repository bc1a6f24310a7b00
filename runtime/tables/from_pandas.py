"""pandas to Arrow: exactly, or not at all."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from runtime.tables import objects
from runtime.tables.to_pandas import TRUE_NAN
from runtime.tables.types import CONVERSION_ERRORS, for_spark, unusable_column


def from_pandas(frame: pd.DataFrame | pd.Series, known: Mapping[str, pa.DataType]) -> pa.Table:
    """`known` has the types of the columns that went in, for what Python objects don't say about their own."""
    has_labels = not _has_row_numbers(frame)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    columns = [(_name(label), series) for label, series in frame.items()]
    if has_labels:
        columns = _index_columns(frame.index, dict(columns)) + columns
    arrays = []
    for name, series in columns:
        try:
            arrays.append(_array(series, known.get(name)))
        except CONVERSION_ERRORS as error:
            raise unusable_column(name, error) from None
    return for_spark(pa.table(arrays, names=[name for name, _ in columns]))


def _name(label: Hashable) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def _has_row_numbers(frame: pd.DataFrame | pd.Series) -> bool:
    """A filter or a sort leaves gaps in a frame's. A Series has no other column that could hold its keys."""
    index = frame.index
    return frame.ndim == 2 and index.names == [None] and (pd.api.types.is_integer_dtype(index) or index.empty)


def _index_columns(index: pd.Index, columns: Mapping[str, pd.Series]) -> list[tuple[str, pd.Series]]:
    found = []
    for level, label in enumerate(index.names):
        values = pd.Series(index.get_level_values(level))
        name = _name(label) if label is not None else "index" if index.nlevels == 1 else f"level_{level}"
        if name not in columns or not values.equals(columns[name].reset_index(drop=True)):
            found.append((name, values))
    return found


def _array(series: pd.Series, known: pa.DataType | None) -> pa.Array | pa.ChunkedArray:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        return _array(pd.Series(dtype.categories), known).take(pa.array(codes, mask=codes < 0))
    if isinstance(dtype, pd.SparseDtype):
        return _array(series.sparse.to_dense(), known)
    if isinstance(dtype, pd.IntervalDtype | pd.PeriodDtype):
        return pa.array(series.astype(str), pa.string(), mask=series.isna().to_numpy())
    if pd.api.types.is_object_dtype(dtype):
        if series.empty:
            return pa.array([], known or pa.string())
        values = series.to_numpy(copy=True)
        values[series.isna().to_numpy()] = None
        return objects.to_array(values.tolist(), known)
    if isinstance(dtype, np.dtype) and dtype.kind == "f" and dtype.itemsize in TRUE_NAN:
        floats = np.ascontiguousarray(series.to_numpy())
        marker = TRUE_NAN[floats.itemsize]
        return pa.array(floats, mask=np.isnan(floats) & (floats.view(marker.dtype) & marker != marker))
    return pa.array(series)
