"""Text to dates and times. A time with no zone is in UTC."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from catalog.readers.numbers import all_match
from catalog.tables.types import INSTANT

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:length]: number for number, name in enumerate(MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
# As in POSIX: 68 is 2068, and 69 is 1969.
LAST_SHORT_YEAR = 68
SHORT_YEAR = r"^\d\d?[-/. ](\d\d?|[A-Za-z]+)[-/. ]\d\d( |$)"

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
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<next>\d\d?)(?P=mark)(?P<year>\d{4})",
        r"(?P<first>\d\d?)/(?P<next>\d\d?)/(?P<year>\d\d)",
        rf"{DAY}\.?[-/ ]?(?P<month>[a-z]{{3,9}})\.?,?[-/ ]?(?P<year>\d{{4}})",
        rf"{DAY}[-/ ](?P<month>[a-z]{{3,9}})[-/ ](?P<year>\d\d)",
        rf"(?P<month>[a-z]{{3,9}})\.?[- ]{DAY},?[- ](?P<year>\d{{4}})",
    )
]


def to_moment(values: pa.Array, order: str, target: pa.DataType) -> pa.Array:
    if all_match(values, rf"^{ISO_DATE}$"):
        return values.cast(pa.date32()).cast(target)
    if target != pa.date32() and all_match(values, rf"^{ISO_TIME}$"):
        return values.cast(pa.timestamp("us")).cast(target)
    if not all_match(values, rf"^{ISO_TIME}(Z|[-+]\d\d:\d\d)$"):
        values = pa.array([text and _iso(text, order) for text in values.to_pylist()], pa.string())
    moments = values.cast(INSTANT)
    result = moments.cast(pa.timestamp("us")).cast(target)
    if pc.any(pc.not_equal(result.cast(INSTANT), moments)).as_py():
        raise ValueError
    return result


def _iso(text: str, order: str) -> str:
    match = next(filter(None, (spelling.fullmatch(text.replace("\u202f", " ")) for spelling in SPELLINGS)), None)
    if match is None:
        raise ValueError
    part = match.groupdict("")
    if "first" in part:
        day, month = (part["first"], part["next"]) if order == "dmy" else (part["next"], part["first"])
    else:
        day, month = part["day"], part["month"]
    year, hour = int(part["year"]), int(part["hour"] or 0)
    if len(part["year"]) == 2:
        year += 2000 if year <= LAST_SHORT_YEAR else 1900
    if not year or (part["half"] and not 1 <= hour <= 12):
        raise ValueError
    if part["half"]:
        hour = hour % 12 + 12 * (part["half"].lower() == "p")
    clock = f"{hour:02}:{part['minute']:0>2}:{part['second']:0>2}.{part['fraction']:0<6}"
    return f"{year:04}-{MONTHS.get(month.lower()) or int(month):02}-{day:0>2}T{clock}{part['offset'] or 'Z'}"
