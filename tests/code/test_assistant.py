import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from workbook.code.assistant import Assistant

INPUTS = {"flights": "spark", "small": "pandas", "model": "object"}
NODE = "def node(flights, small, model):\r\n    "


@pytest.fixture(scope="module")
def assistant():
    started = Assistant(timeout=120)
    yield started
    started.stop()


def at_cursor(ask, code, global_code=""):
    before = code.partition("§")[0].split("\n")
    return ask(code.replace("§", ""), global_code, INPUTS, len(before), len(before[-1].encode("utf-16-le")) // 2)


def labels(assistant, code, global_code=""):
    return [each.label for each in at_cursor(assistant.complete, code, global_code)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (NODE + "return flights.gro§", "groupBy"),
        (NODE + "x = '😀😀', flights.filter('a').groupBy('b').ag§(", "agg"),
        (NODE + "small.reset_§", "reset_index"),
        (NODE + "spark.createD§", "createDataFrame"),
        (NODE + "Transforms.prev§", "previous_output"),
        (NODE + "Transforms.previous_output().gro§", "groupBy"),
        (NODE + "F.date_f§", "date_format"),
        ("def node(flights): return flights.withColumnR§", "withColumnRenamed"),
        ("flights.sel§", "select"),
    ],
)
def test_completion(assistant, code, expected):
    assert expected in labels(assistant, code, "from pyspark.sql import functions as F")


def test_hover(assistant):
    method = at_cursor(assistant.hover, NODE + "flights.gro§upBy('a')")
    assert method.signature.startswith("groupBy(")
    assert "Groups the" in method.doc
    assert at_cursor(assistant.hover, NODE + "fli§ghts").signature == "flights: DataFrame"
    assert at_cursor(assistant.hover, NODE + "unkn§own") is None


def test_the_servers_files_are_out_of_reach(assistant, tmp_path):
    (tmp_path / "private.py").write_text("password = 1\n")
    assert labels(assistant, f"open('{tmp_path}/pri§") == []
    assert labels(assistant, f"import sys\nsys.path.append('{tmp_path}')\nimport private\nprivate.pass§") == []


def test_each_thread_gets_its_own_answer(assistant):
    names = [f"value_{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda name: labels(assistant, f"{name} = 1\nvalue_§"), names)) == [
            [name] for name in names
        ]


def test_a_timeout_ends_the_process_and_the_next_request_starts_another():
    def processes():
        children = (each for each in psutil.process_iter(["ppid", "cmdline"]) if each.info["ppid"] == os.getpid())
        return {child for child in children if "runtime.assist" in (child.info["cmdline"] or ())}

    before = processes()
    assistant = Assistant(timeout=0.001)
    assert labels(assistant, "whil§") == []
    assert processes() == before
    assistant.timeout = 120
    assert labels(assistant, "whil§") == ["while"]
    (process,) = processes() - before
    assistant.stop()
    assert not process.is_running()
