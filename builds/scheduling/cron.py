"""A cron expression names instants in a time zone. These functions return them all in UTC."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from common.errors import Refused

FIELDS = "minute, hour, day of month, month and day of week"

# This pattern matches a range of weekdays that ends on Sunday, and starts on another day or on 7.
_TO_SUNDAY = re.compile(r"\b(MON|TUE|WED|THU|FRI|SAT|[1-7])-(?:SUN|0)\b", re.IGNORECASE)

_zones = cache(available_timezones)


@cache
def zones_offered() -> list[str]:
    """Lists the zones by their present names. A browser's own list has Calcutta and Kiev, which are accepted too."""
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text("utf-8").splitlines()
    return ["UTC", *sorted(line.split("\t")[2] for line in lines if not line.startswith("#"))]


def check(expression: str, zone: str, now: datetime) -> None:
    if zone not in _zones():
        raise Refused(f"{zone!r} is not a time zone. One is named like Europe/Paris.")
    if len(expression.split()) != 5:
        raise Refused(f"A cron expression has five fields: {FIELDS}.")
    try:
        first = next(times_after(expression, zone, now), None)
        explain(expression)
    except CronSimError as error:
        raise Refused(f"{error} in the cron expression {expression!r}.") from None
    except (AssertionError, TypeError, ValueError):
        # Some forms, such as a step after "2#4", get past cronsim's own checks.
        raise Refused(f"The cron expression {expression!r} can't be read. Its fields are {FIELDS}.") from None
    if first is None:
        raise Refused(f"The cron expression {expression!r} names no time that will come.")


def explain(expression: str) -> str:
    return CronSim(_for_cronsim(expression), datetime.min).explain()


def times_after(expression: str, zone: str, moment: datetime) -> Iterator[datetime]:
    """Yields the expression's times after `moment`, in order and each once.

    What runs in every hour keeps its pace through a clock change. Anything else follows the wall clock: a time that
    is repeated counts the first time, and one that is skipped counts when the clocks jump.
    """
    expression, local = _for_cronsim(expression), moment.astimezone(ZoneInfo(zone))
    on_the_wall = CronSim(expression, local.replace(tzinfo=None))
    if len(on_the_wall.hours) == 24:
        minute, _, *days = expression.split()
        instants = (time.astimezone(UTC) for time in CronSim(" ".join([minute, "*", *days]), local))
    else:
        instants = (_first_instant(time, ZoneInfo(zone)) for time in on_the_wall)
    for instant in instants:
        if instant > moment:
            moment = instant
            yield instant


def _for_cronsim(expression: str) -> str:
    """Rewrites a range that ends on Sunday, since cronsim reads SUN as 0 and so MON-SUN as running backwards."""
    *others, weekdays = expression.split()
    return " ".join([*others, _TO_SUNDAY.sub(r"\1-7", weekdays)])


def _first_instant(wall: datetime, zone: ZoneInfo) -> datetime:
    """Returns when the clocks first show this time or a later one."""
    while (instant := wall.replace(tzinfo=zone, fold=0).astimezone(UTC)).astimezone(zone).replace(tzinfo=None) != wall:
        wall += timedelta(minutes=1)
    return instant
