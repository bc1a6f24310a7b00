"""Writeback builds on the real engine. None of them starts a Spark module."""

import pytest

from tests.support.server import eventually
from tests.support.workbooks import ACTIVE, Folder


class Tasks:
    def __init__(self, server):
        self.folder = Folder(server)
        self.api = self.folder.api
        self.backing = self.folder.dataset("tasks", {"id": [1, 2], "hours": [5, 6]})
        properties = [{"column": "id"}, {"column": "hours", "editable": True}]
        new = {"name": "Task", "folder_id": self.folder.id, "backing": self.backing, "key": "id", "title": "id"}
        self.type = self.api.post("/object-types", new | {"properties": properties})
        self.url, self.output = f"/object-types/{self.type['id']}", self.type["store"]["writeback"]["id"]

    def set_hours(self, hours):
        version = self.api.get(f"{self.url}/object", key="1")["version"]
        edit = {"operation": "modify", "key": "1", "version": version, "values": {"hours": hours}}
        self.api.post(f"{self.url}/edits", {"edits": [edit]})

    def start(self, **options):
        return self.api.post("/builds", {"datasets": [self.output], **options})["jobs"][0]["id"]

    def finish(self, job):
        return eventually(lambda: (found := self.api.get(f"/jobs/{job}"))["status"] not in ACTIVE and found)

    def rows(self):
        head = self.api.get(f"/datasets/{self.output}")["head"]
        return self.api.post(f"/transactions/{head['id']}/table/page", {})["rows"]

    def waiting(self):
        return self.api.get(f"/datasets/{self.output}/ontology")["waiting"]


@pytest.fixture
def built(server):
    return Tasks(server)


def test_a_build_holds_the_edits_at_its_acceptance_and_always_records_a_transaction(built, server):
    built.set_hours("7")
    job = built.start()
    built.set_hours("8")
    assert built.finish(job)["module"] is None
    assert (built.rows(), built.waiting()) == ([["1", "7"], ["2", "6"]], 1)
    [step] = built.api.post(f"/lineage/datasets/{built.output}/reasons", {})
    assert [reason["message"] for reason in step["reasons"]] == ["The log of edits changed."]

    assert server.json("build", f"{built.folder.path}/task_writeback")["status"] == "succeeded"
    assert (built.rows(), built.waiting()) == ([["1", "8"], ["2", "6"]], 0)
    assert built.api.post(f"/lineage/datasets/{built.output}/reasons", {}) == []

    # Nothing new, a forced build, and an edit that changes no value.
    jobs = [built.finish(built.start()), built.finish(built.start(force=True))]
    built.set_hours("8")
    jobs.append(built.finish(built.start()))
    assert len({job["transaction"] for job in jobs}) == 3
    assert [job["status"] for job in jobs] == ["succeeded"] * 3
    assert not any((server.home / "data" / job["transaction"]).exists() for job in jobs)
    assert (built.rows(), built.waiting()) == ([["1", "8"], ["2", "6"]], 0)


def test_a_blocking_check_and_a_changed_column_fail_the_build_and_lose_no_edit(built):
    built.finish(built.start())
    rule = {"kind": "null_percentage", "column": "hours", "maximum": 0}
    built.api.post("/health/checks", {"datasets": [built.output], "definitions": [{"rule": rule, "blocking": True}]})
    built.set_hours(None)
    assert built.finish(built.start())["status"] == "failed"
    built.folder.dataset("tasks", {"id": [1], "hours": ["five"]})
    assert (
        "hours of the backing dataset changed from bigint to string"
        in built.finish(built.start())["failure"]["message"]
    )
    assert (built.rows(), built.waiting()) == ([["1", "5"], ["2", "6"]], 1)
