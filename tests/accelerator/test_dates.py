import random

import pyarrow as pa
import pytest

from runtime.accelerator.entries.moments import DAY, END_DAY, FIRST_DAY
from runtime.accelerator.translation import KeptOnSpark
from tests.accelerator.engines import exact

LEVELS = ("microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year")
PATTERNS = (
    *("yyyy-MM-dd HH:mm:ss.SSSSSS", "yyyyMMddHHmmss", "M/d/yy h:mm a", "dd-MMM-yyyy", "MMMM d, yyyy", "H:m:s"),
    *("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", "ddMMyyyy", "yyyy-MM"),
)
ISO_TEXTS = [
    *("2020-02-29", "2020-1-5", " 2020-02-29 ", "1582-10-10", "0001-01-01", "9999-12-31 23:59:59.9999999"),
    *("2020-02-29 1:02", "2020-02-29T01:02:03Z", "2020-02-29T01:02:03.5-00:30", "2020-02-29 01:02:03 +0545"),
    *("2021-02-29", "0000-00-00", "0000-00-00 00:00:00", "2020-13-01", "20200229", "2020/02/29", "2020-02-29x"),
    *("", "N/A", "TBD", "unknown", "infinity", "epoch", "today", "日本語", None),
]


def ordinary_table(rows):
    """Pairs of moments lie near each other, and often at the end of a month, where the rules differ."""
    chance = random.Random(0)
    month_ends = [FIRST_DAY, END_DAY - 1, -141_430, -1, 18_291, 18_321, 18_352, 18_686]
    days = [chance.choice([chance.randrange(FIRST_DAY, END_DAY), chance.choice(month_ends)]) for _ in range(rows)]
    others = [
        min(max(day + chance.choice([1, 30, 365]) * chance.randint(-3, 3), FIRST_DAY), END_DAY - 1) for day in days
    ]

    def with_times(days):
        return [*(day * DAY + chance.choice([0, DAY - 1, chance.randrange(DAY)]) for day in days), None]

    return pa.table(
        {
            "d": pa.array([*days, None], pa.date32()),
            "t": pa.array(with_times(days), pa.timestamp("us", "UTC")),
            "n": pa.array(with_times(others), pa.timestamp("us")),
            "i": pa.array([None, *(chance.randint(-40, 40) for _ in days)], pa.int32()),
        }
    )


def select(*expressions):
    return f"SELECT {', '.join(f'{each} AS c{at}' for at, each in enumerate(expressions))} FROM t"


def test_the_years_1_to_9999_stay_on_duckdb(engines):
    engines.table("t", ordinary_table(2000))
    engines.assert_same(
        select(
            *(f"extract({part} FROM t)" for part in ("YEAR", "YEAROFWEEK", "WEEK", "DOW", "DOY", "HOUR", "SECOND")),
            *(f"date_trunc('{level}', t)" for level in LEVELS),
            *(f"timestampdiff({unit}, t, n)" for unit in LEVELS),
            *(f"timestampadd({unit}, i, t)" for unit in LEVELS),
            *("months_between(t, n)", "months_between(d, n, false)", "add_months(d, i)", "next_day(d, 'su')"),
            *("last_day(d)", "trunc(d, 'week')", "datediff(n, d)", "CAST(t - n AS bigint)", "unix_timestamp(t)"),
            *("CAST(t AS bigint)", "CAST(t AS double)", "CAST(CAST(t AS double) AS timestamp)"),
            *("CAST(t AS string)", "CAST(CAST(n AS string) AS timestamp)", "CAST(CAST(d AS string) AS date)"),
            *("try_to_date(date_format(d, 'yyyy-MM-dd'))", "from_utc_timestamp(t, 'UTC-3:30')"),
        )
    )


def test_a_filter_keeps_the_casts_that_it_compares(engines):
    engines.table("t", ordinary_table(200))
    engines.assert_same("SELECT d FROM t WHERE year(t) = 2020 AND CAST(d AS string) < '2020-2-1' AND to_date(n) <= d")


def test_patterns_write_and_read_as_sparks_do(engines):
    engines.table("t", ordinary_table(500))
    written = [f'date_format(t, "{pattern}")' for pattern in PATTERNS]
    read = [f'try_to_timestamp({text}, "{pattern}")' for text, pattern in zip(written, PATTERNS, strict=True)]
    engines.assert_same(select(*written, *read))


def test_text_that_is_no_date_is_null_without_ansi_mode(engines):
    engines.table("t", pa.table({"s": ISO_TEXTS}))
    casts = [f"CAST(s AS {kind})" for kind in ("date", "timestamp", "timestamp_ntz")]
    query = select(*casts, "to_date(s, 'yyyy-MM-dd')", "unix_timestamp(s)", "make_date(2021, 2, if(s = '', 29, 28))")
    assert engines.on_duckdb(engines.translate(query)) is None
    engines.ansi(False)
    engines.assert_same(query)


def test_a_year_of_two_digits_is_in_this_century(engines):
    engines.table("t", pa.table({"s": ["31.12.99", "29.02.00"]}))
    translation = engines.assert_same(select("CAST(to_date(s, 'dd.MM.yy') AS string)"))
    assert exact(engines.on_duckdb(translation)) == [("2099-12-31",), ("2000-02-29",)]


@pytest.mark.parametrize("text", ["2020", "12:30", "2020-02-29 01:02:03 Europe/Paris", "+12020-02-29"])
def test_a_rare_spelling_is_left_to_spark(engines, text):
    engines.table("t", pa.table({"s": [text]}))
    with pytest.raises(KeptOnSpark, match="a rare spelling"):
        engines.database.fetch(engines.translate(select("try_cast(s AS timestamp)")))


@pytest.mark.parametrize(
    ("expression", "zone", "reason"),
    [
        ("from_unixtime(i)", "Asia/Tokyo", "time zone Asia/Tokyo"),
        ("unix_timestamp(d)", "Asia/Tokyo", "time zone Asia/Tokyo"),
        ("from_utc_timestamp(t, 'Asia/Tokyo')", "UTC", "time zone Asia/Tokyo"),
        ("date_format(t, 'yyyy QQQ')", "UTC", "the pattern"),
        ("to_date(CAST(d AS string), 'yyyyMd')", "UTC", "the pattern"),
        ("to_timestamp(CAST(d AS string), 'hh:mm')", "UTC", "the pattern"),
    ],
)
def test_other_zones_and_patterns_stay_on_spark(engines, expression, zone, reason):
    engines.table("t", ordinary_table(1))
    engines.spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        with pytest.raises(KeptOnSpark, match=reason):
            engines.translate(select(expression))
    finally:
        engines.spark.conf.set("spark.sql.session.timeZone", "UTC")
