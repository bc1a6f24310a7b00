"""Intervals of one round width over numbers or moments."""

import math
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

from catalog.tables.query import Connection, fetch
from catalog.tables.text import to_text
from catalog.tables.types import is_moment

_SECOND = 10**6
_DAY = 86_400 * _SECOND
_CLOCK_STEPS = [n * unit * _SECOND for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)]
_CLOCK_STEPS += [hours * 3600 * _SECOND for hours in (1, 2, 3, 6, 12, 24)]
# A double can't tell narrower intervals apart.
_FINEST = Decimal("1e-14")
_SMALLEST = Decimal("1e-300")


@dataclass(frozen=True)
class Bins:
    """Interval number n starts at n times the step. Moments count in microseconds."""

    kind: pa.DataType
    step: Decimal
    numbers: range

    def number_of(self, column: str) -> str:
        return _number_sql(_as_double(column, self.kind), self.step)

    def start_of(self, number: int) -> str:
        start = number * self.step
        if not is_moment(self.kind):
            return format(start.normalize(), "f" if -10 < start.adjusted() < 21 else "e")
        moment = pa.array([int(start)], pa.timestamp("us"))
        return to_text(moment if self.step % _DAY else moment.cast(pa.date32()))[0].as_py()

    def edges(self) -> list[str]:
        return [self.start_of(number) for number in range(self.numbers.start, self.numbers.stop + 1)]


def find_bins(connection: Connection, table: str, column: str, kind: pa.DataType, count: int) -> Bins | None:
    """About `count` intervals over the column's finite values, if it has any."""
    value = _as_double(column, kind)
    ends = f"SELECT min({value}) AS low, max({value}) AS high FROM {table} WHERE isfinite({value})"
    low, high = fetch(connection, ends).to_pylist()[0].values()
    if low is None:
        return None
    low, high = Decimal(low), Decimal(high)
    width = max((high - low) / count or Decimal(1), max(abs(low), abs(high)) * _FINEST, _SMALLEST)
    step = _round_step(width, kind)
    numbers = fetch(
        connection, f"SELECT {_number_sql('low', step)} AS a, {_number_sql('high', step)} AS b FROM ({ends})"
    )
    return Bins(kind, step, range(numbers["a"][0].as_py(), numbers["b"][0].as_py() + 1))


def _as_double(column: str, kind: pa.DataType) -> str:
    if kind == pa.float32():
        # Through its shortest text, so that 0.7 is not taken for 0.699999988.
        return f"{column}::VARCHAR::DOUBLE"
    return f"epoch_us({column})::DOUBLE" if is_moment(kind) else f"{column}::DOUBLE"


def _number_sql(value: str, step: Decimal) -> str:
    quotient = f"{value} / '{step}'::DOUBLE"
    # In binary, 0.3 / 0.1 falls just short of 3.
    return f"floor({f'round({quotient}, 9)' if step < 1 else quotient})::BIGINT"


def _round_step(width: Decimal, kind: pa.DataType) -> Decimal:
    if pa.types.is_date(kind) or (is_moment(kind) and width > _DAY):
        return _round_up(max(width / _DAY, Decimal(1))) * _DAY
    if is_moment(kind) and width > _SECOND:
        return Decimal(next(step for step in _CLOCK_STEPS if step >= width))
    return _round_up(max(width, Decimal(1)) if is_moment(kind) or pa.types.is_integer(kind) else width)


def _round_up(width: Decimal) -> Decimal:
    power = Decimal(10) ** math.floor(width.log10())
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= width)
