import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from builds.models import JobSpec
from catalog import datasets, history, trash
from catalog.models import DatasetBranch
from common.errors import Conflict, Forbidden, NotFound, Refused
from workbook import history as workbook_history
from workbook import revisions, running
from workbook.branching import branches, merging, previews
from workbook.models import Branch, Merge
from workbook.states import states_of


@pytest.fixture
def build(book, tmp_path):
    """build(branch, value): commits to the dataset of `a`, as its job would."""

    def commit(branch, value):
        pq.write_table(pa.table({"n": [value]}), tmp_path / "part.parquet")
        staged = datasets.stage([tmp_path / "part.parquet"])
        return datasets.commit(book.owner, book.dataset("a"), branch, staged, producer_id=book.id, producer_key="a")

    return commit


def shown(book, branch):
    return states_of(book.open(branch))["a"].head


@pytest.mark.parametrize("name", ["", " a", "a b", "-a", "a\n", "scratch:1", "x" * 101, "m\u0430ster", "Master"])
def test_a_bad_or_taken_name_is_refused(book, name):
    with pytest.raises(Refused, match="name"):
        book.fork(name)


def test_a_workbook_has_at_most_100_branches(book):
    for number in range(99):
        book.fork(f"team/{number}")
    previews.preview(book.editor, book.id, "team/0")
    with pytest.raises(Refused, match="at most 100"):
        book.fork("more")
    branches.delete(book.editor, book.id, "team/1")
    assert book.fork("more").name == "more"


def test_a_viewer_changes_no_branch_and_master_stays(book):
    book.fork("dev")
    with pytest.raises(Forbidden):
        branches.create(book.viewer, book.id, "master", "mine")
    with pytest.raises(Forbidden):
        branches.delete(book.viewer, book.id, "dev")
    with pytest.raises(Refused, match="can't be deleted"):
        branches.delete(book.owner, book.id, "master")


def test_a_fork_keeps_the_data_it_started_from_for_every_reader(book, build):
    book.fork("early")
    first = build("master", 1)
    book.fork("dev")
    second = build("master", 2)
    assert (shown(book, "early"), shown(book, "dev"), shown(book, "master")) == (None, first, second)
    read = [datasets.heads([first.dataset_id], [name, "master"]) for name in ("early", "dev", "other")]
    assert read == [{}, {first.dataset_id: first}, {first.dataset_id: second}]
    assert [entry.transaction for entry in history.history(book.viewer, first.dataset_id, "dev", 0, 9)[0]] == [first]


def test_a_fork_starts_from_its_parent_even_if_a_build_used_its_name(book, build):
    first = build("master", 1)
    build("dev", 2)
    book.fork("dev")
    assert shown(book, "dev") == first


def test_a_later_branch_of_the_same_name_starts_clean(book, build):
    first = build("master", 1)
    book.fork("dev")
    retired = build("dev", 2)
    book.fork("child", "dev")
    job = running.run(book.editor, book.id, "dev", "nodes", ["a"]).jobs.get()
    branches.delete(book.editor, book.id, "dev")
    job.refresh_from_db()
    assert job.status == "canceled"
    assert not JobSpec.objects.filter(branch="dev").exists()
    assert shown(book, "child") == retired and retired.paths()[0].exists()
    book.fork("dev")
    new = build("dev", 3)
    assert [entry.transaction for entry in history.history(book.owner, new.dataset_id, "dev", 0, 9)[0]] == [new, first]


def test_history_reaches_back_past_the_fork(book):
    book.fork("dev")
    book.write("master", "a", "SELECT 2")
    book.write("dev", "b", "SELECT 2")
    book.write("dev", "b", "SELECT 3")
    listed = revisions.leading_to(book.open("dev").branch, None, 50)
    assert [revision.summary.split(";")[0] for revision in listed] == [
        "Edited b",
        "Added b",
        "Added a",
        "Created the workbook",
    ]


