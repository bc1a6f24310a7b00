"""Bins are intervals of one round width over numbers or moments."""

from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction

import pyarrow as pa

from runtime.values.rules import scale_of
from runtime.values.text import DAY, SECOND, to_text
from runtime.values.types import MAX_DECIMAL_DIGITS, is_exact, is_moment, spark_name
from table_queries.query import Connection, fetch

_CLOCK_STEPS = [n * unit * SECOND for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)]
_CLOCK_STEPS += [hours * 3600 * SECOND for hours in (1, 2, 3, 6, 12, 24)]
# A double, or a float, can't tell narrower intervals apart.
_FINEST, _FINEST_FLOAT = Fraction("1e-14"), Fraction("1e-6")
_SMALLEST = Fraction("1e-300")
_ALL_DIGITS = Context(2 * MAX_DECIMAL_DIGITS)


@dataclass(frozen=True)
class Bins:
    """Moments count in microseconds."""

    kind: pa.DataType
    start: Fraction
    step: Fraction
    count: int
    # The origin is subtracted from each value, so that doubles can tell the intervals apart.
    origin: Fraction

    def number_of(self, column: str) -> str:
        """Returns SQL for a value's bin, from 0. A division can round into the next bin, so the edges decide."""
        value, unit = _measure(column, self.kind)
        # DuckDB knows the types of numbers by Spark's names.
        kind = "bigint" if is_moment(self.kind) else spark_name(self.kind)
        inner = (f"'{_decimal((self.start + number * self.step) / unit):f}'" for number in range(1, self.count))
        edges = f"([{', '.join(inner)}]::{kind}[])"
        steps = f"({value} - '{_decimal(self.origin / unit):f}'::{kind})::DOUBLE / {float(self.step / unit):.17e}"
        guess = f"floor({steps} + {float((self.origin - self.start) / self.step):.17e})::BIGINT"
        guess = f"least(greatest({guess}, 0), {self.count - 1})"
        below, above = f"{value} < {edges}[{guess}]", f"{value} >= {edges}[{guess} + 1]"
        return f"({guess} + CASE WHEN {below} THEN -1 WHEN {above} THEN 1 ELSE 0 END)"

    def edges(self) -> list[str]:
        return [self._written(self.start + number * self.step) for number in range(self.count + 1)]

    def _written(self, edge: Fraction) -> str:
        if not is_moment(self.kind):
            number = _decimal(edge)
            return format(number, "f" if is_exact(self.kind) or -10 < number.adjusted() < 21 else "e")
        kind, unit = (pa.timestamp("us"), 1) if self.step % DAY else (pa.date32(), DAY)
        # The last edge lies past the last value, and so maybe past what the type holds.
        most = 2 ** (kind.bit_width - 1) - 1
        return to_text(pa.array([max(-most, min(edge // unit, most))], kind))[0].as_py()


def find_bins(
    connection: Connection, table: str, column: str, kind: pa.DataType, count: int, *, plotted: bool = False
) -> Bins | None:
    """Returns about `count` bins over the column's finite values, if it has any. A plot's axis holds doubles."""
    value, unit = _measure(column, kind)
    ends = fetch(connection, f"SELECT unnest([min({value}), max({value})]) FROM {table} WHERE isfinite({column})")[0]
    if ends.null_count:
        return None
    low, high = (Fraction(text) * unit for text in to_text(ends).to_pylist())
    width = (high - low) / count or Fraction(1)
    finest = max(abs(low), abs(high)) * (_FINEST_FLOAT if kind == pa.float32() else _FINEST)
    if plotted or pa.types.is_floating(kind):
        width = max(width, finest, _SMALLEST)
    step = _round_step(width, kind)
    return Bins(kind, low // step * step, step, high // step - low // step + 1, low if step < finest else Fraction(0))


def _measure(column: str, kind: pa.DataType) -> tuple[str, int]:
    """Returns SQL for the column as a number, and the size of that number's unit."""
    if pa.types.is_date(kind):
        return f"({column} - DATE '1970-01-01')", DAY
    return f"epoch_us({column})" if is_moment(kind) else column, 1


def _decimal(number: Fraction) -> Decimal:
    return _ALL_DIGITS.divide(number.numerator, number.denominator).normalize(_ALL_DIGITS)


def _round_step(width: Fraction, kind: pa.DataType) -> Fraction:
    if pa.types.is_date(kind) or (is_moment(kind) and width > DAY):
        return _round_up(max(width / DAY, Fraction(1))) * DAY
    if is_moment(kind) and width > SECOND:
        return Fraction(next(step for step in _CLOCK_STEPS if step >= width))
    return _round_up(width if pa.types.is_floating(kind) else max(width, Fraction(1, 10 ** scale_of(kind))))


def _round_up(width: Fraction) -> Fraction:
    power = Fraction(10) ** _decimal(width).adjusted()
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= width)
