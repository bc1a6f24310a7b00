"""What builds and merges do with a node that has the switch or has opened a connection, step by step."""

import json

import pytest
from django.contrib.auth.models import User

from builds import hooks
from builds.jobs import queue
from builds.models import Job, Status
from builds.planning import batch
from common.errors import Conflict
from exchange import conversion, exporting
from exchange.format import read_export
from tests.support.commands import call_command
from tests.support.stepping import Stepper, function, rows_of
from tests.workbook.local import LocalWorkbook
from workbook import running
from workbook.api.merge_review import review
from workbook.branching import branches, merging, previews, protection
from workbook.graph.model import Graph
from workbook.states import states_of
from workbook.testing import running as testing
from workbook.testing import verdicts


class Shop(LocalWorkbook):
    """The saved `loaded` computes the unsaved `fetch`, and `total` reads it. `apart` reads neither."""

    def __init__(self, folder):
        super().__init__(User.objects.create(username="admin", is_superuser=True))
        self.stepper = Stepper(folder)
        for name, *code in [
            ("fetch", "1"),
            ("loaded", "fetch", "fetch"),
            ("total", "loaded", "loaded"),
            ("apart", "7"),
        ]:
            self.add("python", name, function(name, *code))
        self.save("loaded", "total", "apart")
        self.build()

    def switch(self, node, on=True):
        self.edit("update", ids=[node], reads_outside=on)

    def fork(self, name="dev"):
        branches.create(self.user, self.id, "master", name)
        self.branch = name

    def states(self):
        return states_of(self.opened())

    def ran(self, build):
        self.stepper.work()
        return {job.name for job in build.jobs.filter(status=Status.SUCCEEDED)}

    def build(self):
        datasets = list(self.opened().outputs().values())
        return self.ran(batch.start(self.user, batch.BuildRequest(datasets=datasets, branch=self.branch)))

    def run(self, *nodes):
        return self.ran(running.run(self.user, self.id, self.branch, "nodes", nodes))

    def connect_and_fail(self, node, step):
        running.run(self.user, self.id, self.branch, "nodes", [node])
        order = self.stepper.begin(*self.stepper.ready())
        hooks.step_connected(order.job, step)
        self.stepper.fail(order.job, "It was killed.")

    def preview(self):
        return previews.preview(self.user, self.id, "dev")


@pytest.fixture
def shop(db, tmp_path):
    return Shop(tmp_path)


def test_the_switch_runs_a_node_in_every_build_and_keeps_its_history(shop):
    shop.edit("update", ids=["loaded"], write={"mode": "append"})
    assert shop.build() == {"loaded"} and shop.build() == set()
    shop.switch("fetch")
    state = shop.states()["loaded"]
    assert state.reads_outside and state.read_at and not (state.stale or state.why_rebuilt)
    assert shop.build() == {"loaded", "total"} and rows_of(shop.states()["loaded"].head) == (1, 1)

    shop.edit("update", ids=["loaded"], write={"mode": "replace"})
    shop.build()
    assert shop.build() == {"loaded"}
    assert json.loads(call_command("show", "/Project/loaded", "--json"))["reads_outside"]
    assert "fetch (python, reads outside data)" in call_command("show", "/Project/Workbook")
    shop.switch("fetch", on=False)
    assert shop.build() == set()


def test_the_switch_survives_an_export(shop, tmp_path):
    shop.switch("fetch")
    files = exporting.export_files(shop.opened())
    assert files["flintbook.yml"].count("reads_outside: true") == 1
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    graph = conversion.graph_of(read_export(tmp_path), Graph())
    assert [node.name for node in graph.nodes.values() if node.reads_outside] == ["fetch"]


def test_a_run_does_not_join_a_job_that_may_have_read_already(shop):
    shop.switch("fetch")
    queued = [running.run(shop.user, shop.id, "master", "nodes", ["loaded"]) for _ in range(2)]
    shop.stepper.begin(*shop.stepper.ready())
    assert queued[0] == queued[1] != running.run(shop.user, shop.id, "master", "nodes", ["loaded"])


def test_a_connection_counts_on_every_branch_with_that_logic_until_changed_logic_has_run(shop):
    shop.fork()
    shop.connect_and_fail("loaded", "fetch")
    assert {key for key, state in shop.states().items() if state.has_connected} == {"fetch"}
    # The same logic may connect in some runs only.
    assert shop.build() == shop.build() == {"loaded"}
    shop.type("fetch", function("fetch", "2"))
    assert shop.build() == {"loaded", "total"} and shop.build() == set()
    assert not shop.states()["fetch"].has_connected
    shop.branch = "master"
    assert shop.build() == {"loaded"}


