import pytest

from workbook.code.problems import Problem, problems
from workbook.code.text import NEWLINE

PARENTS = {"flights": ["carrier", "delay", "stops", "origin"], "airlines": ["carrier", "title"], "unrun": None}


def marked(language, code, global_code="", **options):
    """The text under each mark."""
    lines = [line.encode("utf-16-le") for line in NEWLINE.split(code)]
    return [
        lines[problem.line - 1][problem.column * 2 : problem.end_column * 2].decode("utf-16-le")
        for problem in problems(language, code, "node", global_code, PARENTS, **options)
    ]


@pytest.mark.parametrize(
    ("code", "global_code", "expected"),
    [
        ("import os\n@output_image_type('svg')\ndef node(flights, n=1):\n    unused = spark, F", "import x as F", []),
        ("def node(flights):\r\n\f\r\n    return '😀é', missing", "", ["missing"]),
        ("def node(flights):\n    return f'''é\n  {missing}'''", "", ["missing"]),
        ("def node(flights):\n    return col", "from x import *", []),
        ("from x import *\ndef node(flights):\n    return col", "", []),
        ("def node(flights):\n    return helper, other", "def helper(:", ["other"]),
        ("def node(flights):\n    return inner", "def helper(): inner = 1", ["inner"]),
        ("def node(flights: 'pd.DataFrame'): pass", "", []),
        ("def node(flihgts): pass", "", ["flihgts"]),
        ("x = 1", "", ["x = 1"]),
        ("def node(flights):\n    x = '😀é' $ 2", "", ["$"]),
        ("def node(flights):\n", "", [":"]),
        ("def node(flights): pass\nreturn 1", "", ["return 1"]),
    ],
)
def test_python(code, global_code, expected):
    assert marked("python", code, global_code) == expected


def test_global_code_needs_no_function():
    assert marked("python", "x = spark, missing", is_global=True) == ["missing"]


def test_a_near_miss_is_suggested():
    assert problems("sql", "SELECT *\nFROM flihgts", "node", "", PARENTS) == [
        Problem(2, 5, 2, 12, "error", "No input is called flihgts. Did you mean flights?")
    ]


VALID_SQL = [
    'SELECT CARRIER, "text", `delay` FROM Flights; -- done',
    "SELECT delay AS d, d + 1 FROM flights ORDER BY d",
    "SELECT carrier, count(1) FROM flights GROUP BY ALL ORDER BY `count(1)`",
    "SELECT anything FROM unrun JOIN flights",
    "SELECT origin.city, f.origin.city FROM flights f",
    "SELECT city FROM (SELECT origin.city FROM flights)",
    "SELECT city FROM (SELECT origin.* FROM flights)",
    "SELECT transform(stops, s -> s.city), aggregate(stops, 0, (acc, s) -> acc + 1) FROM flights",
    "SELECT stop FROM flights LATERAL VIEW explode(stops) t AS stop",
    "SELECT AA FROM flights PIVOT (sum(delay) FOR carrier IN ('AA'))",
    "SELECT id FROM range(3)",
    "SELECT col1 FROM VALUES (1)",
    "WITH t(n) AS (SELECT delay FROM flights) SELECT n, t.n FROM t",
    "SELECT f.a FROM flights f(a, b, c, d)",
    "SELECT timestampadd(DAY, 1, current_timestamp), extract(DOW FROM current_date), user FROM flights",
    "SELECT rank() OVER w FROM flights WINDOW w AS (ORDER BY delay)",
    "SELECT explode(map(1, 2)) AS (k, v) FROM flights ORDER BY k",
    "SELECT inline(stops) FROM flights ORDER BY city",
    "SELECT /*+ BROADCAST(a) */ * EXCEPT (title) FROM flights JOIN airlines a USING (carrier)",
    "SELECT delay DIV 2, !true, delay <=> 1, 1L, 2.0BD, r'\\', X'1F', INTERVAL '1-2' YEAR TO MONTH FROM flights",
    "SELECT * FROM flights CLUSTER BY carrier",
    "SELECT * FROM flights LIMIT ALL OFFSET 1",
    "SELECT carrier FROM flights GROUP BY carrier WITH ROLLUP",
    "SELECT carrier FROM flights GROUP BY carrier GROUPING SETS ((carrier), ())",
    "SELECT * FROM flights TABLESAMPLE (BUCKET 1 OUT OF 2)",
    "SELECT * FROM flights WHERE carrier LIKE ANY ('A%', 'B%') AND carrier NOT RLIKE 'x'",
    "SELECT * FROM flights UNPIVOT INCLUDE NULLS (v FOR k IN (delay))",
    "SELECT 1 /* a /* nested ( */ comment's */",
    "SELECT * FROM flights |> EXTEND 1 AS one |> DROP delay",
    "TABLE flights",
    "SELECT 1 AS select",
]


@pytest.mark.parametrize("query", VALID_SQL)
def test_valid_sql_raises_no_alarm(query):
    assert marked("sql", query) == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT '😀', dealy FROM flights", ["dealy"]),
        ("SELECT f.dealy, a.delay FROM flights f JOIN airlines a", ["dealy", "delay"]),
        ("WITH t AS (SELECT dealy AS d FROM flights) SELECT d FROM t", ["dealy"]),
        ("SELECT anything FROM nowhere", ["nowhere"]),
        ("SELECT count(1 FROM flights", ["("]),
        ("SELECT 'open FROM flights", ["'open FROM flights"]),
        ("SELECT *\r\nFROM flights\r\nWHERE", ["WHERE"]),
    ],
)
def test_sql_mistakes(query, expected):
    assert marked("sql", query) == expected
