"""These entries take dates and timestamps apart, and move them along the calendar."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.moments import (
    MICROS_IN,
    MONTHS_IN,
    SECOND,
    chosen,
    from_micros,
    from_plain,
    micros,
    or_invalid,
    plain,
    times,
)
from runtime.accelerator.sql import let, raising
from runtime.accelerator.types import MOMENTS
from runtime.plans.trees import Tree

PARTS = {
    "Year": "year({})",
    "YearOfWeek": "isoyear({})",
    "Quarter": "quarter({})",
    "Month": "month({})",
    "MonthName": "strftime({}, '%b')",
    "WeekOfYear": "week({})",
    "DayOfYear": "dayofyear({})",
    "DayOfMonth": "day({})",
    "DayOfWeek": "dayofweek({}) + 1",
    "WeekDay": "isodow({}) - 1",
    "DayName": "strftime({}, '%a')",
    "Hour": "hour({})",
    "Minute": "minute({})",
    "Second": "second({})",
    "SecondWithFraction": "CAST(microsecond({}) AS DECIMAL(8, 0)) * 0.000001",
}
WEEKDAYS = {
    name[:length]: number
    for number, name in enumerate(("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"), 1)
    for length in (2, 3, None)
}
UNITS = {unit: unit for unit in (*MICROS_IN, *MONTHS_IN)}
TIMESTAMP_LEVELS = UNITS | {"dd": "day", "mm": "month", "mon": "month", "yy": "year", "yyyy": "year"}
DATE_LEVELS = {word: unit for word, unit in TIMESTAMP_LEVELS.items() if unit in ("week", *MONTHS_IN)}


@entry(*PARTS, takes=MOMENTS)
def _part(node: Tree, moment: Term) -> str:
    return PARTS[node.kind].format(plain(moment))


@entry("MakeDate")
def _make_date(node: Tree, year: Term, month: Term, day: Term) -> str:
    made = let(f"CASE WHEN day(made) = {day} THEN made END", made=f"make_date({year}, {month}, 1) + ({day} - 1)")
    valid = f"CASE WHEN {month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND 31 THEN {made} END"
    return raising(or_invalid(valid, year, month, day, fails=node["failOnError"]))


@entry("DateAdd", "DateSub")
def _add_days(node: Tree, day: Term, count: Term) -> str:
    return raising(f"{plain(day)} {'+' if node.kind == 'DateAdd' else '-'} CAST({count} AS INTEGER)")


@entry("AddMonths", "DateAddYMInterval", "TimestampAddYMInterval")
def _add_months(_: Tree, moment: Term, count: object) -> str:
    return raising(from_plain(f"{plain(moment)} + to_months(CAST({count} AS INTEGER))", moment.type))


@entry("TimestampAddInterval")
def _add_micros(_: Tree, moment: Term, count: object) -> str:
    return raising(from_micros(f"{micros(moment)} + {count}", moment.type))


@entry("TimestampAdd")
def _add_units(node: Tree, count: Term, moment: Term) -> str:
    unit = chosen(node, node["unit"], UNITS | {"dayofyear": "day"})
    if unit in MONTHS_IN:
        return _add_months(node, moment, times(count, MONTHS_IN[unit]))
    return _add_micros(node, moment, times(count, MICROS_IN[unit]))


@entry("LastDay")
def _last_day(_: Tree, day: Term) -> str:
    return raising(f"last_day({plain(day)})")


@entry("NextDay")
def _next_day(node: Tree, day: Term, name: Term) -> str:
    weekday = chosen(node, name.constant(node), WEEKDAYS)
    return raising(f"{plain(day)} + CAST(({weekday + 6} - isodow({day})) % 7 + 1 AS INTEGER)")


@entry("TruncDate")
def _truncate_date(node: Tree, day: Term, level: Term) -> str:
    return raising(f"date_trunc('{chosen(node, level.constant(node), DATE_LEVELS)}', {plain(day)})")


@entry("TruncTimestamp")
def _truncate_timestamp(node: Tree, level: Term, moment: Term) -> str:
    unit = chosen(node, level.constant(node), TIMESTAMP_LEVELS)
    return raising(from_plain(f"date_trunc('{unit}', {plain(moment)})", node.type))


@entry("DateDiff")
def _days_between(_: Tree, end: Term, start: Term) -> str:
    return raising(f"{plain(end)} - {plain(start)}")


@entry("SubtractDates", "SubtractTimestamps")
def _micros_between(_: Tree, end: Term, start: Term) -> str:
    return raising(f"{micros(end)} - {micros(start)}")


@entry("TimestampDiff")
def _units_between(node: Tree, start: Term, end: Term) -> str:
    """Java counts whole months between two dates, after it takes an unfinished day off the end."""
    unit = chosen(node, node["unit"], UNITS)
    if unit in MICROS_IN:
        return f"{_micros_between(node, end, start)} // {MICROS_IN[unit]}"
    last = f"CAST(since AS DATE) + CAST((epoch_us(until) - epoch_us(since)) // {MICROS_IN['day']} AS INTEGER)"
    months = let(f"({_months_apart('last_date', 'since')} * 32 + day(last_date) - day(since)) // 32", last_date=last)
    return raising(let(f"{months} // {MONTHS_IN[unit]}", since=plain(start), until=plain(end)))


@entry("MonthsBetween")
def _months_between(_: Tree, end: Term, start: Term, rounds: Term) -> str:
    def seconds_into_month(moment: str) -> str:
        return f"(epoch_us({moment}) - epoch_us(date_trunc('month', {moment}))) // {SECOND}"

    whole = f"CAST({_months_apart('until', 'since')} AS DOUBLE)"
    is_whole = "day(until) = day(since) OR day(CAST(until AS DATE) + 1) = 1 AND day(CAST(since AS DATE) + 1) = 1"
    exact = f"{whole} + CAST({seconds_into_month('until')} - {seconds_into_month('since')} AS DOUBLE) / {31 * 86_400}"
    parts = f"CASE {rounds} WHEN true THEN floor(({exact}) * 1e8 + 0.5) / 1e8 WHEN false THEN {exact} END"
    months = f"CASE WHEN ({is_whole}) AND {rounds} IS NOT NULL THEN {whole} ELSE {parts} END"
    return raising(let(months, since=plain(start), until=plain(end)))


def _months_apart(end: str, start: str) -> str:
    return f"((year({end}) - year({start})) * 12 + month({end}) - month({start}))"
