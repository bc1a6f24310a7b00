"""Batch builds on real modules. Every build that runs a job starts a JVM, so each test tells one story."""

import pytest

from tests.support.nocode import order, step, step_list
from tests.support.server import Server, eventually
from tests.support.workbooks import Folder, Gate, finished


def statuses(report):
    return {job["name"]: job["status"] for job in report["jobs"]}


def ended(api, build):
    return eventually(lambda: (now := api.get(f"/builds/{build['id']}"))["finished_at"] and now, timeout=240)


def test_a_build_skips_what_cannot_change_and_a_failure_aborts_only_descendants(server):
    folder = Folder(server)
    first, second = folder.workbook("First"), folder.workbook("Second")
    first.import_dataset("raw", folder.dataset("raw", {"n": [1, 2]}))
    first.sql("inlined", "SELECT n FROM raw")
    steps = step_list("inlined", step("sort", order_by=order("n")), step("limit", count=1)).model_dump(mode="json")
    smallest = {"id": "smallest", "name": "smallest", "kind": "nocode", "parents": ["inlined"], "recipe": steps}
    first.edit({"op": "add_node", **smallest}, {"op": "update", "ids": ["smallest"], "saved": True})
    first.sql("total", "SELECT sum(n) AS n FROM inlined", saved=True)
    first.sql("fragile", "SELECT 6 / (6 - sum(n)) AS n FROM raw", saved=True)
    for parent in ("smallest", "total", "fragile"):
        second.import_dataset(parent, folder.find(parent))
        second.sql(f"after_{parent}", f"SELECT n FROM {parent}", saved=True)
    first.succeed()
    second.succeed()

    idle = server.json("build", second.path)
    assert idle["status"] == "succeeded"
    assert {(job["status"], job["module"], job["startedAt"]) for job in idle["jobs"]} == {("skipped", None, None)}

    folder.dataset("raw", {"n": [1, 2, 3]})
    dry = server.json("build", second.path, "--dry-run")
    assert (dry["status"], list(statuses(dry).values())) == ("planned", ["planned"] * 6)
    assert set(statuses(server.json("build", second.path, "--strategy", "selected")).values()) == {"skipped"}

    built = server.json("build", second.path, exit_code=1)
    assert statuses(built) == {
        "smallest": "succeeded",
        "after_smallest": "skipped",
        "total": "succeeded",
        "after_total": "succeeded",
        "fragile": "failed",
        "after_fragile": "aborted",
    }
    [module] = {job["module"] for job in built["jobs"]} - {None}
    assert module != first.state("inlined")["job"]["module"]
    assert (second.rows("after_total"), first.rows("inlined")) == ([["6"]], [["1"], ["2"]])
    assert first.rows("smallest") == [["1"]]
    assert (first.state("fragile")["job"]["status"], first.rows("fragile")) == ("failed", [["2.0"]])
    assert server.json("show", f"{folder.path}/after_smallest")["stale"] is False
    assert server.json("show", f"{folder.path}/after_fragile")["stale"] is True


def test_builds_and_a_run_that_want_one_dataset_take_turns(server):
    folder = Folder(server)
    book = folder.workbook()
    with Gate() as gate:
        book.python("upper", gate.node("upper", result="spark.range(3)"), saved=True)
        book.sql("lower", "SELECT count(*) AS n FROM upper", saved=True)
        _, run = book.start()
        gate.expect()
        target = [folder.find("lower")]
        builds = [
            folder.api.post("/builds", {"datasets": target, "strategy": way}) for way in ("ancestors", "selected")
        ]
    assert finished(folder.api, run)["status"] == "succeeded"
    # Each finds that the run has done its work, and neither puts older data over it.
    assert [statuses(ended(folder.api, build)) for build in builds] == [
        {"upper": "skipped", "lower": "skipped"},
        {"lower": "skipped"},
    ]
    assert book.rows("lower") == [["3"]]


@pytest.mark.spark
def test_a_build_is_resumed_after_a_crash(tmp_path):
    with Server(tmp_path) as server, Gate() as gate:
        folder = Folder(server)
        book = folder.workbook()
        book.python("upper", gate.node("upper", result="spark.range(3)"), saved=True)
        book.sql("lower", "SELECT count(*) AS n FROM upper", saved=True)
        build = folder.api.post("/builds", {"datasets": [folder.find("lower")]})
        gate.expect()
        server.process.kill()
        server.process.wait()
        server.start()
        gate.expect()
        gate.release()
        assert statuses(ended(folder.api, build)) == {"upper": "succeeded", "lower": "succeeded"}
        assert book.rows("lower") == [["3"]]
