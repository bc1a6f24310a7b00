"""An overlay is a table with edits laid over it. The app reads it, and the writeback dataset stores it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ontology.values import Values
from runtime.values.parquet import BATCH_ROWS
from runtime.values.rules import parse
from table_queries.source import Arrays, Source

# A following object's values win over its source row's, and it exists while that row does.
FOLLOWING = "following"
# A created object has its own values only, whatever the source says.
CREATED = "created"
DELETED = "deleted"


class State(NamedTuple):
    """A state is what all the edits of one object come to."""

    mode: str
    values: Values
    # This is the position of the object's latest edit.
    position: int = 0


UNEDITED = State(FOLLOWING, {})


class Overlay(Source):
    """An overlay has the source's rows in their order, and then the created ones by key.

    `keys` has a key for each source row. Edits to columns other than those `known` have no effect.
    """

    def __init__(self, base: Source, keys: pa.Array, states: Mapping[str, State], known: Collection[str]) -> None:
        self.base, self.schema, self.columns = base, base.schema, base.columns
        listed = list(states.values())
        found = pc.index_in(keys, pa.array(list(states), keys.type))
        edited = np.flatnonzero(found.is_valid().to_numpy(zero_copy_only=False))
        hidden: list[int] = []
        patches: dict[str, tuple[list[int], list[str | None]]] = defaultdict(lambda: ([], []))
        for place, index in zip(edited.tolist(), found.drop_null().to_pylist(), strict=True):
            mode, values, _ = listed[index]
            if mode != FOLLOWING:
                hidden.append(place)
                continue
            for name, text in values.items():
                patches[name][0].append(place)
                patches[name][1].append(text)
        for name in patches.keys() - known:
            del patches[name]
        created = [states[key].values for key in sorted(key for key, state in states.items() if state.mode == CREATED)]

        self._hidden = np.array(hidden, np.int64)
        self._patches = [
            (np.array(patches[field.name][0], np.int64), parse(patches[field.name][1], field)) for field in self.schema
        ]
        self._created = [
            parse([row.get(field.name) if field.name in known else None for row in created], field)
            for field in self.schema
        ]
        self._kept = base.row_count - len(hidden)
        self.row_count = self._kept + len(created)

    def scan(self, columns: Sequence[int], wanted: np.ndarray | None = None) -> Iterator[tuple[int, Arrays]]:
        if wanted is not None:
            wanted = wanted + np.searchsorted(self._hidden - np.arange(len(self._hidden)), wanted, side="right")
        for start, arrays in self.base.scan(columns, wanted):
            count = len(arrays[0])
            first, last = np.searchsorted(self._hidden, [start, start + count])
            arrays = [self._patched(at, array, start) for at, array in zip(columns, arrays, strict=True)]
            if last > first:
                keep = np.ones(count, bool)
                keep[self._hidden[first:last] - start] = False
                arrays = [array.filter(keep) for array in arrays]
            if last - first < count:
                yield start - int(first), arrays
        for start in range(0, self.row_count - self._kept, BATCH_ROWS):
            yield self._kept + start, [self._created[at].slice(start, BATCH_ROWS) for at in columns]

    def _patched(self, column: int, array: pa.Array, start: int) -> pa.Array:
        places, values = self._patches[column]
        first, last = np.searchsorted(places, [start, start + len(array)])
        if first == last:
            return array
        picks = np.arange(len(array))
        picks[places[first:last] - start] = len(array) + np.arange(last - first)
        return pa.concat_arrays([array, values[first:last]]).take(picks)
