from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise, takewhile
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builds.scheduling import cron, triggers, wording
from builds.scheduling.triggers import Trigger
from common.errors import Refused
from tests.support.server import ROOT

MINUTE = timedelta(minutes=1)
# The eves of clock changes: at two, at midnight, by half an hour, by two hours, and a whole day skipped.
CHANGES = [
    ("America/New_York", "2024-03-09"),
    ("America/New_York", "2024-11-02"),
    ("America/Santiago", "2024-04-06"),
    ("America/Santiago", "2024-09-07"),
    ("Australia/Lord_Howe", "2024-04-06"),
    ("Australia/Lord_Howe", "2024-10-05"),
    ("Antarctica/Troll", "2024-10-26"),
    ("Pacific/Apia", "2011-12-29"),
    ("UTC", "2024-02-28"),
]
changes = st.sampled_from(CHANGES)
minutes = st.sets(st.sampled_from([0, 15, 30, 45, 59]), min_size=1)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def listed(numbers):
    return ",".join(map(str, numbers))


def within_two_days(expression, zone, start):
    return list(takewhile(lambda time: time <= start + timedelta(days=2), cron.times_after(expression, zone, start)))


def every_minute(start):
    return (start + MINUTE * count for count in range(1, 2 * 24 * 60 + 1))


@settings(max_examples=60)
@given(changes, minutes, st.sets(st.sampled_from([0, 1, 2, 3, 12, 23]), min_size=1))
def test_a_time_fires_when_the_wall_clock_first_reaches_it(change, minutes, hours):
    zone, start = ZoneInfo(change[0]), utc(change[1])
    expected, highest = [], start.astimezone(zone).replace(tzinfo=None)
    for instant in every_minute(start):
        reached = False
        while highest < instant.astimezone(zone).replace(tzinfo=None):
            highest += MINUTE
            reached |= highest.minute in minutes and highest.hour in hours
        expected += [instant] * reached
    assert within_two_days(f"{listed(minutes)} {listed(hours)} * * *", change[0], start) == expected


@settings(max_examples=30)
@given(changes, minutes, st.sampled_from(["*", "0-23", "*/1"]))
def test_what_runs_every_hour_keeps_its_pace(change, minutes, hours):
    zone, start = ZoneInfo(change[0]), utc(change[1])
    found = within_two_days(f"{listed(minutes)} {hours} * * *", change[0], start)
    assert all(time.astimezone(zone).minute in minutes for time in found)
    assert max(later - earlier for earlier, later in pairwise(found)) <= MINUTE * 90
    if change[0] != "Australia/Lord_Howe":
        assert found == [time for time in every_minute(start) if time.astimezone(zone).minute in minutes]


@given(changes, st.sampled_from(["30 1 * * *", "*/20 2 * * *", "15 */12 * * *"]), st.integers(0, 47 * 3600))
def test_the_times_do_not_depend_on_when_the_scheduler_looks(change, expression, seconds):
    zone, start = change[0], utc(change[1])
    looks = start + timedelta(seconds=seconds)
    later = (time for time in cron.times_after(expression, zone, start) if time > looks)
    assert list(islice(cron.times_after(expression, zone, looks), 3)) == list(islice(later, 3))


def test_a_skipped_time_fires_once_and_so_does_a_repeated_one():
    spring = within_two_days("30 2 * * *", "America/New_York", utc("2024-03-10"))
    autumn = within_two_days("30 1 * * *", "America/New_York", utc("2024-11-03"))
    assert spring == [utc("2024-03-10T07:00"), utc("2024-03-11T06:30")]
    assert autumn == [utc("2024-11-03T05:30"), utc("2024-11-04T06:30")]


@pytest.mark.parametrize(
    ("expression", "zone", "cause"),
    [
        ("* * * * * *", "UTC", "five fields"),
        ("61 * * * *", "UTC", "Bad minute"),
        ("0 0 30 2 *", "UTC", "Bad day-of-month"),
        ("0 0 */28 2 1#2", "UTC", "no time that will come"),
        ("0 0 * * *", "../etc/passwd", "not a time zone"),
    ],
)
def test_a_bad_time_is_refused_with_its_cause(expression, zone, cause):
    with pytest.raises(Refused, match=cause):
        cron.check(expression, zone, utc("2030-01-01"))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("MON-SUN", "1-7"),
        ("fri-sun", "5-7"),
        ("6-0", "6-7"),
        ("TUE,SAT-SUN", "2,6-7"),
        ("MON-SUN/2", "1-7/2"),
        ("SUN-SUN", "0"),
    ],
)
def test_a_range_of_weekdays_can_end_on_sunday(written, plain):
    def times(weekdays):
        return list(islice(cron.times_after(f"0 9 * * {weekdays}", "UTC", utc("2030-01-01")), 10))

    cron.check(f"0 9 * * {written}", "UTC", utc("2030-01-01"))
    assert times(written) == times(plain)
    assert "Sunday" in cron.explain(f"0 9 * * {written}")


@pytest.mark.parametrize(
    ("expression", "says", "days"),
    [("0 0 1 * MON", "either matches", [1, 7, 14, 21]), ("0 0 */2 * MON", "both must match", [7, 21, 11, 25])],
)
def test_the_two_day_fields_combine_as_the_manual_says(expression, says, days):
    [row] = [line for line in (ROOT / "docs/schedules.md").read_text().splitlines() if f"| `{expression}` |" in line]
    assert says in row
    assert [time.day for time in islice(cron.times_after(expression, "UTC", utc("2029-12-31")), 4)] == days


@given(st.lists(st.text("012*/,-L#W", min_size=1, max_size=4), min_size=2, max_size=2))
def test_any_expression_is_either_refused_or_can_be_worded(fields):
    expression = f"0 0 {fields[0]} * {fields[1]}"
    try:
        cron.check(expression, "UTC", utc("2030-01-01"))
    except Refused:
        return
    assert cron.explain(expression).startswith("At 00:00")


def test_a_trigger_in_words():
    named, hidden = uuid4(), uuid4()
    twice = {"kind": "time", "cron": "15 */12 * * *", "zone": "Europe/Paris"}
    events = [{"kind": "data", "datasets": [named, hidden]}, {"kind": "logic"}]

    def words(mode, *conditions):
        return wording.describe(Trigger(mode=mode, conditions=conditions), {named: "flights"})

    assert words("any", twice, {"kind": "data"}) == (
        "At minute 15 past every 12th hour (Europe/Paris), or when an input updates."
    )
    assert words("all", *events) == (
        "Once flights or a dataset that you can't view has updated and the logic has changed since its last run."
    )


def test_two_times_that_coincide_are_listed_once():
    both = Trigger(conditions=[{"kind": "time", "cron": f"0 */{step} * * *"} for step in (2, 3)])
    assert [time.hour for time in triggers.next_times(both, utc("2030-01-01"), 5)] == [2, 3, 4, 6, 8]
