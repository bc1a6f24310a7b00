import statistics
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog import datasets
from common.errors import Blocked, Refused
from health import suggestions
from health.limits import limits_of
from health.rules import CheckRule
from tests.support.collations import collated

HOSTILE = 'v"; DROP TABLE feed; --'
NAN = float("nan")
COLUMN = {"column": HOSTILE}
AROUND_A_DAY = [datetime(2024, 1, 14, 23), datetime(2024, 1, 15), datetime(2024, 1, 15, 23), datetime(2024, 1, 16)]
# The last two are in the years 10183 and 56728.
FAR_DAYS = pa.array([0, 3_000_000, 20_000_000], pa.date32())

# The kind, its rule, the column, then the status, value and numbers of the sample rows that are expected.
CASES = [
    ("primary_key", {"columns": [HOSTILE]}, [1, 2, 3], "passing", 0, None),
    ("primary_key", {"columns": [HOSTILE]}, [1, 2, 1, None, 1], "failing", 4, [1, 5, 4]),
    ("primary_key", {"columns": [HOSTILE, "n"]}, [1, 1], "passing", 0, None),
    ("null_percentage", {**COLUMN, "maximum": 25}, [1, None, 3, 4], "passing", 25, None),
    ("null_percentage", {**COLUMN, "maximum": 24.9}, [1, None, 3, 4], "failing", 25, [2]),
    ("null_percentage", {**COLUMN, "maximum": 0}, pa.array([], pa.int64()), "passing", 0, None),
    ("unique_percentage", {**COLUMN, "minimum": 60}, ["a", "a", None], "failing", 50, None),
    (
        "allowed_values",
        {**COLUMN, "values": ["a", "') OR 1=1 --"]},
        ["a", None, "A", "') OR 1=1 --"],
        "failing",
        1,
        [3],
    ),
    ("allowed_values", {**COLUMN, "values": ["1", "2.50"]}, [1.0, 2.5], "passing", 0, None),
    ("allowed_values", {**COLUMN, "values": ["0", "1"]}, [-0.0, 1.0], "passing", 0, None),
    (
        "allowed_values",
        {**COLUMN, "values": ["+1", "2.0", "2.5", "1000"]},
        pa.array([1, 2, 3], "int8"),
        "failing",
        1,
        [3],
    ),
    ("allowed_values", {**COLUMN, "values": ["2024-01-15"]}, AROUND_A_DAY, "failing", 2, [1, 4]),
    ("date_range", {**COLUMN, "lowest": "2024-01-15", "highest": "2024-01-15"}, AROUND_A_DAY, "failing", 2, [1, 4]),
    (
        "date_range",
        {**COLUMN, "lowest": "2024-01-15 12:00", "highest": "2024-01-15"},
        AROUND_A_DAY[2:3],
        "passing",
        0,
        None,
    ),
    ("date_range", {**COLUMN, "highest": "2024-01-15 12:00"}, FAR_DAYS, "failing", 2, [2, 3]),
    ("date_range", {**COLUMN, "highest": "10183-09-21"}, FAR_DAYS, "failing", 1, [3]),
    ("allowed_values", {**COLUMN, "values": ["one"]}, [1], "error", None, None),
    ("regex", {**COLUMN, "pattern": "[A-Z]{2}|'"}, ["UA", "UAL", "'", None, "UA\n"], "failing", 2, [2, 5]),
    ("regex", {**COLUMN, "pattern": "(a+)+"}, ["a" * 5000 + "!"], "failing", 1, [1]),
    ("numeric_range", {**COLUMN, "lowest": "0", "highest": "2.5"}, [3, 0, -1, 2, None], "failing", 2, [1, 3]),
    ("numeric_range", {**COLUMN, "highest": str(2**53)}, [2**53, 2**53 + 1], "failing", 1, [2]),
    ("numeric_range", {**COLUMN, "highest": "9"}, [1.0, NAN], "failing", 1, [2]),
    ("numeric_range", {**COLUMN, "highest": "9"}, ["10"], "error", None, None),
    ("date_range", {**COLUMN, "lowest": "2024-01-01"}, [date(2024, 1, 1), date(2023, 12, 31)], "failing", 1, [2]),
    (
        "date_range",
        {**COLUMN, "highest": "2024-01-01 12:00"},
        [datetime(2024, 1, 1, 12, 1, tzinfo=UTC)],
        "failing",
        1,
        [1],
    ),
    ("mean", {**COLUMN, "maximum": 2}, [1.0, 4.0, None], "failing", 2.5, None),
    ("mean", {**COLUMN, "maximum": 2}, [1.0, None, NAN], "failing", None, [3]),
    ("mean", {**COLUMN, "minimum": 0.1, "maximum": 0.1}, [0.1] * 3, "passing", 0.1, None),
    ("mean", {**COLUMN, "minimum": 0.5}, [2**62 + 1, -(2**62)], "passing", 0.5, None),
    ("median", {**COLUMN, "maximum": 1.5}, [1.0, 2.0, NAN], "failing", 2, None),
    ("median", {**COLUMN, "maximum": 2}, [1.0, NAN], "failing", None, [2]),
    ("mean", {**COLUMN, "maximum": 2}, pa.array([None], pa.int64()), "error", None, None),
    ("median", {**COLUMN, "maximum": 2}, [Decimal(1), Decimal(2), Decimal(90)], "passing", 2, None),
    ("median", {**COLUMN, "minimum": 3}, [1, 1, 4, 9], "failing", 2.5, None),
    ("row_count", {"minimum": 3}, [1, 2], "failing", 2, None),
    ("file_count", {"maximum": 1}, [1], "passing", 1, None),
    ("column_count", {"minimum": 2, "maximum": 2}, [1], "passing", 2, None),
]


