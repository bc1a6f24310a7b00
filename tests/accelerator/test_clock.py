"""A translation that holds the time at which it was made must not serve a later job."""

import pyarrow as pa
import pytest

from runtime import plans
from runtime.accelerator.clock import may_read_clock

READ_THE_CLOCK = [
    *("year(current_date())", "now()", "unix_timestamp()", "localtimestamp()", "curdate()", "current_user()"),
    *("DATE 'yesterday'", "TIMESTAMP '12:00'", "year(CAST('Today' AS DATE))", "to_timestamp('1:02:03')"),
    *("CAST('to' || 'day' AS DATE)", "d > 'today'", "(SELECT max(current_date))"),
    *("(SELECT year(CAST(w AS DATE)) FROM VALUES ('now') v(w))", "(SELECT w FROM VALUES (current_date()) v(w))"),
]
DO_NOT = [
    *("d > '2020-01-01'", "DATE '2020-01-01'", "CAST(s AS DATE)", "s = 'today'", "to_date(s, 'dd.MM.yyyy')"),
    "count(*) OVER (ORDER BY d ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)",
    "coalesce(CAST(s AS DATE), if(s = 'unknown', d, NULL))",
]


@pytest.mark.parametrize("expression", READ_THE_CLOCK + DO_NOT)
def test_whether_a_query_reads_the_clock(engines, expression):
    engines.table("t", pa.table({"d": pa.array([0], pa.date32()), "s": ["a"]}))
    analysed = plans.describe(engines.frame(f"SELECT {expression} FROM t"), "analysed")
    assert may_read_clock(analysed) == (expression in READ_THE_CLOCK)
