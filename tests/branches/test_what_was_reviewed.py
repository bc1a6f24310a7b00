"""An approval and a merge hold only for the code, the inputs and the rows that were shown."""

import json
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from builds.engine import job_lifecycle
from builds.jobs import queue, sessions
from builds.models import Job, Status
from catalog import history, sharing, uploads
from catalog.permissions import Role
from common.errors import Conflict
from notifications.inbox import inbox_of
from tests.branches.conftest import Book
from tests.operations import jobs
from tests.support.commands import call_command
from tests.workbook.local import LocalWorkbook
from workbook import running
from workbook.api import branch_command_routes
from workbook.api.merge_review import review
from workbook.branching import merging, previews
from workbook.models import Merge
from workbook.states import states_of


class Pipeline(Book):
    """numbers → kept → total, built on master, and `total` changed on dev. Each job copies its input."""

    def __init__(self, folder):
        super().__init__()
        self.file = folder / "numbers.csv"
        self.first_upload = self.upload(1)
        self.import_dataset("numbers", self.first_upload)
        self.add("master", "kept", "SELECT n FROM numbers", saved=True)
        self.add("master", "total", "SELECT n FROM kept", saved=True)
        self.run("master")
        self.fork("dev")
        self.write("dev", "total", "SELECT n FROM kept -- changed")

    def import_dataset(self, name, upload):
        self.edit(
            "master", {"op": "add_node", "id": name, "kind": "import", "name": name, "dataset": upload.dataset_id}
        )

    def upload(self, value, name="numbers"):
        self.file.write_text(f"n\n{value}\n")
        return uploads.upload_file(self.editor, self.file, f"/Travel/{name}")

    def work(self):
        while job := job_lifecycle.ready(Job.objects.all()).first():
            jobs.finish(jobs.begin(job))

    def run(self, branch, *nodes):
        running.run(self.editor, self.id, branch, "nodes" if nodes else "all", nodes)
        self.work()

    def fail(self, build):
        job_lifecycle.end(jobs.begin(build.jobs.first()).job, Status.FAILED, queue.failure("No such column."))

    def preview(self, **options):
        return previews.preview(self.editor, self.id, "dev", **options)

    def run_affected(self, merge):
        previews.run_affected(self.editor, merge.pk)
        self.work()

    def look(self, merge, user=None):
        return review(user or self.owner, Merge.objects.get(pk=merge.pk))

    def states(self, merge):
        return {node.name: node.state for node in self.look(merge).affected}

    def accept(self, merge):
        return merging.complete(self.owner, merge.pk, self.look(merge).version)

    def approved_request(self):
        self.protect()
        merge = merging.request(self.editor, self.preview().pk, "Please")
        self.run_affected(merge)
        return merging.approve(self.owner, merge.pk, self.look(merge).version)

    def head(self, node="total", branch="master"):
        return states_of(self.open(branch))[node].head

    def rows(self, node="total"):
        return pq.read_table(self.head(node).paths()[0])[0].to_pylist()

    def command(self, *arguments, as_json=False):
        options = ["--user", "owner", *["--json"] * as_json]
        printed = call_command("branch", "/Travel/Delays", *arguments, *options)
        return json.loads(printed) if as_json else printed


@pytest.fixture
def line(db, tmp_path):
    return Pipeline(tmp_path)


def test_a_new_input_voids_an_approval(line):
    merge = line.approved_request()
    line.upload(666)
    line.run("dev")
    assert line.look(merge).approved_by is None
    with pytest.raises(Conflict, match="data of numbers changed"):
        merging.complete(line.owner, merge.pk, merge.version)
    with pytest.raises(Conflict, match="data of numbers changed"):
        merging.approve(line.owner, merge.pk, merge.version)
    previews.update(line.editor, merge.pk)
    with pytest.raises(Conflict, match="approval"):
        line.accept(merge)
    assert "needs a new approval" in inbox_of(line.owner).first().message.title
    assert line.rows() == [1]


def test_an_approval_from_before_inputs_were_recorded_is_asked_for_again(line):
    merge = line.approved_request()
    Merge.objects.update(inputs={}, protected=None)
    assert line.look(merge).approved_by is None
    assert line.states(line.preview()) == {"total": "pending"}


