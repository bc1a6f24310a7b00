"""Each operator gives Spark's rows, and in Spark's order where Spark keeps one."""

import pyarrow as pa
import pytest

A = pa.table({"k": [3, 1, None, 2, 1, 5], "x": [30, 10, 7, None, 11, 50], "s": ["c", "a", "é", None, "a", "'"]})
B = pa.table({"k": [1, 2, 2, None, 4], "y": [1, 2, 3, 4, None]})
IN_ORDER = [
    "SELECT * FROM a",
    "SELECT s, x + 1, s, 'it''s', 1.50, DATE '1500-03-01', TIMESTAMP '2020-01-01 01:02:03.000004' FROM a WHERE x > 7",
    "SELECT k, k FROM a UNION ALL SELECT k, y FROM b UNION ALL SELECT 1, 2",
    "SELECT * FROM a ORDER BY s DESC, x NULLS LAST",
    "SELECT * FROM a ORDER BY x LIMIT 3 OFFSET 1",
    "SELECT * FROM a LIMIT 4",
    "SELECT * FROM (SELECT * FROM a ORDER BY x DESC LIMIT 4) WHERE k < 5",
    "SELECT x, (SELECT max(y) FROM b), (SELECT min(y) FROM b) FROM a WHERE k IN (1, 2, 3, 6, 7, 8, 9, 10, 11, 12, 13)",
    "SELECT * FROM VALUES (2, 'b'), (1, NULL)",
    "SELECT id * 2 FROM range(9, 0, -2)",
    "SELECT count(*), sum(x) FROM a WHERE k > 100",
    "SELECT * FROM a WHERE false",
    "SELECT x, row_number() OVER (ORDER BY x DESC) FROM a",
]
IN_ANY_ORDER = [
    *(
        f"SELECT * FROM a {kind} JOIN b ON a.k = b.k AND x > y"
        for kind in ("", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
    ),
    "SELECT * FROM a CROSS JOIN b",
    "SELECT * FROM a FULL JOIN b ON x < y * 5",
    "SELECT * FROM a l JOIN a r ON l.k + 1 <=> r.k",
    "SELECT * FROM a WHERE k NOT IN (SELECT k FROM b)",
    "SELECT * FROM a WHERE k NOT IN (SELECT k FROM b WHERE k > 1)",
    "SELECT * FROM a WHERE k NOT IN (SELECT k FROM b WHERE k > 100)",
    "SELECT * FROM a WHERE x = 7 OR EXISTS (SELECT 1 FROM b WHERE b.k = a.k)",
    "SELECT k, (SELECT count(*) FROM b WHERE b.k = a.k) FROM a",
    "SELECT k, (SELECT c.k FROM b c WHERE c.y = b.k) FROM b",
    "SELECT k FROM a INTERSECT SELECT k FROM b",
    "SELECT k FROM a EXCEPT SELECT k FROM b",
    "SELECT DISTINCT s FROM a",
    "SELECT k, sum(x) / (SELECT sum(y) FROM b) FROM a GROUP BY k",
    "SELECT k + 1, s, count(x) FROM a GROUP BY ROLLUP (k + 1, s) HAVING count(*) < 6",
    "WITH c AS (SELECT k, sum(x) AS t FROM a GROUP BY k) SELECT * FROM c l JOIN c r ON l.t < r.t",
    "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY x) AS n FROM a) WHERE n <= 1",
]


@pytest.fixture
def tables(engines):
    engines.table("a", A[:2], A[2:])
    engines.table("b", B)
    return engines


@pytest.mark.parametrize("query", IN_ORDER)
def test_rows_and_their_order(tables, query):
    tables.assert_same(query)


@pytest.mark.parametrize("query", IN_ANY_ORDER)
def test_rows(tables, query):
    tables.assert_same(query, ordered=False)


def test_a_test_that_may_fail_is_skipped_after_a_false_one(tables):
    many = " AND ".join(f"x + {number} != k" for number in range(30))
    tables.assert_same(f"SELECT * FROM a WHERE x != 10 AND 1 / (x - 10) < 1 AND {many}")
