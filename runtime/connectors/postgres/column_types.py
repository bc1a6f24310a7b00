"""Each of PostgreSQL's types is read as one Arrow type, by SQL that also finds the values which have no place in it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import pyarrow as pa

from runtime.connectors.postgres import spotting
from runtime.values.types import INSTANT, MAX_DECIMAL_DIGITS

# PostgreSQL gives an average or a quotient 20 decimals, unless it is below about 0.0001.
FREE_SCALE = 20
_BIGINT_DIGITS = 18


@dataclass(frozen=True)
class SourceType:
    """This is a type with its domains resolved. One that PostgreSQL does not have built in has no name here."""

    name: str = ""
    # The modifier holds a numeric's precision and scale.
    modifier: int = -1
    is_array: bool = False


@dataclass(frozen=True)
class Reading:
    """Each text is SQL, in which {0} stands for the column."""

    kind: pa.DataType
    # The driver is sent this, which Arrow can cast to `kind`.
    sent: str
    # This is true of a value that has no place in `kind`.
    misfit: str = ""
    # This is `Dialect.whole`, for a value that has a place.
    whole: str = ""
    # This is `Dialect.ordered`, where it differs from what is sent.
    ordered: str = ""
    # This finds a misfit among the values that were sent, so that the server need not look.
    spot: Callable[[pa.Array], str | None] | None = None


def _integer(kind: pa.DataType, name: str) -> Reading:
    return Reading(kind, f"{{0}}::{name}", whole="{0}::int8")


def _moment(kind: pa.DataType, name: str, whole: str) -> Reading:
    misfit = "{0} < '0001-01-01Z' OR {0} >= '10000-01-01Z'"
    return Reading(kind, f"{{0}}::{name}", misfit, whole, spot=spotting.outside_the_years)


def _timestamp(kind: pa.DataType, name: str) -> Reading:
    # Doubles are quickest, and exact to the microsecond in these years. The stored count starts in the year 2000.
    near = "(date_part('epoch', {0}) * 1e6::float8)::int8"
    far = f"('x' || encode({name}_send({{0}}), 'hex'))::bit(64)::int8 + 946684800000000"
    whole = f"CASE WHEN {{0}} BETWEEN '1970-01-01Z' AND '2100-01-01Z' THEN {near} ELSE {far} END"
    return _moment(kind, name, whole)


def _interval() -> Reading:
    """A month has no fixed length. The driver's own reading ends at 292 years."""
    lengths = {"day": 86_400_000_000, "hour": 3_600_000_000, "minute": 60_000_000, "microseconds": 1}
    length = " + ".join(f"date_part('{unit}', {{0}})::numeric * {each}" for unit, each in lengths.items())
    misfit = f"date_trunc('month', {{0}}) <> '0' OR abs({length}) >= {2**63}"
    return Reading(pa.duration("us"), f"CASE WHEN NOT ({misfit}) THEN ({length})::int8 END", misfit)


_TEXT = Reading(pa.string(), "{0}::text")
_READINGS = {
    "bool": Reading(pa.bool_(), "{0}::bool"),
    "int2": _integer(pa.int16(), "int2"),
    "int4": _integer(pa.int32(), "int4"),
    "int8": _integer(pa.int64(), "int8"),
    "oid": _integer(pa.int64(), "int8"),
    "float4": Reading(pa.float32(), "{0}::float4"),
    "float8": Reading(
        pa.float64(), "{0}::float8", whole="CASE WHEN abs({0}) < 1e15::float8 THEN floor({0} * 1000)::int8 END"
    ),
    "bytea": Reading(pa.binary(), "{0}::bytea"),
    "date": _moment(pa.date32(), "date", "({0} - date '1970-01-01')::int8"),
    "time": Reading(pa.time64("us"), "{0}::time", "{0} = '24:00'"),
    "timestamp": _timestamp(pa.timestamp("us"), "timestamp"),
    "timestamptz": _timestamp(INSTANT, "timestamptz"),
    "interval": _interval(),
    # A cast to text would trim the first of these and add /32 to the second, unlike what psql shows.
    "bpchar": Reading(pa.string(), "textin(bpcharout({0}))"),
    "inet": Reading(pa.string(), "textin(inet_out({0}))"),
}


def reading_of(source: SourceType, money_scale: int, *, as_text: bool) -> Reading:
    if source.name == "numeric":
        single = _numeric(source.modifier)
    elif source.name == "money":
        single = _decimal(_BIGINT_DIGITS + 1, money_scale)
    elif source.name == "interval" and source.is_array:
        # Inside an array, all but Spark would show a stored interval as a bare number.
        single = _TEXT
    else:
        single = _READINGS.get(source.name, _TEXT)
    reading = _array(single) if source.is_array else single
    return _TEXT if as_text and reading.kind != pa.string() else reading


def _numeric(modifier: int) -> Reading:
    if modifier < 0:
        return _narrowed(FREE_SCALE)
    # The scale is a signed number of 11 bits, and may exceed the precision.
    precision, scale = (modifier - 4) >> 16, (((modifier - 4) & 0x7FF) ^ 0x400) - 0x400
    before, after = max(precision - scale, 0), max(scale, 0)
    if before + after > MAX_DECIMAL_DIGITS:
        return _narrowed(min(after, max(FREE_SCALE, MAX_DECIMAL_DIGITS - before)))
    return replace(_decimal(before + after, after), misfit="{0} = 'NaN'", spot=spotting.not_a_number)


def _decimal(precision: int, scale: int) -> Reading:
    """The server spells a number several times as fast as the driver does."""
    digits = f"{{0}}::numeric * 1e{scale}"
    whole = f"({digits})::int8" if precision <= _BIGINT_DIGITS else f"trunc({digits})"
    return Reading(pa.decimal128(precision, scale), "{0}::numeric::text", whole=whole, ordered="{0}::numeric")


def _narrowed(scale: int) -> Reading:
    """The source's type holds more digits than any of Spark's. Rounding drops only zeros, which Arrow would count."""
    rounded, kind = f"round({{0}}, {scale})", pa.decimal128(MAX_DECIMAL_DIGITS, scale)
    misfit = f"abs({{0}}) >= 1e{MAX_DECIMAL_DIGITS - scale} OR {{0}} <> {rounded}"
    return Reading(kind, f"{rounded}::text", misfit, f"trunc({{0}} * 1e{scale})", ordered="{0}")


def _array(element: Reading) -> Reading:
    """The driver would flatten an array of several dimensions, and forget where its numbering starts."""
    elements = "FROM (SELECT unnest({0}) AS element) AS elements"
    misfit = "array_ndims({0}) > 1 OR array_lower({0}, 1) <> 1"
    if element.misfit:
        misfit += f" OR EXISTS (SELECT {elements} WHERE {element.misfit.format('element')})"
    if re.fullmatch(r"\{0\}::\w+", element.sent):
        sent = f"{element.sent}[]"
    else:
        sent = f"CASE WHEN {{0}} IS NOT NULL THEN ARRAY(SELECT {element.sent.format('element')} {elements}) END"
    return Reading(pa.list_(element.kind), sent, misfit)
