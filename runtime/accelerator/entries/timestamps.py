"""These entries turn dates and timestamps into each other, into counts since 1970, and back."""

import re

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.moments import (
    DATES,
    EPOCH,
    MICROS_IN,
    SECOND,
    TIMESTAMPS,
    from_micros,
    micros,
    plain,
    times,
)
from runtime.accelerator.sql import let, raising
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import UTC
from runtime.accelerator.types import DECIMALS, FLOATS, INTEGERS, MOMENTS, digits
from runtime.plans.trees import Tree

INSTANTS = frozenset({"timestamp"})
TO_COUNT = {"UnixSeconds": SECOND, "UnixMillis": 1000, "UnixMicros": 1, "Cast": SECOND}
FROM_COUNT = {"SecondsToTimestamp": SECOND, "MillisToTimestamp": 1000, "MicrosToTimestamp": 1, "Cast": SECOND}
OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?[0-9]|1[0-7])(?::([0-5][0-9]))?")


@entry("Cast", takes=TIMESTAMPS, gives=DATES)
def _timestamp_to_date(_: Tree, moment: Term) -> str:
    return plain(moment)


@entry("Cast", takes=MOMENTS, gives=TIMESTAMPS)
def _moment_to_timestamp(node: Tree, moment: Term) -> str:
    return raising(from_micros(micros(moment), node.type))


@entry("UnixDate")
def _date_to_count(_: Tree, day: Term) -> str:
    return f"{plain(day)} - {EPOCH}"


@entry("DateFromUnixDate")
def _count_to_date(_: Tree, days: Term) -> str:
    return f"{EPOCH} + {days}"


@entry(*TO_COUNT, takes=INSTANTS, gives=INTEGERS)
def _timestamp_to_count(node: Tree, moment: Term) -> str:
    """Spark rounds down, and DuckDB's division toward zero."""
    unit = TO_COUNT[node.kind]
    count = let(f"micros // {unit} - CAST(micros % {unit} < 0 AS BIGINT)", micros=micros(moment))
    return count if node.type == "bigint" else raising(count)


@entry("Cast", takes=INSTANTS, gives=FLOATS)
def _timestamp_to_float(_: Tree, moment: Term) -> str:
    return f"CAST({micros(moment)} AS DOUBLE) / {SECOND}"


@entry(*FROM_COUNT, takes=INTEGERS, gives=INSTANTS)
def _count_to_timestamp(node: Tree, count: Term) -> str:
    return raising(from_micros(times(count, FROM_COUNT[node.kind]), node.type))


@entry("Cast", "SecondsToTimestamp", takes={"double"}, gives=INSTANTS)
def _double_to_timestamp(node: Tree, seconds: Term) -> str:
    whole = f"CAST(trunc({seconds} * {SECOND}) AS BIGINT)"
    if node.fields.get("evalMode") != "ANSI":
        whole = f"CASE WHEN isfinite({seconds}) THEN {whole} END"
    return raising(from_micros(whole, node.type))


@entry("Cast", takes=DECIMALS, gives=INSTANTS)
def _decimal_to_timestamp(node: Tree, seconds: Term) -> str:
    """Spark may round a product of more than 34 digits."""
    precision, scale = digits(seconds.type)
    if precision > 27:
        raise unlisted(f"a cast from {seconds.type} to timestamp")
    whole = f"CAST(trunc(CAST({seconds} AS DECIMAL(38, {scale})) * {SECOND}) AS BIGINT)"
    return raising(from_micros(whole, node.type))


@entry("FromUTCTimestamp", "ToUTCTimestamp")
def _shift_zone(node: Tree, moment: Term, zone: Term) -> str:
    sign = "+" if node.kind == "FromUTCTimestamp" else "-"
    return raising(from_micros(f"{micros(moment)} {sign} ({_offset(node, zone)})", node.type))


@entry("ConvertTimezone")
def _convert_zone(node: Tree, source: Term, target: Term, moment: Term) -> str:
    return raising(from_micros(f"{micros(moment)} + ({_offset(node, target) - _offset(node, source)})", node.type))


def _offset(node: Tree, zone: Term) -> int:
    """Only a fixed offset is certain, since Java and DuckDB each have their own table of the world's zones."""
    name = str(zone.constant(node))
    if name in UTC:
        return 0
    if not (match := OFFSET.fullmatch(name)):
        raise unlisted(f"{node['function']} in the time zone {name}")
    return int(f"{match[1]}1") * (int(match[2]) * 60 + int(match[3] or 0)) * MICROS_IN["minute"]
