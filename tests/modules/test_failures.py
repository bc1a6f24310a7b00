import pytest

from tests.modules.harness import node, python, sql

F = "from pyspark.sql import functions as F"
PASS_ON = python("child", "def child(t): return t", t="node")

CASES = {
    "runtime": ([node("x = 1\nreturn x / 0")], "node", 3, "ZeroDivisionError: division by zero"),
    "syntax": ([node("x = 1\nreturn (x")], "node", 3, "SyntaxError: '(' was never closed"),
    "in a library": ([node("import json\njson.loads('')")], "node", 3, "JSONDecodeError: Expecting value"),
    "ancestor": ([node("raise KeyError('k')"), PASS_ON], "node", 2, "KeyError: 'k'"),
    "exit": ([node("import sys\nsys.exit(3)")], "node", 3, "The code called exit(3)"),
    "input": ([node("input()")], "node", 2, "EOFError"),
    "odd text": ([node("raise ValueError('\\ud800' + 'x' * 10**7)")], "node", 2, "ValueError: \\ud800xx"),
    "column": ([node("t = spark.range(1)\nreturn t.select('nope')")], "node", 3, "[UNRESOLVED_COLUMN"),
    "sql in python": ([node("\n\nreturn spark.sql('\\n\\n\\n\\nSELEC 1')")], "node", 2, "[PARSE_SYNTAX_ERROR]"),
    "lazy": ([node("c = 1 / F.col('id')\nreturn spark.range(1).select(c)", F), PASS_ON], "node", 2, "[DIVIDE_BY_ZERO]"),
    "udf": (
        [node("def f(x):\n    return {}[x]\nreturn spark.range(1).select(F.udf(f)('id'))", F), PASS_ON],
        "node",
        3,
        "KeyError: 0",
    ),
    "rdd": ([node("f = lambda row: int('x')\nspark.range(1).rdd.map(f).count()")], "node", 2, "ValueError: invalid"),
    "sql syntax": ([sql("q", "SELECT 1\nFROM range(1)\nWHERE )")], "q", 3, "[PARSE_SYNTAX_ERROR]"),
    "sql analysis": ([sql("q", "-- note\nSELECT id,\n  nope\nFROM range(1)")], "q", 3, "[UNRESOLVED_COLUMN"),
    "sql ancestor": (
        [sql("node", "SELECT id, -- 🙂\n  1 / id AS x\nFROM range(1)"), sql("q", "SELECT x FROM t", t="node")],
        "node",
        2,
        "[DIVIDE_BY_ZERO]",
    ),
    "unusable parent": ([node("import pandas\nreturn pandas.Series([1, 'a'])"), PASS_ON], "node", None, "Column"),
}


@pytest.mark.parametrize("case", CASES)
def test_an_error_points_to_the_users_line(module, case):
    steps, key, line, message = CASES[case]
    failure = module.run(*steps).failure
    assert (failure.step, failure.line, failure.in_global_code) == (key, line, False), failure
    assert failure.message.startswith(message), failure
    assert failure.source_line == (line and steps[0].code.split("\n")[line - 1].strip())
    for text in (failure.message, failure.traceback):
        assert "org.apache" not in text
        assert "site-packages" not in text


@pytest.mark.parametrize("case", ["lazy", "udf", "sql ancestor"])
def test_an_error_while_saving_points_there_too(module, case):
    steps, key, line, message = CASES[case]
    job = module.run(*steps, save=True)
    assert (job.failure.step, job.failure.line) == (key, line), job.failure
    assert job.failure.message.startswith(message)
    assert "org.apache.spark" in job.failure.details
    assert (job.log, list(job.results.iterdir())) == ("", [])


def test_an_error_in_global_code(module):
    failure = module.run(node("return helper()", "def helper():\n    return nope")).failure
    assert (failure.in_global_code, failure.line, failure.source_line) == (True, 2, "return nope")
    assert failure.traceback == (
        "node, line 2, in node\n    return helper()\nGlobal code, line 2, in helper\n    return nope\n"
    )
    failure = module.run(node("pass", "x = 1\nimport")).failure
    assert (failure.in_global_code, failure.line) == (True, 2)


@pytest.mark.parametrize("call", ["open", "spark._jvm.java.io.FileInputStream"])
def test_a_message_shows_no_folder_of_the_server(module, call):
    message = module.run(node(f"import os\n{call}(os.path.abspath('absent.csv'))")).failure.message
    assert "…/absent.csv" in message
    assert "deep" not in message


def test_an_error_that_a_query_raises_reads_as_it_was_written(module):
    assert module.run(sql("node", "SELECT raise_error('Choose a column.')")).failure.message == "Choose a column."
