"""These entries cast dates and timestamps to text, and read the ISO spellings.

DuckDB's casts accept much that Spark's don't, so they only get text that a regular expression has passed.
"""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.moments import (
    DATES,
    MICROS_IN,
    TIMESTAMPS,
    from_micros,
    leave_to_spark,
    or_invalid,
    plain,
)
from runtime.accelerator.sql import let, quoted
from runtime.accelerator.types import MOMENTS, TEXT
from runtime.plans.trees import Tree

DATE = r"\d{4}-\d\d?-\d\d?"
MINUTE = r"[ T](?:[01]?\d|2[0-3]):[0-5]\d"
SECONDS = r":[0-5]\d(?:\.\d{1,9})?"
LOCAL = f"{DATE}(?:{MINUTE}(?:{SECONDS})?)?"
OFFSET = r"[+-](?:0\d|1[0-7])(?::?[0-5]\d)?"
ZONED = f"{DATE}{MINUTE}{SECONDS} ?(?:Z|UTC|{OFFSET})"
# Spark reads nothing that these don't match. It first trims spaces and control characters.
ANY_DATE = r"(?s)[^!-~]*[+-]?\d{4,7}(-\d\d?(-\d\d?([ T].*)?)?)?[^!-~]*"
ANY_TIMESTAMP = rf"{ANY_DATE}|[^!-~]*(T\d|\d\d?:).*"
RARE = leave_to_spark("a rare spelling of a date or time")


@entry("Cast", takes=MOMENTS, gives=TEXT)
def _moment_to_text(_: Tree, moment: Term) -> str:
    return plain(moment)


@entry("Cast", takes=TEXT, gives=DATES)
def _text_to_date(node: Tree, text: Term) -> str:
    """Spark ignores what follows the date after a space or a T."""
    day = by_spelling(
        text,
        [
            (DATE, f"TRY_CAST({text} AS DATE)"),
            (r"\d{4}-\d\d-\d\d[ T].*", f"TRY_CAST(left({text}, 10) AS DATE)"),
            (rf"\s*{DATE}(?:[ T].*)?\s*", f"TRY_CAST(regexp_extract({text}, '{DATE}') AS DATE)"),
            (ANY_DATE, RARE),
        ],
    )
    return or_invalid(day, text, fails=node["evalMode"] == "ANSI")


@entry("Cast", takes=TEXT, gives=TIMESTAMPS)
def _text_to_timestamp(node: Tree, text: Term) -> str:
    """A timestamp_ntz drops the offset."""
    local = f"epoch_us(TRY_CAST(regexp_extract({text}, '{LOCAL}') AS TIMESTAMP))"
    minutes = let(
        "if(zone = '', 0, CAST(zone[1:3] AS BIGINT) * 60 + CAST(zone[1] || '0' || zone[4:] AS BIGINT))",
        zone=f"replace(regexp_extract({text}, '{OFFSET}$'), ':', '')",
    )
    micros = by_spelling(
        text,
        [
            (LOCAL, f"epoch_us(TRY_CAST({text} AS TIMESTAMP))"),
            (ZONED, f"{local} - {minutes} * {MICROS_IN['minute']}" if node.type == "timestamp" else local),
            (rf"\s*{LOCAL}\s*", local),
            (ANY_TIMESTAMP, RARE),
        ],
    )
    return from_micros(or_invalid(micros, text, fails=node["evalMode"] == "ANSI"), node.type)


def by_spelling(text: Term, values: list[tuple[str, str]]) -> str:
    """Gives the value of the first regular expression that matches all of the text, or null."""
    branches = (f"WHEN regexp_full_match({text}, {quoted(spelling)}) THEN {value}" for spelling, value in values)
    return f"CASE {' '.join(branches)} END"
