"""Each row becomes one string, so that two rows are equal exactly if their strings are. No hash is involved."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.values.text import to_text
from runtime.values.types import is_number
from table_queries.source import Source

_SEPARATOR, _ESCAPE = "\x1f", "\x1b"
_NULL = _ESCAPE + "0"


@dataclass(frozen=True)
class SharedColumn:
    """Both tables have this column. Pairs are (before, after)."""

    name: str
    at: tuple[int, int]
    kinds: tuple[pa.DataType, pa.DataType]

    def texts(self, array: pa.Array) -> pa.Array:
        if self.kinds[0] != self.kinds[1] and all(map(is_number, self.kinds)):
            return to_text(array.cast(pa.float64())) if all(map(pa.types.is_floating, self.kinds)) else _digits(array)
        if array.type == pa.string():
            # Any other type's text holds no control characters.
            return pc.replace_substring(pc.replace_substring(array, _ESCAPE, _ESCAPE + "1"), _SEPARATOR, _ESCAPE + "2")
        return to_text(array)


def shared_columns(before: Source, after: Source) -> list[SharedColumn]:
    """Matches columns by name, in the later table's order. Repeats of a name are matched in turn."""
    waiting: dict[str, list[int]] = {}
    for at, name in enumerate(before.schema.names):
        waiting.setdefault(name, []).append(at)
    pairs = [(name, waiting[name].pop(0), at) for at, name in enumerate(after.schema.names) if waiting.get(name)]
    return [SharedColumn(name, (old, new), (before.type_of(old), after.type_of(new))) for name, old, new in pairs]


def joined(texts: Sequence[pa.Array], count: int) -> pa.Array:
    if not texts:
        return pa.repeat("", count)
    return pc.binary_join_element_wise(*texts, _SEPARATOR, null_handling="replace", null_replacement=_NULL)


def differing_cells(before: pa.Array, after: pa.Array) -> np.ndarray:
    """Takes joined rows, and returns a matrix of rows by columns that is true where the two differ."""
    old, new = (pc.split_pattern(rows, _SEPARATOR).flatten() for rows in (before, after))
    return pc.not_equal(old, new).to_numpy(zero_copy_only=False).reshape(len(before), -1)


def _digits(numbers: pa.Array) -> pa.Array:
    """Writes numbers with no exponent and no zeros that end a fraction, so that 1, 1.0 and 1.00 read alike."""
    texts = to_text(numbers)
    if pa.types.is_integer(numbers.type):
        return texts
    short = pc.match_substring(texts, "e").fill_null(False)
    written_out = [format(Decimal(text), "f") for text in texts.filter(short).to_pylist()]
    texts = pc.replace_with_mask(texts, short, pa.array(written_out, pa.string()))
    return pc.if_else(pc.match_substring(texts, "."), pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), "."), texts)
