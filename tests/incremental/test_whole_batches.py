"""A node that appends its whole input loses no batch and doubles none, in orders of events that are hard to come by."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.contrib.auth.models import User

from builds.engine import increments, job_lifecycle
from builds.models import Job
from builds.planning import batch
from catalog import datasets, history
from runtime.protocol import OUTPUT_FOLDER, Outcome
from tests.support.calling import call
from tests.support.commands import call_command
from tests.support.stepping import Stepper, function, rows_of
from tests.workbook.local import LocalWorkbook
from workbook import running
from workbook.branching import branches, merging, reports


class Diary(Stepper):
    """The node `days` appends the one row of `src` to each of its outputs, `a` and `b`."""

    def __init__(self, folder):
        super().__init__(folder)
        self.ada = User.objects.create_user("ada")
        self.book = book = LocalWorkbook(self.ada, "/P/Diary")
        book.add("import", "src", dataset=self.load(1))
        book.add("python", "days", function("days", "{'a': [src], 'b': [src]}", "src"))
        for name in "ab":
            book.edit("add_output", id=name, node="days", name=name)
        book.edit("update", ids=["days"], write={"mode": "append"})
        self.ids = book.opened().outputs()

    def load(self, number):
        return self.upload(self.ada, "/P/src", number)

    def request(self, branch="master", **options):
        return batch.BuildRequest(datasets=[self.ids["a"]], branch=branch, fallbacks=["master"], **options)

    def queue(self, branch="master", **options):
        return batch.start(self.ada, self.request(branch, **options)).jobs.get().pk

    def build(self, branch="master", **options):
        """Runs its own job alone, whatever else is waiting."""
        if (job := self.queue(branch, **options)) in self.ready() and (order := self.begin(job)):
            self.finish(order)

    def head(self, name, branch="master"):
        return datasets.heads([self.ids[name]], [branch, "master"])[self.ids[name]]

    def rows(self, branch="master"):
        return {rows_of(self.head(name, branch)) for name in "ab"}


@pytest.fixture
def diary(db, tmp_path):
    return Diary(tmp_path)


def test_an_output_that_was_rolled_back_catches_up_alone(diary):
    diary.build()
    first = diary.head("a")
    diary.load(2)
    diary.build()
    history.roll_back(diary.ada, diary.ids["a"], "master", first.pk)
    diary.build()
    assert diary.rows() == {(1, 2)}


def test_a_forced_build_says_that_it_repeats_the_batch(diary):
    diary.build()
    assert all("a second time" in entry.reason for entry in batch.preview(diary.ada, diary.request(force=True)))
    diary.build(force=True)
    assert diary.rows() == {(1, 1)}


def test_a_merge_adopts_no_history_that_lacks_a_waiting_batch(diary):
    diary.build()
    branches.create(diary.ada, diary.book.id, "master", "dev")
    diary.load(2)
    diary.queue()
    diary.load(3)
    diary.build("dev")
    merging.merge_now(diary.ada, diary.book.id, "dev")
    diary.work()
    diary.build()
    assert diary.rows() == {(1, 2, 3)}


def test_a_job_adds_no_old_batch_to_the_newer_history_that_it_falls_back_on(diary):
    diary.build()
    diary.load(2)
    diary.queue("nightly")
    diary.build()
    diary.load(3)
    diary.build()
    diary.work()
    diary.build("nightly")
    assert diary.rows("nightly") == {(1, 2, 3)}


def test_nor_does_it_if_the_other_job_was_queued_first(diary):
    diary.build()
    diary.load(2)
    on_master, nightly = diary.queue(), diary.queue("nightly")
    # The first job reads what a parent wrote after the second was accepted.
    [newer] = datasets.heads([diary.load(3)], ["master"]).values()
    Job.objects.filter(pk=on_master).update(pins={"src": str(newer.pk)})
    diary.work()
    assert Job.objects.get(pk=nightly).status == "skipped" and diary.rows("nightly") == {(1, 3)}


def test_running_a_union_again_makes_no_new_batch_of_the_same_rows(diary):
    book = diary.book
    book.add("import", "other", dataset=diary.upload(diary.ada, "/P/other", 10))
    book.add("python", "both", function("both", "src + other", "src: list", "other: list"))
    book.save("both")
    book.type("days", function("days", "{'a': [both], 'b': [both]}", "both"))
    for added in ([], [2], [], []):
        diary.upload_rows(diary.ada, "/P/src", added, append=True)
        running.run(diary.ada, book.id, "master", "all")
        diary.work()
    assert diary.rows() == {(11, 13)}


def test_the_types_of_a_first_batch_without_rows_bind_no_later_one(diary, tmp_path):
    order, outcome = diary.begin(diary.queue()), Outcome(returned="tables")
    for number in range(2):
        (folder := tmp_path / OUTPUT_FOLDER.format(number)).mkdir()
        pq.write_table(pa.table({"n": pa.array([], pa.string())}), folder / "guessed.parquet")
    assert job_lifecycle.succeed(order, outcome, [increments.stage(order, outcome, tmp_path, at) for at in range(2)])
    diary.load(2)
    diary.build()
    assert diary.rows() == {(2,)}


def change_on_a_branch(diary):
    branches.create(diary.ada, diary.book.id, "master", "dev")
    diary.book.branch = "dev"
    diary.book.type("days", function("days", "{'a': [src], 'b': [-src]}", "src"))
    diary.book.branch = "master"


@pytest.mark.parametrize("is_adopted", [False, True])
def test_a_merge_says_which_histories_it_discards(diary, is_adopted):
    diary.build()
    change_on_a_branch(diary)
    if is_adopted:
        diary.build("dev")
    report = reports.of_merge(diary.ada, merging.merge_now(diary.ada, diary.book.id, "dev"))
    assert (report.value["drops_rows"], report.value["adopted"]) == (["a", "b"], ["a", "b"] * is_adopted)
    assert "a is rebuilt from all rows, in place of its history. Its code changed." in report.text


def test_a_revert_asks_only_if_it_costs_a_history(diary):
    diary.build()
    change_on_a_branch(diary)
    merge = merging.merge_now(diary.ada, diary.book.id, "dev")
    diary.build()
    diary.load(2)
    diary.build()
    revision = diary.book.revision
    asked = call(diary.ada, "post", f"/merges/{merge.pk}/revert?agreed=").json()
    assert asked["discards"] == [{"name": "days", "why": "Its code changed.", "takes_new_rows": False}]
    assert diary.book.revision == revision
    assert merging.revert(diary.ada, merge.pk, asked["agree"]).status == "reverted"

    # The rows from before this merge come back, so nothing is lost.
    diary.build()
    diary.build("dev")
    merge = merging.merge_now(diary.ada, diary.book.id, "dev")
    assert merge.adopted and merging.revert(diary.ada, merge.pk, "").status == "reverted"


def test_a_dry_run_lists_a_job_of_several_outputs_once(db, tmp_path):
    diary = Diary(tmp_path)
    diary.queue()
    diary.work()
    planned = json.loads(call_command("build", "/P/Diary", "--full", "--dry-run", "--json", "--user", "ada"))
    assert [(job["name"], job["drops_rows"]) for job in planned["jobs"]] == [("days", True)]
