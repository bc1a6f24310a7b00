"""The entries for dates and timestamps share these conversions.

DuckDB computes with a TIMESTAMPTZ through ICU, which is slow and has another calendar, so entries use a plain
TIMESTAMP or microseconds. DuckDB also takes the extreme values for infinity, so each operand's year is checked.
That check has no mark, since Spark gives the year of any date: an entry is `raising` only if Spark can fail in it.
"""

from collections.abc import Mapping
from typing import TypeVar

from runtime.accelerator.allow_list import Term
from runtime.accelerator.sql import STEPS_ASIDE, literal, quoted, step_aside
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import UTC
from runtime.plans.trees import Tree

Meaning = TypeVar("Meaning")

DATES = frozenset({"date"})
TIMESTAMPS = frozenset({"timestamp", "timestamp_ntz"})
EPOCH = "DATE '1970-01-01'"
SECOND, DAY = 1_000_000, 86_400_000_000
MICROS_IN = {
    "microsecond": 1,
    "millisecond": 1000,
    "second": SECOND,
    "minute": 60 * SECOND,
    "hour": 3600 * SECOND,
    "day": DAY,
    "week": 7 * DAY,
}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
# These are the first days of the years 1 and 10000.
FIRST_DAY, END_DAY = -719_162, 2_932_897


def leave_to_spark(at: str) -> str:
    """Steps aside at a value that Spark does not fail at, so DuckDB may skip the row."""
    return f"error({quoted(STEPS_ASIDE + at)})"


def within_years(sql: str, kind: str) -> str:
    first, end = (literal(day * (1 if kind == "date" else DAY), kind) for day in (FIRST_DAY, END_DAY))
    return (
        f"CASE WHEN {sql} < {first} OR {sql} >= {end} THEN {leave_to_spark('a year outside 1 to 9999')} ELSE {sql} END"
    )


def micros(moment: Term) -> str:
    return f"epoch_us({within_years(moment.sql, moment.type)})"


def plain(moment: Term) -> str:
    """Returns a DATE or a TIMESTAMP."""
    if moment.type == "timestamp":
        return f"make_timestamp({micros(moment)})"
    return within_years(moment.sql, moment.type)


def from_micros(sql: str, kind: str) -> str:
    return f"make_timestamp{'tz' * (kind == 'timestamp')}({sql})"


def from_plain(sql: str, kind: str) -> str:
    return from_micros(f"epoch_us({sql})", kind) if kind == "timestamp" else sql


def times(count: object, unit: int) -> str:
    return f"(CAST({count} AS BIGINT) * {unit})"


def or_invalid(value: str, *operands: Term, fails: bool) -> str:
    """`value` is null for operands that make no date. Spark gives null for them too, unless it `fails`."""
    if not fails:
        return value
    given = " AND ".join(f"{operand} IS NOT NULL" for operand in operands)
    return f"COALESCE({value}, CASE WHEN {given} THEN {step_aside('an invalid date or time')} END)"


def chosen(node: Tree, word: object, meanings: Mapping[str, Meaning]) -> Meaning:
    """Looks up a unit or a day's name, which Spark reads in either case."""
    if not isinstance(word, str) or word.lower() not in meanings or not word.isascii():
        raise unlisted(f"{node['function']} with {word!r}")
    return meanings[word.lower()]


def require_utc(node: Tree) -> None:
    """The translator checks the zone only where it sees a timestamp."""
    if node["timeZoneId"] not in UTC:
        raise unlisted(f"{node['function']} in the time zone {node['timeZoneId']}")
