"""A translation that holds a random value, or the time at which it was made, must not serve a later job."""

import pyarrow as pa
import pytest

from runtime import plans
from runtime.accelerator.lasting import lasts

PASSING = [
    *("year(current_date())", "now()", "unix_timestamp()", "localtimestamp()", "curdate()", "current_user()"),
    *("DATE 'yesterday'", "TIMESTAMP '12:00'", "year(CAST('Today' AS DATE))", "to_timestamp('1:02:03')"),
    *("CAST('to' || 'day' AS DATE)", "d > 'today'", "(SELECT max(current_date))"),
    *("(SELECT year(CAST(w AS DATE)) FROM VALUES ('now') v(w))", "(SELECT w FROM VALUES (current_date()) v(w))"),
    *("(SELECT max(u) FROM (SELECT uuid() AS u FROM VALUES (1)))", "(SELECT w FROM VALUES (year(DATE 'today')) v(w))"),
    "(SELECT count(*) FROM range(datediff(current_date(), DATE '2020-01-01')))",
]
LASTING = [
    *("d > '2020-01-01'", "DATE '2020-01-01'", "CAST(s AS DATE)", "s /* now */", "to_date(s, 'dd.MM.yyyy')"),
    "count(*) OVER (ORDER BY d ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)",
    "coalesce(CAST(s AS DATE), if(s = 'unknown', d, NULL))",
    *("unix_timestamp(d)", "s AS user", "s AS current_price", "s AS known"),
]


@pytest.mark.parametrize("expression", PASSING + LASTING)
def test_whether_a_translation_lasts(engines, expression):
    engines.table("t", pa.table({"d": pa.array([0], pa.date32()), "s": ["a"]}))
    query = f"SELECT {expression} FROM t"
    assert lasts([query], plans.describe(engines.frame(query), "analysed")) == (expression in LASTING)
