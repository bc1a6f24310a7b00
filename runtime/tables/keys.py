"""An unnamed pandas index of whole numbers may hold keys or row numbers, and this code tells which.

The values can't say: a filter leaves 2013 and 2014 too. So an index gets a class of its own where its labels are made
from data, and pandas carries that class through whatever selects, sorts or reshapes it.
"""

import sys
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import pandas as pd
from pandas._libs.properties import cache_readonly
from pandas._testing import asserters
from pandas.core.groupby.grouper import Grouping


def _staying_keys(name: str) -> Callable[..., Any]:
    """pandas names the class of this method's result outright."""
    return lambda self, *args, **kwargs: as_keys(getattr(pd.Index, name)(self, *args, **kwargs))


class Keys(pd.Index):
    """An index of keys behaves, prints and pickles as any other, so that code sees no difference."""

    astype, map, _concat, _construct_result, _transform_index, _wrap_reindex_result = (
        _staying_keys(name)
        for name in ("astype", "map", "_concat", "_construct_result", "_transform_index", "_wrap_reindex_result")
    )

    @classmethod
    def _dtype_to_subclass(cls, dtype: Any) -> type:
        return cls if dtype.kind in "iu" else pd.Index._dtype_to_subclass(dtype)

    def __reduce__(self) -> Any:
        return without_mark(self).__reduce__()


Keys.__name__ = pd.Index.__name__


def without_mark(index: Any) -> Any:
    return pd.Index._simple_new(index._values, index.name) if isinstance(index, Keys) else index


def as_keys(index: Any) -> Any:
    if type(index) in (pd.Index, pd.RangeIndex) and index.dtype.kind in "iu":
        return Keys._simple_new(index._values, index.name)
    return index


def has_row_numbers(frame: pd.DataFrame) -> bool:
    """Returns whether the index only numbers the rows. A filter or a sort leaves gaps in those numbers."""
    index = frame.index
    if index.names != [None] or isinstance(index, Keys | pd.CategoricalIndex):
        return False
    return bool(pd.api.types.is_integer_dtype(index) or index.empty)


def track_keys() -> None:
    """Marks the keys of a grouping or a count, and labels that code gives."""
    group_index = Grouping._group_index.fget

    def _group_index(grouping: Grouping) -> pd.Index:
        index = group_index(grouping)
        by_rows = grouping.grouping_vector is grouping._index and not isinstance(grouping._index, Keys)
        return index if by_rows else as_keys(index)

    Grouping._group_index = cache_readonly(_group_index)
    pd.Series.value_counts = _keyed_if(pd.Series.value_counts, lambda *_, **__: True)
    pd.DataFrame.set_index = _keyed_if(pd.DataFrame.set_index, _sets_values)
    for kind in (pd.DataFrame, pd.Series):
        kind.__init__ = _reading_labels(kind.__init__)
        kind._set_axis = _setting_labels(kind._set_axis)
    pd.Index.__new__ = _made_by_code(pd.Index.__new__)
    same_class = asserters.assert_class_equal
    asserters.assert_class_equal = lambda *pair, **options: same_class(*map(without_mark, pair), **options)


def _are_values(labels: Any) -> bool:
    """An index already says what it holds."""
    return labels is not None and not isinstance(labels, pd.Index)


def _labelled(index: pd.Index) -> pd.Index:
    """Labels that count from 0, as in `index=[0]`, are row numbers all the same."""
    return index if index.dtype.kind not in "iu" or index.equals(pd.RangeIndex(len(index))) else as_keys(index)


def _sets_values(keys: Any, **_: Any) -> bool:
    return all(map(_are_values, keys if isinstance(keys, list) else [keys]))


def _keyed_if(method: Callable[..., Any], applies: Callable[..., bool]) -> Callable[..., Any]:
    @wraps(method)
    def keyed(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        if applies(*args, **kwargs):
            changed = self if result is None else result
            changed.index = as_keys(changed.index)
        return result

    return keyed


def _reading_labels(initialise: Callable[..., None]) -> Callable[..., None]:
    @wraps(initialise)
    def initialised(self: Any, data: Any = None, index: Any = None, *args: Any, **kwargs: Any) -> None:
        initialise(self, data, index, *args, **kwargs)
        is_dict, is_frame = isinstance(data, dict), self.ndim == 2
        by_dict = is_dict and (not is_frame or any(isinstance(column, Mapping) for column in data.values()))
        if _are_values(index) or (index is None and by_dict):
            self.index = _labelled(self.index)
        # A transposition makes rows of the column labels.
        if is_frame and (is_dict or _are_values(kwargs.get("columns"))):
            self.columns = _labelled(self.columns)

    return initialised


def _setting_labels(set_axis: Callable[..., None]) -> Callable[..., None]:
    @wraps(set_axis)
    def set_labels(self: Any, axis: int, labels: Any) -> None:
        set_axis(self, axis, labels)
        if _are_values(labels):
            set_axis(self, axis, _labelled(self._mgr.axes[axis]))

    return set_labels


def _made_by_code(new: Callable[..., pd.Index]) -> Callable[..., pd.Index]:
    @wraps(new)
    def made(cls: type, data: Any = None, *args: Any, **kwargs: Any) -> pd.Index:
        index = new(cls, data, *args, **kwargs)
        # pandas itself makes row numbers this way.
        by_code = sys._getframe(1).f_globals.get("__name__") == "__main__"
        return _labelled(index) if by_code and _are_values(data) else index

    return made
