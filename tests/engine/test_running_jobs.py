"""The engine on the shared server and its one module."""

import time

import pytest

from tests.support.server import eventually
from tests.support.workbooks import Folder, Gate, finished


@pytest.fixture
def folder(server):
    return Folder(server)


def statuses(jobs):
    return {name: job["status"] for name, job in jobs.items()}


def test_a_failure_stops_only_its_descendants_and_keeps_the_last_good_data(folder):
    book = folder.workbook()
    book.sql("source", "SELECT 1 AS n", saved=True)
    book.sql("middle", "SELECT n FROM source")
    book.sql("last", "SELECT n + 1 AS n FROM middle")
    book.sql("apart", "SELECT 5 AS n")
    assert list(book.succeed("last")) == ["source", "last"]
    book.set_code("source", "SELECT 1 AS n,\n  1 / 0 AS broken")
    jobs = book.run()
    assert statuses(jobs) == {"apart": "succeeded", "source": "failed", "middle": "aborted", "last": "aborted"}
    assert jobs["source"]["failure"]["line"] == 2
    assert (jobs["last"]["module"], jobs["last"]["started_at"], jobs["last"]["finished_at"]) == (None, None, None)
    assert book.rows("source") == [["1"]]


def test_a_run_pins_its_code_and_inputs_and_then_says_why_it_is_stale(folder):
    book = folder.workbook()
    book.import_dataset("raw", folder.dataset("raw", {"n": [1]}))
    with Gate() as gate:
        book.python("first", gate.node("first", "raw", "raw"), saved=True)
        book.sql("both", "SELECT first.n AS a, raw.n AS b FROM first, raw")
        book.sql("apart", "SELECT 1")
        started = book.start()
        gate.expect()
        folder.dataset("raw", {"n": [2]})
        book.set_code("both", "SELECT first.n AS a, raw.n * 10 AS b FROM first, raw")
        gate.release()
        assert {finished(book.api, job)["status"] for job in started} == {"succeeded"}
    assert book.rows("both") == [["1", "1"]]
    assert book.state("both")["stale"] == [
        "Its code changed.",
        "The data of raw changed.",
        "first is out of date.",
    ]
    book.set_code("first", "def first(raw):\n    return raw\n")
    assert list(book.succeed(scope="stale")) == ["first", "both"]
    assert (book.rows("both"), book.state("both")["stale"]) == ([["2", "20"]], [])


def test_runs_of_one_dataset_commit_in_the_order_they_were_accepted(folder):
    book = folder.workbook()
    with Gate() as gate:
        book.python("out", gate.node("out", result="spark.range(1)"), saved=True)
        book.start()
        gate.expect()
        book.set_code("out", "def out():\n    return spark.range(2)\n")
        [later] = book.start()
        assert book.api.get(f"/jobs/{later}")["label"] == "Waiting for earlier jobs"
    finished(book.api, later)
    assert book.rows("out") == [["0"], ["1"]]


def test_cancel_stops_spark_work_and_its_descendants_but_no_other_job(folder):
    book = folder.workbook()
    book.edit({"op": "set_acceleration", "accelerate": False})
    book.sql("endless", "SELECT sum(hash(id)) AS n FROM range(0, 100000000000000, 1, 4)", saved=True)
    book.sql("child", "SELECT * FROM endless")
    with Gate() as gate:
        book.python("bystander", gate.node("bystander", result="spark.range(3)"))
        bystander, endless, child = book.start()
        gate.expect()
        eventually(lambda: book.api.get(f"/jobs/{endless}")["tasks_total"])
        asked = time.monotonic()
        book.api.post("/jobs/cancel", {"ids": [endless]})
        assert finished(book.api, endless)["status"] == finished(book.api, child)["status"] == "canceled"
        print(f"Canceled in {time.monotonic() - asked:.1f} s")
    # The endless tasks held every core, so this ends only if they stopped.
    assert finished(book.api, bystander)["status"] == "succeeded"
    assert book.state("endless")["dataset"]["transaction"] is None


def test_a_saved_node_that_returns_nothing_gives_its_children_none(folder):
    book = folder.workbook()
    book.python("quiet", "def quiet():\n    print('only a log')\n", saved=True)
    book.python("child", "def child(quiet):\n    print(quiet is None)\n")
    jobs = book.succeed()
    assert book.api.get(f"/jobs/{jobs['child']['id']}/log")["text"] == "True\n"
    assert folder.server.json("show", f"{folder.path}/quiet")["columns"] == []


def test_a_right_that_ends_during_a_job_stops_its_commit(folder, server):
    book = folder.workbook()
    with Gate() as gate:
        book.python("out", gate.node("out", result="spark.range(1)"), saved=True)
        [job] = book.start()
        gate.expect()
        folder.api.post("/resources/trash", {"ids": [folder.find("out")]})
    assert "can't view it" in finished(book.api, job)["failure"]["message"]


def test_a_node_can_reach_nothing_in_the_servers_home_but_its_inputs(folder, server):
    book = folder.workbook()
    book.import_dataset("mine", folder.dataset("mine", {"n": [1]}))
    other = folder.api.get(f"/datasets/{folder.dataset('other', {'n': [2]})}")["head"]["id"]
    [other_file] = (server.home / "data" / other).iterdir()
    barred = [str(path) for path in (server.home / "flintbook.sqlite3", server.home / "secret-key", other_file)]
    book.python(
        "probe",
        f"""
        import os, subprocess
        import pandas as pd
        import runtime

        def works(action):
            try:
                action()
                return True
            except Exception:
                return False

        def probe(mine):
            java = spark._jvm.java.io
            own = mine.inputFiles()[0].removeprefix("file://")
            read = lambda path: [
                works(lambda: open(path, "rb").read()),
                works(lambda: subprocess.run(["cat", path], check=True, capture_output=True)),
                works(lambda: java.FileInputStream(path).read()),
            ]
            write = lambda path: [
                works(lambda: open(path, "ab")),
                works(lambda: subprocess.run(["sh", "-c", ': >> "$0"', path], check=True, capture_output=True)),
                works(lambda: java.FileOutputStream(path, True)),
            ]
            tried = [read(own), *map(read, {barred!r}), write(own), write(runtime.__file__)]
            return pd.DataFrame(tried, columns=["python", "child", "jvm"])
        """,
    )
    book.succeed("probe")
    assert book.rows("probe") == [["true"] * 3] + [["false"] * 3] * 5
