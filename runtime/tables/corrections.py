"""Where PySpark's conversions to and from pandas would lose data, these corrections take their place.

They serve `toPandas()`, `createDataFrame()` and every kind of pandas UDF. All else is converted as PySpark does it,
since code counts on that. Spark's own setting for nullable integers would change every integer column: `n != 5` would
drop the nulls, and NumPy would refuse the rest.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import conversion, types
from pyspark.sql.pandas import conversion as pandas_conversion
from pyspark.sql.pandas import types as pandas_types

from runtime.nodes.sources import NodeError
from runtime.tables.from_pandas import floats_to_arrow, holds_numpy_floats
from runtime.tables.given_columns import GivenColumns
from runtime.tables.keys import track_keys
from runtime.tables.to_pandas import reading, to_series
from runtime.tables.types import CONVERSION_ERRORS, EXACT, magnitude

# pandas can hold times up to this many microseconds from 1970 as nanoseconds, in any time zone.
NANOSECOND_RANGE = 2**63 // 1000 - 86_400_000_000
FLOATS = (types.FloatType, types.DoubleType)
NESTED = (types.ArrayType, types.MapType, types.StructType)


@cache
def install() -> None:
    """Installs the corrections, in a process that runs nodes' code or their UDFs."""
    track_keys()
    pd.arrays.IntegerArray.to_numpy = _keeping_digits(pd.arrays.IntegerArray.to_numpy)
    pandas_conversion._convert_arrow_table_to_pandas = _for_code(pandas_conversion._convert_arrow_table_to_pandas)
    pandas_types._create_converter_from_pandas = _from_code(pandas_types._create_converter_from_pandas)
    to_spark = pandas_conversion.SparkConversionMixin
    to_spark.createDataFrame = _refusing_rounded_ids(to_spark.createDataFrame)
    to_udf = conversion.ArrowArrayToPandasConversion
    to_udf.convert = staticmethod(_for_udf(to_udf.convert))


def _for_code(convert: Callable[..., pd.DataFrame]) -> Callable[..., pd.DataFrame]:
    def to_pandas(arrow_table: pa.Table, schema: types.StructType, **options: Any) -> pd.DataFrame:
        if not schema.fields:
            return convert(arrow_table, schema, **options)
        if GivenColumns.current:
            GivenColumns.current.note(arrow_table.rename_columns(schema.names))
        structs = "row" if options.get("struct_handling_mode") == "row" else "dict"
        columns = []
        for column, field in zip(arrow_table.columns, schema.fields, strict=True):
            with reading(field.name):
                if _would_change(column):
                    series = _exact(column, field.dataType, options.get("timezone"), structs)
                else:
                    series = convert(pa.table([column], ["c"]), types.StructType([field]), **options).iloc[:, 0]
            columns.append(series)
        return pd.concat(columns, axis="columns").set_axis(pd.Index(schema.names), axis="columns", copy=False)

    return to_pandas


def _for_udf(convert: Callable[..., Any]) -> Callable[..., Any]:
    def to_pandas(array: pa.Array, kind: types.DataType, *, ser_name: str | None = None, **options: Any) -> Any:
        if options.get("df_for_struct") and isinstance(kind, types.StructType):
            options |= {"df_for_struct": False}
            fields = zip(array.flatten(), kind.fields, strict=True)
            columns = [to_pandas(each, field.dataType, ser_name=field.name, **options) for each, field in fields]
            return pd.concat(columns, axis="columns").set_axis(kind.names, axis="columns", copy=False)
        column = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
        with reading(ser_name or "of a UDF"):
            if not _would_change(column):
                return convert(array, kind, ser_name=ser_name, **options)
            return _exact(column, kind, options["timezone"], options.get("struct_in_pandas", "dict")).rename(ser_name)

    return to_pandas


def _would_change(column: pa.ChunkedArray) -> bool:
    """PySpark makes floats of integers beside a null, NaN of a null, and nanoseconds of times."""
    kind = column.type
    if pa.types.is_nested(kind):
        return any(
            pa.types.is_duration(leaf.type) or (_is_number(leaf.type) and leaf.null_count > 0) or _would_change(leaf)
            for leaf in _parts(column)
        )
    if pa.types.is_integer(kind):
        return bool(column.null_count and magnitude(column) > EXACT)
    if pa.types.is_floating(kind):
        return bool(pc.any(pc.is_nan(column)).as_py())
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return kind.unit == "us" and magnitude(column.cast(pa.int64())) > NANOSECOND_RANGE
    return False


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _parts(column: pa.ChunkedArray) -> Iterator[pa.ChunkedArray]:
    kind = column.type
    if pa.types.is_struct(kind):
        yield from column.flatten()
    elif pa.types.is_map(kind):
        yield pc.list_flatten(column.cast(pa.list_(kind.field(0))))
    else:
        yield pc.list_flatten(column)


def _exact(column: pa.ChunkedArray, kind: types.DataType, zone: str | None, structs: str) -> pd.Series:
    """Converts as on a pandas edge, except that times are in the session's zone and carry none, as in PySpark."""
    if pa.types.is_nested(column.type):
        convert = pandas_types._create_converter_to_pandas(kind, timezone=zone, struct_in_pandas=structs)
        return convert(pd.Series(column.to_pylist(), dtype=object))
    series = to_series(column)
    return series.dt.tz_convert(zone).dt.tz_localize(None) if isinstance(kind, types.TimestampType) else series


def _from_code(create: Callable[..., Callable[[pd.Series], pd.Series]]) -> Callable[..., Any]:
    def converter(kind: types.DataType, **options: Any) -> Callable[[pd.Series], pd.Series]:
        convert = create(kind, **options)

        def from_pandas(series: pd.Series) -> pd.Series:
            if isinstance(kind, types.LongType):
                _refuse_rounded(series)
            series = convert(series)
            # PySpark would make a null of every NaN. It takes a series that Arrow backs as it is.
            if isinstance(kind, FLOATS) and holds_numpy_floats(series) and series.hasnans:
                return _backed_by(floats_to_arrow(series).cast(pandas_types.to_arrow_type(kind)), series)
            if isinstance(kind, NESTED) and types._has_type(kind, FLOATS):
                arrow_type = pandas_types.to_arrow_type(kind, timezone=options.get("timezone"))
                # If this fails, a NaN stands for a missing value among things other than floats.
                with suppress(*CONVERSION_ERRORS):
                    return _backed_by(pa.array(series, arrow_type, series.isna(), from_pandas=False), series)
            return series

        return from_pandas

    return converter


def _backed_by(array: pa.Array, series: pd.Series) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(array), series.index, name=series.name)


def _refuse_rounded(series: pd.Series) -> None:
    if series.dtype.kind == "f" and (series.abs() > EXACT).any():
        column = "A UDF's result" if series.name is None else f"Column “{series.name}”"
        raise NodeError(
            f"{column} is to be a bigint, but it holds floats above 2^53, which have lost digits. "
            'Keep its values as integers, for example with dtype="Int64".'
        )


def _refusing_rounded_ids(create: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(create)
    def created(self: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
        if GivenColumns.current and isinstance(data, pd.DataFrame):
            GivenColumns.current.refuse_rounded_ids(data)
        return create(self, data, *args, **kwargs)

    return created


def _keeping_digits(to_numpy: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Corrects `to_numpy`, through which `apply` and `map` would get floats for the integers beside a null."""

    @wraps(to_numpy)
    def exactly(self: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> np.ndarray:
        if dtype is None and self._hasna and magnitude(pa.array(self)) > EXACT:
            dtype = object
        return to_numpy(self, dtype, *args, **kwargs)

    return exactly
