"""The columns that a step's code was given in pandas are noted, since they say what its returned columns can't."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa

from runtime.tables.from_pandas import column_name
from runtime.tables.to_pandas import to_pandas
from runtime.tables.types import EXACT, magnitude, unusable_column

ROUNDED = (
    "it holds whole numbers above 2^53 that pandas has rounded to floats, as it does beside a missing value. "
    'Call .astype("Int64") on them first. If you want floats, cast them to double in a parent node'
)


class GivenColumns:
    # `toPandas()` finds the running step's columns here.
    current: "GivenColumns | None" = None

    def __init__(self) -> None:
        self.types: dict[str, pa.DataType] = {}
        self._large_ids: list[tuple[str, pa.ChunkedArray]] = []

    @contextmanager
    def listening(self) -> Iterator[None]:
        GivenColumns.current = self
        try:
            yield
        finally:
            GivenColumns.current = None

    def note(self, table: pa.Table) -> None:
        for name, column in zip(table.column_names, table.columns, strict=True):
            self.types.setdefault(name, column.type)
            if column.type == pa.int64() and magnitude(column) > EXACT:
                self._large_ids.append((name, column))

    def in_pandas(self, table: pa.Table) -> pd.DataFrame:
        self.note(table)
        return to_pandas(table)

    def refuse_rounded_ids(self, frame: pd.DataFrame | pd.Series) -> None:
        """Refuses large ids that became floats, as a left merge, a shift or `iterrows()` silently makes them."""
        if not self._large_ids:
            return
        for label, series in pd.DataFrame(frame).items():
            name = column_name(label)
            if pd.api.types.infer_dtype(series) != "floating" or pa.types.is_floating(self.types.get(name, pa.null())):
                continue
            floats = series.dropna().to_numpy(np.float64)
            candidates = (ids for source, ids in self._large_ids if source == name or series.hasnans)
            if (np.abs(floats) >= EXACT).any() and any(_are_rounded(floats, ids) for ids in candidates):
                raise unusable_column(name, ValueError(ROUNDED))


def _are_rounded(floats: np.ndarray, ids: pa.ChunkedArray) -> bool:
    others = np.setdiff1d(floats, ids.drop_null().to_numpy().astype(floats.dtype))
    # The gaps may have been filled since, with 0 or -1. More than that is a computation, as by `describe()`.
    return bool(len(others) <= 1 and (np.abs(others) < EXACT).all())
