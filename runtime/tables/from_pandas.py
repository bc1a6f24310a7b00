"""A pandas table is converted to Arrow exactly, or refused."""

import sys
from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from runtime.nodes.sources import NodeError
from runtime.tables import objects
from runtime.tables.keys import has_row_numbers
from runtime.tables.to_pandas import TRUE_NAN
from runtime.tables.types import CONVERSION_ERRORS, spark_equivalent, unusable_column


def from_pandas(frame: pd.DataFrame | pd.Series, known: Mapping[str, pa.DataType]) -> pa.Table:
    """`known` has the types of the columns that went in, for what Python objects don't say about their own."""
    columns = _columns(frame)
    return pa.table([_column(name, series, known) for name, series in columns], names=[name for name, _ in columns])


def as_shown(frame: pd.DataFrame | pd.Series, known: Mapping[str, pa.DataType], rows: int) -> pa.Table:
    """Returns the first rows for a preview. A column that no table can hold becomes text, and the log says why."""
    arrays, columns = [], _columns(frame)
    for name, series in columns:
        try:
            arrays.append(_column(name, series, known).slice(0, rows))
        except NodeError as error:
            print(f"[{error} The preview shows it as text.]", file=sys.stderr)
            shown = series.iloc[:rows]
            texts = [str(value).encode(errors="backslashreplace").decode() for value in shown]
            arrays.append(pa.array(texts, pa.string(), mask=shown.isna().to_numpy()))
    return pa.table(arrays, names=[name for name, _ in columns])


def column_name(label: Hashable) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def level_name(label: Hashable, level: int, levels: int) -> str:
    return column_name(label) if label is not None else "index" if levels == 1 else f"level_{level}"


def floats_to_arrow(series: pd.Series) -> pa.Array:
    """A NaN is null, unless it came in as a NaN."""
    floats = np.ascontiguousarray(series.to_numpy())
    marker = TRUE_NAN[floats.itemsize]
    return pa.array(floats, mask=np.isnan(floats) & (floats.view(marker.dtype) & marker != marker))


def holds_numpy_floats(series: pd.Series) -> bool:
    return isinstance(series.dtype, np.dtype) and series.dtype.kind == "f" and series.dtype.itemsize in TRUE_NAN


def _columns(frame: pd.DataFrame | pd.Series) -> list[tuple[str, pd.Series]]:
    # A Series has no other column that could hold its keys.
    has_labels = frame.ndim == 1 or not has_row_numbers(frame)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    columns = [(column_name(label), series) for label, series in frame.items()]
    return _index_columns(frame.index, dict(columns)) + columns if has_labels else columns


def _column(name: str, series: pd.Series, known: Mapping[str, pa.DataType]) -> pa.Array | pa.ChunkedArray:
    try:
        array = _array(series, known.get(name))
        return array.cast(spark_equivalent(array.type))
    except CONVERSION_ERRORS as error:
        raise unusable_column(name, error) from None


def _index_columns(index: pd.Index, columns: Mapping[str, pd.Series]) -> list[tuple[str, pd.Series]]:
    found = []
    for level, label in enumerate(index.names):
        values = pd.Series(index.get_level_values(level))
        name = level_name(label, level, index.nlevels)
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
    return floats_to_arrow(series) if holds_numpy_floats(series) else pa.array(series)
