"""Real runs on branches and previews, and which of their results a merge adopts."""

import pytest

from tests.support.workbooks import Folder, Gate, Workbook, finished


@pytest.fixture
def folder(server):
    return Folder(server)


@pytest.fixture
def master(folder):
    """numbers → kept → total, built."""
    workbook = folder.workbook()
    workbook.import_dataset("numbers", folder.dataset("numbers", {"n": [1, 2, 3]}))
    workbook.sql("kept", "SELECT n FROM numbers WHERE n > 0", saved=True)
    workbook.sql("total", "SELECT sum(n) AS total FROM kept", saved=True)
    workbook.succeed()
    return workbook


def fork(parent, name="dev"):
    parent.post("/branches", {"name": name})
    return Workbook(parent.api, parent.id, name, parent.path)


def run_affected(api, merge):
    jobs = [finished(api, job) for job in api.post(f"/merges/{merge['id']}/run")["jobs"]]
    assert all(job["status"] == "succeeded" for job in jobs), jobs
    return [job["name"] for job in jobs]


def stale(workbook):
    return {key for key, state in workbook.get("/states").items() if state["stale"]}


def test_a_merge_adopts_its_previews_data_and_a_revert_brings_back_the_old(server, folder, master):
    api, dev = master.api, fork(master)
    assert (dev.rows("total"), stale(dev)) == ([["6"]], set())
    dev.set_code("kept", "SELECT n FROM numbers WHERE n > 1")
    dev.succeed("kept")
    merge = dev.post("/merges", {})
    assert run_affected(api, merge) == ["total"]
    assert master.rows("total") == dev.rows("total") == [["6"]]
    assert [branch["name"] for branch in api.get(f"/datasets/{folder.find('total')}")["branches"]] == ["master"]
    assert [branch["name"] for branch in master.get("/branches")] == ["dev", "master"]
    assert server.json("branch", master.path, "merge", "dev")["adopted"] == ["kept", "total"]
    assert (master.rows("total"), stale(master)) == ([["5"]], set())
    assert [node["state"] for node in api.get(f"/merges/{merge['id']}")["affected"]] == ["adopted", "adopted"]
    api.post(f"/merges/{merge['id']}/revert")
    assert (master.rows("total"), stale(master)) == ([["6"]], set())
    assert api.get(f"/datasets/{folder.find('total')}/history")["total"] == 3


def test_data_made_from_other_inputs_is_not_adopted(server, folder, master):
    folder.dataset("numbers", {"n": [10, 20]}, branch="dev")
    dev = fork(master)
    dev.set_code("kept", "SELECT n FROM numbers WHERE n > 1")
    dev.succeed()
    assert dev.rows("total") == [["30"]]
    merge = dev.post("/merges", {})
    run_affected(dev.api, merge)
    trial = dev.api.get(f"/merges/{merge['id']}")["affected"][-1]["after"]
    assert dev.api.post(f"/transactions/{trial}/table/page", {"limit": 1})["rows"] == [["5"]]
    folder.dataset("numbers", {"n": [1, 2, 3, 4]})
    assert server.json("branch", master.path, "merge", "dev")["adopted"] == []
    assert (master.rows("total"), stale(master)) == ([["6"]], {"kept", "total"})
    assert not (server.home / "data" / trial).exists()
    dev.edit({"op": "update", "ids": ["numbers"], "branch": "master"})
    dev.succeed()
    assert dev.rows("total") == [["9"]]


def test_an_update_brings_the_parents_data_and_keeps_it_private(folder, master):
    dev = fork(master)
    master.sql("biggest", "SELECT max(n) AS n FROM kept", saved=True)
    master.set_code("total", "SELECT count(*) AS total FROM kept")
    master.succeed("biggest", "total")
    dev.sql("least", "SELECT total - 1 AS n FROM total", saved=True)
    merge = dev.post("/merges", {"into_parent": False})
    assert run_affected(dev.api, merge) == ["least"]
    dev.api.post(f"/merges/{merge['id']}/complete", {"version": merge["version"]})
    assert (dev.rows("biggest"), dev.rows("least"), stale(dev)) == ([["3"]], [["2"]], set())
    assert [branch["name"] for branch in dev.api.get(f"/datasets/{folder.find('total')}")["branches"]] == ["master"]


def test_no_session_can_alter_the_rows_that_a_protected_branch_adopts(server, master):
    dev = fork(master)
    server.cli("branch", master.path, "protect", "master")
    dev.set_code("total", "SELECT sum(n) * 2 AS total FROM kept")
    [in_session] = dev.succeed("total").values()
    assert server.json("branch", master.path, "merge", "dev")["adopted"] == ["total"]
    assert (master.rows("total"), stale(master)) == ([["12"]], set())
    assert master.state("total")["job"]["module"] not in (None, in_session["module"])


def test_the_branch_command_previews_and_then_merges_only_what_it_showed(server, folder, master):
    dev = fork(master)
    dev.set_code("kept", "SELECT missing FROM numbers")
    failing = server.cli("branch", master.path, "preview", "dev", exit_code=1)
    assert "kept: failed" in failing.stdout and "missing" in failing.stderr
    dev.set_code("kept", "SELECT n FROM numbers WHERE n > 1")
    shown = server.json("branch", master.path, "preview", "dev")
    assert shown["nodes"][0] == {
        "name": "kept",
        "state": "computed",
        "rowsBefore": 3,
        "rowsAfter": 2,
        "drops_rows": False,
    }
    merge = ("branch", master.path, "merge", "dev", "--reviewed", shown["version"])
    folder.dataset("numbers", {"n": [7]})
    assert "data of numbers changed" in server.cli(*merge, exit_code=2).stderr
    folder.dataset("numbers", {"n": [1, 2, 3]})
    assert server.json(*merge)["adopted"] == ["kept", "total"]


def test_a_job_in_flight_does_not_bring_a_deleted_branch_back(server, folder):
    master = folder.workbook()
    with Gate() as gate:
        master.python("slow", gate.node("slow"), saved=True)
        [job] = fork(master).start("slow")
        gate.expect()
        master.api.call("DELETE", f"{master.url}/branches", branch="dev")
        again = fork(master)
    assert finished(master.api, job)["status"] == "canceled"
    assert again.state("slow")["has_result"] is False


def test_the_branch_command_refuses_a_conflict_and_changes_nothing(server, folder):
    master = folder.workbook()
    master.sql("a", "SELECT 1")
    server.cli("branch", master.path, "create", "dev")
    Workbook(master.api, master.id, "dev").set_code("a", "SELECT 2")
    master.set_code("a", "SELECT 3")
    assert "conflicts in a" in server.cli("branch", master.path, "merge", "dev", exit_code=2).stderr
    assert master.nodes()["a"]["code"] == "SELECT 3"
    server.cli("branch", master.path, "protect", "dev")
    assert "protected" in server.cli("branch", master.path, "delete", "dev", exit_code=2).stderr
    server.cli("branch", master.path, "unprotect", "dev")
    server.cli("branch", master.path, "delete", "dev")
    assert [branch["name"] for branch in master.get("/branches")] == ["master"]