@pytest.mark.parametrize(("kind", "rule", "values", "status", "value", "rows"), CASES)
def test_a_check_measures_the_data(site, kind, rule, values, status, value, rows):
    dataset = site.upload({"n": pa.array(range(len(values)), pa.int64()), HOSTILE: values}).dataset_id
    result = site.result(site.check(dataset, kind, **rule))
    assert (result.status, result.value, result.sample and result.sample["numbers"]) == (status, value, rows)
    assert "server's log" not in result.message
    if rows:
        assert result.sample["columns"] == [HOSTILE, "n"]
        assert [row[1] for row in result.sample["rows"]] == [str(number - 1) for number in rows]


@pytest.mark.parametrize(
    ("kind", "rule", "cause"),
    [
        ("vibes", {}, "no kind of check named"),
        ("row_count", {}, "needs a limit"),
        ("row_count", {"minimum": 2, "maximum": 1}, "minimum is above"),
        ("row_count", {"minimum": 1, "pattern": "a"}, "does not take: pattern"),
        ("regex", {"column": "id", "pattern": "a)|(b"}, "Invalid regular expression"),
        ("regex", {"column": "di", "pattern": "a"}, "flights has no column named di"),
        ("numeric_range", {"column": "id", "lowest": "ten"}, "not a number"),
        ("date_range", {"column": "id", "lowest": "2025-01-01", "highest": "2024-01-01"}, "lowest value is above"),
        ("null_percentage", {"column": "id", "maximum": 101}, "between 0 and 100"),
        ("job_status", {"blocking": True}, "can't block"),
    ],
)
def test_a_check_that_makes_no_sense_is_refused(site, kind, rule, cause):
    with pytest.raises(Refused, match=cause):
        site.check(site.upload({"id": [1]}).dataset_id, kind, **rule)


def test_each_way_to_match_a_schema(site):
    dataset = site.upload({"a": [1], "b": ["x"]}).dataset_id
    expected = [{"name": "a", "type": "bigint"}, {"name": "b", "type": ""}]
    made = [
        site.check(dataset, "schema", expected=expected, match=match)
        for match in ("exact", "any_order", "additions", "strict")
    ]

    def passing(table):
        site.upload(table)
        return [site.result(check).status == "passing" for check in made]

    assert passing({"b": [1], "a": [1]}) == [False, True, True, True]
    assert passing({"a": [1], "b": [1], "c": [1]}) == [False, False, True, True]
    assert passing({"a": [1], "b": [1]}) == [True, True, True, False]
    assert passing({"a": ["x"]}) == [False] * 4
    assert made[0].latest.message == "The columns differ: a is string, not bigint; b is missing."


def test_a_relation_follows_both_datasets(site):
    other = site.upload({"code": pa.array([1, 2], pa.int32())}, "/Travel/airlines").dataset_id
    dataset = site.upload({"airline": [1, 3, None, 2, 2]}).dataset_id
    check = site.check(dataset, "relation", column="airline", other_dataset=other, other_column="code", minimum=100)
    result = site.result(check)
    assert (result.status, result.value, result.sample["rows"]) == ("failing", 75, [["3"]])
    site.upload({"code": [1, 2, 3, 3]}, "/Travel/airlines")
    assert site.result(check).status == "passing"
    site.upload({"code": ["1"]}, "/Travel/airlines")
    assert "bigint and string can't be compared" in site.result(check).message