def test_repeated_merges_and_updates_meet_no_old_conflict(book):
    book.fork("dev")
    for turn in range(2, 5):
        book.write("dev", "a", f"SELECT {turn}")
        book.write("master", "b", f"SELECT {turn}")
        book.update("dev")
        book.write("master", "b", f"SELECT {turn}0")
        book.merge("dev")
        assert book.code() == {"a": f"SELECT {turn}", "b": f"SELECT {turn}0"}
    book.write("master", "a", "SELECT 9")
    book.merge("dev")
    assert book.code()["a"] == "SELECT 9"


def test_an_orphan_brings_its_unmerged_parents_changes(book):
    book.fork("dev")
    book.write("dev", "a", "SELECT 2")
    book.fork("child", "dev")
    book.write("master", "b", "SELECT 3")
    book.update("dev")
    branches.delete(book.editor, book.id, "dev")
    book.merge("child")
    assert book.code() == {"a": "SELECT 2", "b": "SELECT 3"}


def test_an_orphan_does_not_bring_again_what_its_parent_merged(book):
    book.fork("dev")
    book.write("dev", "a", "SELECT 2")
    book.fork("child", "dev")
    book.write("child", "a", "SELECT 3")
    book.write("dev", "b", "SELECT 4")
    book.merge("dev")
    branches.delete(book.editor, book.id, "dev")
    book.merge("child")
    assert book.code() == {"a": "SELECT 3", "b": "SELECT 4"}


@pytest.mark.parametrize("between", [None, "update", "merge"])
@pytest.mark.parametrize("update_after", [False, True])
def test_a_reverted_merge_keeps_later_work_and_can_be_merged_again(book, between, update_after):
    book.fork("dev")
    book.write("dev", "a", "SELECT 2")
    merge = book.merge("dev")
    book.write("master", "b", "SELECT 3")
    if between:
        getattr(book, between)("dev")
    merging.revert(book.editor, merge.pk)
    assert book.code() == {"a": "SELECT 1", "b": "SELECT 3"}
    if update_after:
        book.update("dev")
    book.merge("dev")
    assert book.code() == {"a": "SELECT 2", "b": "SELECT 3"}


def test_a_reverted_update_takes_nothing_from_the_parent(book):
    book.fork("dev")
    book.write("master", "a", "SELECT 2")
    update = book.update("dev")
    with pytest.raises(Conflict, match="Revert it"):
        workbook_history.undo(book.editor, book.id, "dev", update.result_id)
    merging.revert(book.editor, update.pk)
    book.merge("dev")
    assert (book.code("dev")["a"], book.code()["a"]) == ("SELECT 1", "SELECT 2")


def test_a_revert_that_would_undo_later_work_is_refused(book):
    book.fork("dev")
    book.write("dev", "a", "SELECT 2")
    merge = book.merge("dev")
    book.write("master", "a", "SELECT 3")
    with pytest.raises(Conflict, match="later changes around a"):
        merging.revert(book.owner, merge.pk)


def test_a_scratch_branch_has_no_door_of_its_own_and_goes_with_its_merge(book):
    book.fork("dev")
    merge = previews.preview(book.editor, book.id, "dev")
    with pytest.raises(NotFound):
        book.add(merge.scratch.name, "smuggled")
    with pytest.raises(NotFound):
        book.fork("copy", merge.scratch.name)
    assert not JobSpec.objects.filter(branch=merge.scratch.name).exists()
    branches.delete(book.editor, book.id, "dev")
    assert (
        [branch.name for branch in Branch.objects.all()]
        == [line.name for line in DatasetBranch.objects.all()]
        == ["master"]
    )
    assert not Merge.objects.exists()


def test_a_workbook_with_branches_and_merges_can_be_deleted_for_good(book, build):
    build("master", 1)
    book.fork("dev")
    book.merge("dev")
    previews.preview(book.editor, book.id, "dev")
    trash.trash(book.owner, [book.project.pk])
    trash.delete_for_good(book.owner, [book.project.pk])
    assert not Branch.objects.exists()