def test_the_same_rows_again_or_an_unrelated_input_void_nothing(line):
    line.import_dataset("other", line.upload(5, "other"))
    merge = line.approved_request()
    shown = line.look(merge).affected[0].after
    line.upload(1), line.upload(6, "other"), line.run("dev"), line.preview()
    trial_paths = line.dataset("total").transactions.get(pk=shown).paths()
    assert merging.complete(line.owner, merge.pk, merge.version).adopted.keys() == {"total"}
    assert line.head().paths() == trial_paths


@pytest.mark.parametrize("made", ["before the run", "during the run"])
def test_rows_that_arrive_after_an_approval_need_another(line, made):
    line.protect()
    merge = merging.request(line.editor, line.preview().pk, "Please")
    if made == "during the run":
        previews.run_affected(line.editor, merge.pk)
    seen = merging.approve(line.owner, merge.pk, line.look(merge).version).version
    line.work() if made == "during the run" else line.run_affected(merge)
    assert line.look(merge).approved_by is None
    with pytest.raises(Conflict, match="since you looked"):
        merging.approve(line.owner, merge.pk, seen)


@pytest.mark.parametrize("moved", ["numbers", "kept"])
def test_a_merge_is_refused_once_the_targets_data_moved_under_its_page(line, moved):
    old = line.head("kept")
    line.upload(2), line.run("master")
    merge = line.preview()
    line.run_affected(merge)
    seen = line.look(merge)
    assert line.states(merge) == {"total": "computed"}
    line.upload(3) if moved == "numbers" else history.roll_back(line.owner, old.dataset_id, "master", old.pk)
    with pytest.raises(Conflict, match=f"data of {moved} changed"):
        merging.complete(line.owner, merge.pk, seen.version)
    assert [(node.state, node.after) for node in line.look(merge).affected] == [("pending", None)]
    line.run_affected(merge)
    with pytest.raises(Conflict, match="since you looked"):
        merging.complete(line.owner, merge.pk, seen.version)
    line.accept(merge)
    assert line.rows() == line.rows("kept")


def test_a_merge_adopts_only_the_rows_that_its_page_lists(line):
    line.upload(2)
    merge = line.preview()
    line.run("dev")
    assert line.states(merge) == {"total": "pending"}
    assert line.accept(merge).adopted == {}


def test_a_page_lists_data_that_comes_along_without_a_change_of_code(line):
    line.upload(2), line.run("dev")
    merge = line.preview()
    assert line.states(merge) == {"kept": "computed", "total": "computed"}
    assert line.accept(merge).adopted.keys() == {"kept", "total"}


@pytest.mark.parametrize("protected", ["before the preview", "after it"])
def test_a_protected_branch_adopts_nothing_from_a_shared_module(line, protected):
    before = line.head()
    line.run("dev")
    if protected == "after it":
        line.run_affected(line.preview())
    line.protect()
    merge = line.preview()
    assert line.states(merge) == {"total": "pending"}
    assert (line.accept(merge).adopted, line.head()) == ({}, before)


def test_protecting_the_target_outdates_a_preview(line):
    line.run("dev")
    merge = line.preview()
    line.protect()
    with pytest.raises(Conflict, match="master changed"):
        line.accept(merge)


def test_a_protected_branch_takes_no_rows_of_its_parents_sessions(line):
    line.protect("dev")
    line.add("master", "more", "SELECT n FROM kept", saved=True)
    line.run("master")
    line.update("dev")
    assert line.head("more", "dev") is None


def test_only_a_preview_for_a_protected_branch_leaves_its_users_module(line):
    def module():
        job = previews.run_affected(line.editor, line.preview().pk).jobs.get()
        return sessions.place(job, line.editor)[0]

    session = sessions.place(Job.objects.first(), line.editor)[0]
    assert module() == session
    line.protect()
    assert module() != session


def test_rows_made_beside_code_that_left_the_merge_are_made_again(line):
    line.protect()
    line.add("dev", "meddler", "SELECT n FROM kept")
    merge = line.preview()
    line.run_affected(merge)
    line.edit("dev", {"op": "delete", "ids": ["meddler"]})
    assert line.states(line.preview()) == {"total": "pending"}
    build = previews.run_affected(line.editor, merge.pk)
    line.write("dev", "total", "SELECT n FROM kept -- again")
    line.preview()
    assert build.jobs.get().status == "canceled"


def test_a_revert_brings_no_rows_from_before_the_protection(line):
    line.run("dev")
    merge = line.merge("dev")
    merged = line.head()
    line.protect()
    merging.revert(line.owner, merge.pk)
    assert line.head() == merged


