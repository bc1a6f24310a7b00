"""A source and a dataset are tallied by the same SQL, which shows where they differ without reading their rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from runtime.connectors.protocol import Span
from runtime.connectors.relations import Dialect

# A product of two numbers below this prime fits 64 bits.
PRIME = 1_000_000_007
_SPREAD = 123_456_789
NULLS = -1


@dataclass(frozen=True)
class Tally:
    count: int = 0
    # The checksum tells a late row from the deleted one whose place it takes in the count.
    checksum: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.count + other.count, self.checksum + other.checksum)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(self.count - other.count, self.checksum - other.checksum)


@dataclass(frozen=True)
class Cursor:
    dialect: Dialect
    field: pa.Field

    def within(self, spans: Sequence[Span]) -> str:
        return " OR ".join(f"({self._within(span)})" for span in spans)

    def tally(self, from_clause: str, bounds: Sequence[str], summed: Sequence[str]) -> str:
        """Gives rows of a span's number, its count and its checksum. Span 0 lies below the first bound."""
        terms = [
            f"coalesce(({self.dialect.whole(name)}) % {PRIME}, 0) * {1 + 1009 * at}" for at, name in enumerate(summed)
        ]
        mixed = f"({' + '.join(terms)} + {_SPREAD}) % {PRIME}"
        span = f"CASE WHEN {self._ordered} IS NULL THEN {NULLS} ELSE {self._number(bounds, 0)} END"
        rows = f"SELECT {span} AS span, {mixed} AS mixed FROM {from_clause}"
        return f"SELECT span, count(*), sum(mixed * mixed % {PRIME}) FROM ({rows}) AS tallied GROUP BY span"

    @property
    def _ordered(self) -> str:
        return self.dialect.ordered(self.field.name)

    def _literal(self, bound: str) -> str:
        return self.dialect.literal(self.field.name, pa.scalar(bound).cast(self.field.type).as_py())

    def _within(self, span: Span) -> str:
        if span.of_nulls:
            return f"{self._ordered} IS NULL"
        sides = ((">=", span.start), ("<", span.end))
        tests = [f"{self._ordered} {sign} {self._literal(bound)}" for sign, bound in sides if bound is not None]
        return " AND ".join(tests) or f"{self._ordered} IS NOT NULL"

    def _number(self, bounds: Sequence[str], first: int) -> str:
        """Halves the bounds, so that a row meets few comparisons."""
        if not bounds:
            return str(first)
        at = len(bounds) // 2
        below, above = self._number(bounds[:at], first), self._number(bounds[at + 1 :], first + at + 1)
        return f"CASE WHEN {self._ordered} < {self._literal(bounds[at])} THEN {below} ELSE {above} END"