def test_new_code_that_connects_on_a_branch_costs_master_nothing_and_is_asked_about_after_an_edit(shop):
    shop.fork()
    shop.type("fetch", function("fetch", "2"))
    shop.connect_and_fail("fetch", "fetch")
    shop.type("fetch", function("fetch", "3"))
    assert review(shop.user, shop.preview()).outside == ["fetch"]
    shop.run("fetch")
    assert review(shop.user, shop.preview()).outside == []
    shop.branch = "master"
    assert shop.build() == set()


def test_a_preview_runs_the_rest_and_the_merge_adopts_nothing_from_outside(shop):
    shop.switch("fetch")
    shop.fork()
    shop.type("fetch", function("fetch", "2"))
    shop.run("fetch", "loaded", "total")
    shop.type("apart", function("apart", "8"))
    merge = shop.preview()
    assert shop.ran(previews.run_affected(shop.user, merge.pk)) == {"apart"}
    held = {node.name: node.outside for node in review(shop.user, shop.preview()).affected}
    assert held == {"fetch": ["fetch"], "loaded": ["fetch"], "total": ["fetch"], "apart": []}

    assert shop.ran(previews.run_affected(shop.user, merge.pk, agreed=["fetch"])) == {"fetch", "loaded", "total"}
    seen = review(shop.user, shop.preview())
    assert not seen.outside and {node.state for node in seen.affected} == {"computed"}
    assert {node.name for node in seen.affected if node.stays} == {"loaded", "total"}
    assert set(merging.merge_now(shop.user, shop.id, "dev").adopted) == {"apart"}


def test_a_branch_cannot_turn_the_question_off(shop):
    shop.switch("fetch")
    shop.fork()
    shop.switch("fetch", on=False)
    shop.type("fetch", function("fetch", "2"))
    assert shop.ran(previews.run_affected(shop.user, shop.preview().pk)) == set()


def test_a_preview_stops_a_copy_of_a_writer_at_its_connection_and_then_asks(shop):
    shop.switch("apart")
    shop.fork()
    shop.type("apart", function("apart", "8"))
    shop.add("python", "twin", function("twin", "7"))
    shop.add("python", "below", function("below", "twin", "twin"))
    merge = shop.preview()
    build = previews.run_affected(shop.user, merge.pk, agreed=["apart"])
    offline = {job.name: job.read_plan().offline for job in build.jobs.all()}
    assert offline == {"apart": (), "twin": ("twin",), "below": ("twin", "below")}

    order = shop.stepper.begin(build.jobs.get(name="twin").pk)
    hooks.step_connected(order.job, "twin")
    assert not shop.stepper.finish(order) and shop.ran(build) == {"apart"}
    assert "twin tried to open a connection" in build.jobs.get(name="twin").read_outcome().failure.message
    assert review(shop.user, shop.preview()).outside == ["twin"]
    assert shop.ran(previews.run_affected(shop.user, merge.pk, agreed=["twin"])) == {"twin", "below"}


def test_a_result_that_may_depend_on_its_branch_is_not_adopted(shop):
    shop.fork()
    shop.type("apart", "def apart():\n    return 8 if True else Transforms.get_output().branch\n")
    assert shop.run("apart") and not merging.merge_now(shop.user, shop.id, "dev").adopted


def test_a_test_lets_no_saved_ancestor_connect_just_to_learn_its_types(shop):
    tests = json.dumps([{"id": "t", "name": "works", "inputs": {}, "expected": {}}])
    shop.edit("set_text", id="total", field="tests", base="[]", text=tests)
    shop.type("fetch", function("fetch", "2"))
    job = testing.run(shop.user, shop.id, "master").jobs.get()
    assert job.read_plan().offline == ("fetch", "loaded")
    hooks.step_connected(shop.stepper.begin(job.pk).job, "fetch")
    [judged] = verdicts.judge(shop.opened())
    assert judged.verdict == "error" and "Run the saved nodes above" in judged.job.read_outcome().failure.message
    shop.run("loaded")
    assert testing.run(shop.user, shop.id, "master").jobs.get().read_plan().offline == ()


def test_a_protected_merge_runs_no_test_of_such_a_node_without_agreement(shop):
    shop.switch("fetch")
    shop.fork()
    shop.edit(
        "set_text",
        id="loaded",
        field="tests",
        base="[]",
        text=json.dumps([{"id": "t", "name": "works", "inputs": {}, "expected": {}}]),
    )
    protection.protect(shop.user, shop.id, "master", protected=True)
    assert not merging.merge_now(shop.user, shop.id, "dev", remake=True).jobs.exists()
    tested = previews.run_affected(shop.user, shop.preview().pk, agreed=["fetch"]).jobs
    assert tested.get().read_plan().offline == ("loaded",)
    queue.request_cancel(tested.all())
    with pytest.raises(Conflict, match="if you agree to run fetch"):
        merging.merge_now(shop.user, shop.id, "dev")
    build = merging.merge_now(shop.user, shop.id, "dev", remake=True, agreed="all")
    assert Job.objects.get(build=build).read_plan().test.name == "works"