@pytest.mark.parametrize(("new_input", "state"), [(False, "withdrawn"), (True, "left")])
def test_a_reverted_merge_says_what_became_of_its_data(line, new_input, state):
    line.write("dev", "kept", "SELECT n FROM numbers -- changed")
    merge = line.accept(line.approved_request())
    if new_input:
        line.upload(2)
    merging.revert(line.owner, merge.pk)
    assert line.states(merge)["kept"] == state
    assert bool(states_of(line.open())["kept"].causes) == new_input


def test_the_command_does_not_approve_what_changed_since_an_approval(line):
    merge = line.approved_request()
    line.upload(666), line.run("dev")
    with pytest.raises(CommandError, match=r"(?s)data of numbers changed.*preview dev") as refusal:
        line.command("merge", "dev")
    assert refusal.value.returncode == 2
    line.run_affected(merge)
    for arguments in ([], ["--reviewed", f"{merge.pk}.{merge.version}"]):
        with pytest.raises(CommandError, match="changed since"):
            line.command("merge", "dev", *arguments)
    assert "with the data of total" in line.command(
        "merge", "dev", "--reviewed", f"{merge.pk}.{line.look(merge).version}"
    )


def test_the_command_merges_an_approved_request_as_it_is(line):
    line.approved_request()
    assert line.command("merge", "dev", as_json=True)["adopted"] == ["total"]


def test_a_version_names_no_later_preview(line):
    seen = merging.label(merge := line.preview())
    merging.close(line.editor, merge.pk)
    line.write("dev", "total", "SELECT 666")
    line.preview()
    with pytest.raises(Conflict, match="since you looked"):
        merging.merge_now(line.owner, line.id, "dev", reviewed=seen)


@pytest.mark.parametrize("updated", [False, True])
def test_code_that_arrives_while_the_command_waits_is_not_merged(line, updated):
    def merge_now(revision=None):
        body = branch_command_routes.MergeNowIn(into_parent=True, revision=revision)
        return branch_command_routes.merge_now(SimpleNamespace(auth=line.owner), line.id, body, "dev")

    line.run("dev"), line.protect()
    waiting = merge_now()
    assert waiting.build
    line.work()
    line.write("dev", "total", "SELECT 666")
    if updated:
        line.preview()
    with pytest.raises(Conflict, match="changed since"):
        merge_now(waiting.revision)


@pytest.mark.parametrize("where", ["source", "preview"])
def test_the_command_merges_a_failing_node_only_when_told_to(line, where):
    if where == "source":
        line.fail(running.run(line.editor, line.id, "dev", "nodes", ["total"]))
    else:
        line.fail(previews.run_affected(line.editor, line.preview().pk))
    with pytest.raises(CommandError, match=r"(?s)total failed.*--anyway") as refusal:
        line.command("merge", "dev")
    assert (refusal.value.returncode, line.code()["total"]) == (2, "SELECT n FROM kept")
    assert "Out of date until built: total." in line.command("merge", "dev", "--anyway")


def test_a_failure_on_the_source_shows_until_the_preview_overrules_it(line):
    merge = line.preview()
    line.fail(running.run(line.editor, line.id, "dev", "nodes", ["total"]))
    [node] = line.look(merge).affected
    assert node.job and (node.job.failure.message, node.failed_on_source) == ("No such column.", True)
    with pytest.raises(Conflict, match="total failed"):
        line.accept(merge)
    line.run_affected(merge)
    assert line.accept(merge).adopted.keys() == {"total"}


@pytest.mark.parametrize("change", [{"op": "delete"}, {"op": "update", "saved": False}])
def test_a_merge_that_ends_a_dataset_names_its_readers_and_counts_the_hidden_ones(line, change):
    stranger = User.objects.create(username="stranger")
    sharing.set_role(line.owner, line.dataset("total").resource, stranger, Role.VIEWER)
    for user, path in [(line.editor, "/Travel/Report"), (stranger, "/Closed/Secret")]:
        LocalWorkbook(user, path).add("import", "total", dataset=line.dataset("total").pk)
    line.edit("dev", {"ids": ["total"], **change})
    shown = line.look(line.preview()).model_dump_json()
    printed = line.command("merge", "dev")
    assert "Report: Imports total on master." in printed and "can't view: 1" in printed
    assert "Report" in shown and '"hidden":1' in shown and "Secret" not in shown + printed
