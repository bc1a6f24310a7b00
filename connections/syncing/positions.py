"""A position divides a cursor's values into spans, and holds the tally that the source had in each at the last sync.

The top span starts at the highest value, and is always read again. Any other is read again once its tally differs, so
a row is found however late it commits.
"""

import math
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from connections.syncing.stored_tallies import tally
from runtime.connectors.protocol import Span
from runtime.connectors.tallies import NULLS, Tally
from table_queries import Source

MAX_SPANS = 64
# Late rows mostly fall into the newest spans, which so stay small.
KEPT_APART = 8
SAMPLES = 2048


class Position(BaseModel):
    cursor: str
    # The checksums cover these columns.
    summed: list[str]
    # Every stored row was read with these columns.
    complete: list[str]
    # Span 0 lies below the first bound.
    bounds: list[str] = []
    tallies: dict[int, Tally] = {}
    # This is the content hash of what the last sync read. The same rows again need not be compared with stored ones.
    last_read: str = ""

    @property
    def top(self) -> int:
        return len(self.bounds)

    @property
    def numbers(self) -> list[int]:
        return [NULLS, *range(self.top + 1)]

    def span(self, number: int) -> Span:
        edges = [None, *self.bounds, None]
        return Span(of_nulls=True) if number == NULLS else Span(edges[number], edges[number + 1])

    def tally(self, rows: Source) -> dict[int, Tally]:
        return tally(rows, self.cursor, self.bounds, self.summed)

    def differing(self, now: Mapping[int, Tally], moved: Mapping[int, Tally]) -> list[int]:
        """Returns the spans below the top that have changed, other than by the rows that `moved` out of them."""
        none = Tally()
        return [
            number
            for number in self.numbers[:-1]
            if now.get(number, none) != self.tallies.get(number, none) - moved.get(number, none)
        ]

    def after(self, now: Mapping[int, Tally], read: Collection[int], rows: Source) -> "Position":
        """`rows` are those of the spans that were `read`, which are divided anew. `now` has the others' tallies."""
        kept = {number: each for number, each in now.items() if number not in read}
        total = rows.row_count + sum(each.count for each in kept.values())
        old = pa.array(self.bounds, pa.string()).cast(rows.schema.field(self.cursor).type).to_pylist()
        values = sorted({*old, *_dividers(rows, self.cursor, MAX_SPANS * rows.row_count // max(1, total))})
        position = self.model_copy(update={"bounds": list(map(str, values))})
        position.tallies = position.tally(rows)
        for number, each in kept.items():
            position.tallies[bisect_right(values, old[number - 1]) if number > 0 else number] = each
        position._join_small_spans()
        return position

    def _join_small_spans(self) -> None:
        spans = [self.tallies.get(number, Tally()) for number in range(self.top + 1)]
        while len(spans) > MAX_SPANS:
            at = min(range(len(spans) - KEPT_APART - 1), key=lambda at: spans[at].count + spans[at + 1].count)
            spans[at : at + 2] = [spans[at] + spans[at + 1]]
            del self.bounds[at]
        self.tallies = {NULLS: self.tallies.get(NULLS, Tally()), **dict(enumerate(spans))}


def _dividers(rows: Source, cursor: str, count: int) -> list[Any]:
    """Returns the highest value, and about `count` more that divide the rows evenly."""
    column = [rows.index_of(cursor)]
    highest = _finite([pc.max(array).as_py() for _, [array] in rows.scan(column)])
    places = np.unique(np.linspace(0, rows.row_count - 1, SAMPLES if count else 0, dtype=np.int64))
    sample = _finite([value for _, [array] in rows.take(places, column) for value in array.to_pylist()])
    return [*highest[-1:], *sample[:: max(1, len(sample) // max(1, count))]]


def _finite(values: Sequence[Any]) -> list[Any]:
    return sorted(it for it in values if it is not None and (not isinstance(it, float) or math.isfinite(it)))
