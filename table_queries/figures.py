"""Means and the like are computed exactly, and written with no digit that the data lacks."""

import math
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtime.values.rules import scale_of
from runtime.values.types import MAX_DECIMAL_DIGITS, is_exact

LEAST_DIGITS = 6
LEAST_DECIMALS = 4
# This many digits survive a trip from text to the type and back.
_TRUE_DIGITS = {pa.float32(): 7, pa.float64(): 15}
_MANTISSA_BITS = 53
_COUNT = pa.decimal256(19, 0)

# `Counted` holds batches of finite numbers, each with how often it occurs.
Counted = Iterable[tuple[pa.Array, pa.Array]]


def mean_of(counted: Counted) -> Fraction | None:
    total, count = Fraction(0), 0
    for values, counts in counted:
        total, count = total + _total(values, counts), count + pc.sum(counts, min_count=0).as_py()
    return total / count if count else None


def deviation_of(counted: Counted, mean: Fraction) -> float | None:
    """Returns the sample's standard deviation, as Spark's stddev does. It is infinite if no double holds it."""
    norm, count = 0.0, 0
    for values, counts in counted:
        weights = counts.to_numpy()
        count += int(weights.sum())
        # Squares of large or small doubles would leave their range.
        with np.errstate(over="ignore"):
            norm = math.hypot(norm, *(_distances(values, mean) * np.sqrt(weights)).tolist())
    return norm / math.sqrt(count - 1) if count > 1 else None


def figure(number: Fraction | float, kind: pa.DataType | None = None) -> str:
    """Rounds a number for reading. `kind` is the type of the values that it comes from, and by default double."""
    kind = kind or pa.float64()
    if isinstance(number, float) and not math.isfinite(number):
        return "NaN" if math.isnan(number) else "-" * (number < 0) + "Infinity"
    top, bottom = number.as_integer_ratio()
    whole = Context(LEAST_DIGITS).divide(top, bottom).adjusted() + 1
    wanted = max(whole + max(LEAST_DECIMALS, scale_of(kind)), LEAST_DIGITS)
    context = Context(min(wanted, _TRUE_DIGITS.get(kind, wanted)))
    rounded = context.divide(top, bottom).normalize(context)
    # Zeros that only fill up to the point would pass for digits.
    is_written_out = is_exact(kind) or -10 < whole <= context.prec
    return format(rounded, ",f" if is_written_out else "e")


def _total(values: pa.Array, counts: pa.Array) -> Fraction:
    if is_exact(values.type):
        return Fraction(pc.sum(pc.multiply(_wide(values), counts.cast(_COUNT)), min_count=0).as_py())
    # A double is a whole number times a power of two.
    fractions, powers = np.frexp(values.cast(pa.float64()).to_numpy())
    wholes = pa.array(np.ldexp(fractions, _MANTISSA_BITS).astype(np.int64))
    terms = pa.table({"power": powers, "term": pc.multiply(_wide(wholes), counts.cast(_COUNT))})
    sums = terms.group_by("power", use_threads=False).aggregate([("term", "sum")]).to_pylist()
    return sum((int(each["term_sum"]) * Fraction(2) ** (each["power"] - _MANTISSA_BITS) for each in sums), Fraction(0))


def _distances(values: pa.Array, mean: Fraction) -> np.ndarray:
    """Measures from the type's nearest value to the mean, so that close large numbers keep their differences."""
    if not is_exact(values.type):
        return values.cast(pa.float64()).to_numpy() - float(mean) - float(mean - Fraction(float(mean)))
    wide, scale = _wide(values), scale_of(values.type)
    near = Decimal(f"{round(mean * 10**scale)}e-{scale}")
    return pc.subtract(wide, pa.scalar(near, wide.type)).cast(pa.float64()).to_numpy() - float(mean - Fraction(near))


def _wide(values: pa.Array) -> pa.Array:
    return values.cast(pa.decimal256(MAX_DECIMAL_DIGITS, scale_of(values.type)))