def test_a_relation_of_longs_and_fine_decimals_has_a_verdict(site):
    other = site.upload({"code": pa.array([Decimal(1)], pa.decimal128(38, 30))}, "/Travel/airlines").dataset_id
    dataset = site.upload({"airline": [1, 2**62]}).dataset_id
    check = site.check(dataset, "relation", column="airline", other_dataset=other, other_column="code", minimum=100)
    assert (site.result(check).status, check.latest.value) == ("failing", 50)


@pytest.mark.parametrize(("day", "status"), [(3_000_000, "passing"), (-800_000, "failing")])
def test_freshness_has_a_verdict_in_any_year(site, day, status):
    dataset = site.upload({"day": pa.array([day], pa.date32())}).dataset_id
    assert site.result(site.check(dataset, "freshness", column="day", maximum=60)).status == status


def test_a_primary_key_follows_its_collation(site):
    dataset = datasets.create_dataset(site.owner, "codes", site.project.pk)
    file = site.file(collated({"code": ["a", "b", "A"]}, code="UTF8_LCASE"))
    datasets.commit(site.owner, dataset, "master", datasets.stage([file]))
    assert site.result(site.check(dataset.pk, "primary_key", columns=["code"])).sample["rows"] == [["a"], ["A"]]


@pytest.mark.parametrize("kind", ["mean", "median"])
def test_a_figure_has_no_false_digit(site, kind):
    dataset = site.upload({"id": [2**62, 2**62 + 1]}).dataset_id
    result = site.result(site.check(dataset, kind, column="id", minimum=1_000_000.25, maximum=1e23))
    assert result.message == f"The {kind} is 4,611,686,018,427,387,904.5. Expected: 1,000,000.25 to 1e+23."


def test_limits_are_learned_from_writes_before_the_check_and_not_from_blocked_ones(site):
    for count in (100, 104, 96, 102):
        dataset = site.upload({"id": range(count)}).dataset_id
    check = site.check(dataset, "row_count", blocking=True, learned={"builds": 10, "deviations": 3})
    assert "Still learning, from 3 of 5" in site.result(check).message
    site.upload({"id": range(98)})
    for _ in range(6):
        with pytest.raises(Blocked):
            site.upload({"id": range(50)})
    result = site.result(check)
    assert (result.low, result.high) == (92, 108), "100 ± 3 × 1.4826 × 2"
    site.upload({"id": range(108)})
    assert site.result(check).status == "passing"


def test_a_change_is_measured_from_the_write_before(site):
    dataset = site.upload({"delay": [10, 20]}).dataset_id
    check = site.check(dataset, "mean", column="delay", max_change=5)
    statuses = []
    for mean in (20, 26, 27):
        site.upload({"delay": [mean]})
        statuses.append(site.result(check).status)
    assert statuses == ["passing", "failing", "passing"]


@given(st.lists(st.integers(-(10**9), 10**9), min_size=5, max_size=20))
def test_learned_limits_admit_half_of_their_history_and_are_never_a_point(history):
    limits = limits_of(CheckRule(kind="row_count", learned={"builds": 20, "deviations": 1}), history, noise=1)
    assert limits.low < statistics.median(history) < limits.high
    assert 2 * sum(map(limits.admit, history)) >= len(history)


def test_a_constant_history_leaves_room_for_a_small_change():
    limits = limits_of(CheckRule(kind="row_count", learned={"builds": 5, "deviations": 3}), [1000] * 5, noise=1)
    assert (limits.low, limits.high) == (940, 1060)


def test_suggested_checks_pass_and_are_not_suggested_again(site):
    table = {"id": range(20), "origin": ["EWR", "JFK"] * 10, "delay": [-1.5, None] * 10, "seats": [0, 9] * 10}
    dataset = site.upload(table).dataset_id
    rules = [one.rule for one in suggestions.suggest(site.viewer, dataset, "master")]
    assert [(rule.kind, *rule.own_columns) for rule in rules] == [
        ("schema",),
        ("row_count",),
        ("primary_key", "id"),
        ("null_percentage", "origin"),
        ("allowed_values", "origin"),
        ("null_percentage", "seats"),
        ("numeric_range", "seats"),
    ]
    assert {site.result(site.check(dataset, **rule.model_dump())).status for rule in rules} == {"passing"}
    assert suggestions.suggest(site.viewer, dataset, "master") == []
