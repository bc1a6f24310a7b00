"""Each of MySQL's types has its Arrow type here, with the SQL that reads it whole and the way from its text."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pymysql.constants import FIELD_TYPE, FLAG

from runtime.connectors.mysql.session import quoted
from runtime.connectors.relations import no_place, shown
from runtime.connectors.rowwise import decimal_type
from runtime.values.types import INSTANT, MAX_DECIMAL_DIGITS, canonical, is_moment, spark_name

_BINARY_CHARSET = 63
# A double's scale is below this only if its column rounds.
_ANY_SCALE = 31
_INTEGERS = {
    FIELD_TYPE.TINY: ("tinyint", pa.int8(), pa.uint8()),
    FIELD_TYPE.SHORT: ("smallint", pa.int16(), pa.uint16()),
    FIELD_TYPE.INT24: ("mediumint", pa.int32(), pa.int32()),
    FIELD_TYPE.LONG: ("int", pa.int32(), pa.uint32()),
    FIELD_TYPE.LONGLONG: ("bigint", pa.int64(), pa.uint64()),
}
_PLAIN = {
    FIELD_TYPE.DATE: ("date", pa.date32()),
    FIELD_TYPE.DATETIME: ("datetime", pa.timestamp("us")),
    FIELD_TYPE.TIMESTAMP: ("timestamp", INSTANT),
    FIELD_TYPE.TIME: ("time", pa.duration("us")),
    FIELD_TYPE.JSON: ("json", pa.string()),
    FIELD_TYPE.NULL: ("null", pa.string()),
}
_TIME = r"^(?P<sign>-?)(?P<hours>\d+):(?P<minutes>\d\d):(?P<seconds>[\d.]+)$"


@dataclass(frozen=True)
class Column:
    name: str
    source_type: str
    kind: pa.DataType
    # This SQL gives the values that are read.
    value: str
    # This SQL gives them in a form that can be cast to text.
    printable: str

    def as_text(self) -> "Column":
        return replace(self, kind=pa.string(), value=f"CONVERT({self.printable} USING utf8mb4)")

    def converted(self, texts: pa.Array) -> pa.Array:
        try:
            return _convert(texts, self.kind)
        except pa.ArrowInvalid:
            value = self._first_misfit(texts).decode(errors="backslashreplace")
            raise no_place(self.name, shown(value), spark_name(self.kind)) from None

    def _first_misfit(self, texts: pa.Array) -> bytes:
        while half := len(texts) // 2:
            try:
                _convert(texts[:half], self.kind)
                texts = texts[half:]
            except pa.ArrowInvalid:
                texts = texts[:half]
        return bytes(texts[0].as_py())


def column_of(field: Any) -> Column:
    """Takes PyMySQL's description of a result's column, which is alike for a table, a view and a query."""
    code, name, is_unsigned = field.type_code, quoted(field.name), bool(field.flags & FLAG.UNSIGNED)

    def column(source_type: str, kind: pa.DataType, value: str = name, printable: str = name) -> Column:
        return Column(field.name, source_type, kind, value, printable)

    if code in _INTEGERS:
        word, signed, unsigned = _INTEGERS[code]
        return column(f"{word} unsigned", canonical(unsigned)) if is_unsigned else column(word, signed)
    if code in _PLAIN:
        return column(*_PLAIN[code])
    match code:
        case FIELD_TYPE.DECIMAL | FIELD_TYPE.NEWDECIMAL:
            # The length counts the point and the sign.
            precision = max(1, field.scale, field.length - (field.scale > 0) - (not is_unsigned))
            return column(f"decimal({precision},{field.scale})", decimal_type(precision, field.scale))
        case FIELD_TYPE.FLOAT:
            # The server prints six digits of a float, and all those of a double.
            return column("float", pa.float32(), f"({name} * 1e0)")
        case FIELD_TYPE.DOUBLE:
            return column("double", pa.float64(), name if field.scale >= _ANY_SCALE else f"({name} * 1e0)")
        case FIELD_TYPE.YEAR:
            # Compared with a year, 5 would mean 2005.
            return column("year", pa.int16(), f"CAST({name} AS SIGNED)")
        case FIELD_TYPE.BIT:
            kind = {1: pa.bool_(), 64: canonical(pa.uint64())}.get(field.length, pa.int64())
            return column(f"bit({field.length})", kind, *[f"CAST({name} AS UNSIGNED)"] * 2)
        case FIELD_TYPE.GEOMETRY:
            # MySQL 8 would put the latitude first. MariaDB skips this comment.
            shape = f"{name} /*!80000 , 'axis-order=long-lat' */"
            return column("geometry", pa.binary(), f"ST_AsBinary({shape})", f"ST_AsText({shape})")
    if field.charsetnr == _BINARY_CHARSET:
        return column("binary", pa.binary(), printable=f"HEX({name})")
    return column("text", pa.string())


def _convert(raw: pa.Array, kind: pa.DataType) -> pa.Array:
    if kind == pa.binary():
        return raw
    texts = raw.cast(pa.string())
    if kind == pa.float32():
        return texts.cast(pa.float64()).cast(kind)
    if pa.types.is_decimal(kind) and kind.precision == MAX_DECIMAL_DIGITS:
        return _narrowed(texts, kind)
    if pa.types.is_duration(kind):
        return _durations(texts)
    if is_moment(kind):
        moments = texts.cast(pa.timestamp("us"))
        # MySQL's year 0 has no leap day, so its days are not those of Spark's calendar.
        if pc.any(pc.less(moments, datetime.min)).as_py():
            raise pa.ArrowInvalid
        return moments.cast(kind)
    return texts.cast(kind)


def _narrowed(texts: pa.Array, kind: pa.Decimal128Type) -> pa.Array:
    """Arrow does not notice that it overflows while it parses more than 38 digits, so it is given no more."""
    whole, scale = kind.precision - kind.scale, kind.scale
    fitting = rf"^(-?)0*(\d{{0,{whole}}})(?:(\.\d{{0,{scale}}})0*)?$"
    if not pc.all(pc.match_substring_regex(texts, fitting), min_count=0).as_py():
        raise pa.ArrowInvalid
    return pc.replace_substring_regex(texts, fitting, r"\10\2\3").cast(kind)


def _durations(texts: pa.Array) -> pa.Array:
    sign, hours, minutes, seconds = pc.extract_regex(texts, _TIME).flatten()
    all_minutes = pc.add(pc.multiply(hours.cast(pa.int64()), 60), minutes.cast(pa.int64()))
    rest = pc.round(pc.multiply(seconds.cast(pa.float64()), 1e6)).cast(pa.int64())
    size = pc.add(pc.multiply(all_minutes, 60_000_000), rest)
    return pc.if_else(pc.equal(sign, "-"), pc.negate(size), size).cast(pa.duration("us"))
