import pytest

from runtime.nodes.sources import NodeError
from runtime.sail.wrong_calls import check_calls_in


@pytest.mark.parametrize(
    "call",
    [
        "EXTRACT(DOW FROM d)",
        "date_part('dow', d)",
        "extract(minute FROM landed - departed)",
        "datediff(DAY, a, coalesce(b, c))",
        "timestamp_seconds(millis / 1000)",
        "left(name, instr(name, ' ') - 1)",
        "right(concat(a, b), -1)",
        "slice(a, -2, 5)",
        "split(a, '')",
        "upper(bround(a))",
        "conv(a, 16, -10)",
        "max_by(a, b, 2)",
        "mode(a, true)",
        "get_json_object(a, '$[*].b')",
        "regexp_replace(a, '(x),(y)', '$1_$2')",
    ],
)
def test_a_call_that_sail_gets_wrong_is_refused(call):
    with pytest.raises(NodeError, match="Choose the default environment"):
        check_calls_in(f"SELECT {call} FROM t")


@pytest.mark.parametrize(
    "call",
    [
        "extract(dow_iso FROM d)",
        "extract(hour FROM timestamp'2024-01-05 10:00')",
        "datediff(day, b)",
        "timestampdiff(HOUR, a, b)",
        "left(concat(a, ','), 3)",
        "split(a, ' '), split(a, ',')",
        "max_by(a, coalesce(b, c))",
        "regexp_replace(a, '(x)', '$1 y')",
        "'weekday(d)' /* initcap(a) */",
        "* FROM a LEFT JOIN (SELECT 1, 2) b",
    ],
)
def test_its_sound_forms_are_not(call):
    assert check_calls_in(f"SELECT {call} FROM t") is None
