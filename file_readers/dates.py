"""Text is read here as dates and times. A time with no zone is in UTC."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from file_readers.numbers import all_match
from runtime.values.types import INSTANT

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:length]: number for number, name in enumerate(MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
SHORT_YEAR = r"(?i)^\D*\d\d?[a-z]{0,2}[-/. ](\d\d?|[a-z]+)[-/. ]\d\d([ T,]|$)"
# These are dates only if the user says so: 1.2.10 may be a version, 10.30.15 a time and 12-11-10 a bank's code.
LIKE_A_CODE = r"^(\d\d?-\d\d?-|\d\.\d\d?\.|\d\d\.(\d|1[3-9]|[2-9]\d)\.)\d\d$"
ORDERS = {"dmy": ("day", "month", "year"), "mdy": ("month", "day", "year"), "ymd": ("year", "month", "day")}

ISO_DATE = r"[1-9]\d{3}-\d\d-\d\d"
ISO_TIME = rf"{ISO_DATE}[T ]\d\d:\d\d(:\d\d(\.\d{{1,6}})?)?"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
CLOCK = (
    r"(?:(?:T|,? +| at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})0*)?)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)? ?(?:Z|UTC|GMT)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?"
)
SPELLINGS = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?{day}{CLOCK}", re.IGNORECASE | re.ASCII)
    for day in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?|[a-z]{3,9})(?P=mark)(?P<day>\d\d?)",
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<next>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
        rf"{DAY}\.?[-/ ]?(?P<month>[a-z]{{3,9}})\.?,?[-/ ]?(?P<year>\d{{4}})",
        rf"{DAY}[-/ ](?P<month>[a-z]{{3,9}})[-/ ](?P<year>\d\d)",
        rf"(?P<month>[a-z]{{3,9}})\.?[- ]{DAY},?[- ](?P<year>\d{{4}})",
    )
]


def to_moment(values: pa.Array, order: str, century_start: int, target: pa.DataType) -> pa.Array:
    if all_match(values, rf"^{ISO_DATE}$"):
        return values.cast(pa.date32()).cast(target)
    if target != pa.date32() and all_match(values, rf"^{ISO_TIME}$"):
        return values.cast(pa.timestamp("us")).cast(target)
    if not all_match(values, rf"^{ISO_TIME}(Z|[-+]\d\d:\d\d)$"):
        values = pa.array([text and _iso(text, order, century_start) for text in values.to_pylist()], pa.string())
    moments = values.cast(INSTANT)
    result = moments.cast(pa.timestamp("us")).cast(target)
    if pc.any(pc.not_equal(result.cast(INSTANT), moments)).as_py():
        raise ValueError
    return result


def _iso(text: str, order: str, century_start: int) -> str:
    match = next(filter(None, (spelling.fullmatch(text.replace("\u202f", " ")) for spelling in SPELLINGS)), None)
    if match is None:
        raise ValueError
    part = match.groupdict("")
    if "first" in part:
        part |= zip(ORDERS[order], (part["first"], part["next"], part["year"]), strict=True)
    day, month, year, hour = part["day"], part["month"], int(part["year"]), int(part["hour"] or 0)
    if len(part["year"]) <= 2:
        year = century_start + (year - century_start) % 100
    if not year or (part["half"] and not 1 <= hour <= 12):
        raise ValueError
    if part["half"]:
        hour = hour % 12 + 12 * (part["half"].lower() == "p")
    clock = f"{hour:02}:{part['minute']:0>2}:{part['second']:0>2}.{part['fraction']:0<6}"
    return f"{year:04}-{MONTHS.get(month.lower()) or int(month):02}-{day:0>2}T{clock}{part['offset'] or 'Z'}"
