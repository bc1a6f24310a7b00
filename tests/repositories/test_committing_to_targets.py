from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User

from catalog import resources, sharing, trash
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, NotFound, Refused
from repositories import hosting, targets
from tests.support.git import GitFolder


def commit(target, files, branch="master", base=None, replace=False):
    base = base or branch
    return target.commit(files, "Export", branch=branch, base=base, tip=target.branches().get(base), replace=replace)


@pytest.fixture
def work(tmp_path):
    """A local repository with master checked out."""
    work = GitFolder(tmp_path)
    work("init", "--initial-branch", "master")
    return work


def test_a_missing_path_is_created_by_its_first_commit_whose_branch_a_clone_checks_out(ada, tmp_path):
    target = targets.from_command(ada, "/New/code/pipeline")
    with pytest.raises(Refused, match="can't name a git branch"):
        commit(target, {"a": "1"}, "two words")
    assert resources.find(ada, "/New") is None
    commit(target, {"src/a.py": "1"}, "export")
    clone = GitFolder.clone(hosting.folder_of(resources.resolve(ada, "/New/code/pipeline").pk), tmp_path / "clone")
    assert (clone.folder / "src/a.py").read_text() == "1"
    assert clone("log", "--format=%an %s") == "ada Export"


@pytest.mark.parametrize("count", [2, 150], ids=["loose", "packed"])
def test_a_commit_replaces_or_overlays_and_touches_no_other_branch(ada, tmp_path, count):
    target, git = targets.from_command(ada, f"file://{tmp_path}/a%20b/new"), GitFolder(tmp_path / "a b" / "new")
    first = commit(target, {f"old/{number}": str(number) for number in range(count)})
    commit(target, {"old/0": None, "old/1": "changed", "new": "new"}, "overlaid", "master")
    commit(target, {"only": "one"}, "replaced", "master", replace=True)
    assert git("diff", "--name-status", "master", "overlaid") == "A\tnew\nD\told/0\nM\told/1"
    assert git.files("replaced") == target.files("replaced") == ["only"]
    assert git("rev-parse", "master", "overlaid^", "replaced^").split() == [first] * 3
    git("fsck", "--strict")


def test_of_writers_who_saw_the_same_tip_one_wins(ada, tmp_path):
    target = targets.from_command(ada, f"file://{tmp_path}")
    tip = commit(target, {"a": "0"})

    def attempt(number):
        try:
            return target.commit({"a": str(number)}, "Race", branch="master", base="master", tip=tip, replace=True)
        except Conflict:
            return None

    with ThreadPoolExecutor(6) as pool:
        assert list(filter(None, pool.map(attempt, range(1, 7)))) == [target.branches()["master"]]


@pytest.mark.parametrize(
    ("files", "branch", "cause"),
    [
        ({}, "taken", "already has taken"),
        ({}, "taken/below", "rules out taken/below"),
        ({}, "TAKEN", "rules out TAKEN"),
        ({}, "../config", "can't name"),
        ({}, "-f", "can't name"),
        ({"../out": ""}, "new", "can't be a path"),
        ({".GIT/config": ""}, "new", "can't be a path"),
        ({"a/b": ""}, "new", "a would be both a file and a folder"),
    ],
)
def test_what_git_could_not_hold_is_refused(ada, files, branch, cause):
    target = targets.from_command(ada, "/P/code")
    commit(target, {"a": ""})
    commit(target, {}, "taken", "master")
    before = target.branches()
    with pytest.raises(Refused, match=cause):
        commit(target, files, branch, "master")
    assert target.branches() == before


def test_what_a_crash_left_is_in_nobodys_way(ada):
    target = targets.from_command(ada, "/P/code")
    commit(target, {"a": ""})
    heads = hosting.folder_of(target.resource.pk) / "refs" / "heads"
    (heads / "master.lock").write_text("half")
    (heads / "new" / "half").mkdir(parents=True)
    assert list(target.branches()) == ["master"]
    assert {"master": commit(target, {"b": ""}), "new": commit(target, {}, "new", "master")} == target.branches()


def test_a_checked_out_branch_brings_its_files_along_and_keeps_unrelated_work(ada, work):
    work.commit({"mine": "1", "old": "1"})
    work.write({"mine": "unsaved"})
    commit(targets.from_command(ada, f"file://{work.folder}"), {"old": None, "src/new": "2"})
    assert work("status", "--short") == "M mine"
    assert (work.folder / "src/new").read_text() == "2"
    assert not (work.folder / "old").exists()


@pytest.mark.parametrize("state", ["modified", "staged", "untracked", "ignored", "ignored before any commit"])
def test_uncommitted_work_is_never_overwritten(ada, work, state):
    if "before" not in state:
        work.commit({"a": "committed"} if state in ("modified", "staged") else {})
    work.write({"a": "unsaved", ".git/info/exclude": "a" if "ignored" in state else ""})
    if state == "staged":
        work("add", "a")
    target = targets.from_command(ada, f"file://{work.folder}")
    before = target.branches()
    with pytest.raises(Conflict, match="nothing was changed"):
        commit(target, {"a": "exported"}, replace=True)
    assert ((work.folder / "a").read_text(), target.branches()) == ("unsaved", before)


def test_a_branch_is_followed_into_whichever_work_tree_has_it(ada, work, tmp_path_factory):
    commit(targets.from_command(ada, f"file://{work.folder}"), {"a": "1"})
    linked = GitFolder(tmp_path_factory.mktemp("linked"))
    work("worktree", "add", "-b", "side", linked.folder)
    commit(targets.from_command(ada, f"file://{work.folder}/.git"), {"a": "2"})
    commit(targets.from_command(ada, f"file://{work.folder}"), {"a": "3"}, "side")
    assert [(tree.folder / "a").read_text() for tree in (work, linked)] == ["2", "3"]
    assert work("status", "--short") == linked("status", "--short") == ""


def test_a_target_must_be_a_repository_that_the_user_may_write(ada, tmp_path):
    (tmp_path / "notes.txt").touch()
    bob = User.objects.create_user("bob")
    project = resources.create_project(ada, "P", ["folder"])
    repository = hosting.create_repository(ada, "code", project.pk)
    for target, cause in {
        f"file://{tmp_path}": "not a git repository",
        f"file://{tmp_path}/notes.txt": "not a git repository",
        "file://relative/path": "names no folder",
        "code": "names no repository",
        "/P/folder": "is a folder",
    }.items():
        with pytest.raises(Refused, match=cause):
            targets.from_command(ada, target)
    with pytest.raises(NotFound):
        commit(targets.from_command(bob, "/P/code"), {})
    sharing.share(ada, project.pk, "bob", Role.VIEWER)
    with pytest.raises(Forbidden):
        targets.from_command(bob, "/P/code")
    assert hosting.search_writable(bob, "") == hosting.search_writable(ada, "other") == []
    assert hosting.search_writable(ada, "COD") == [(repository, "/P/code")]


def test_the_files_go_only_when_it_is_deleted_for_good(ada, django_capture_on_commit_callbacks):
    project = resources.create_project(ada, "P")
    folder = hosting.folder_of(hosting.create_repository(ada, "code", project.pk).pk)
    for step, stays in ((trash.trash, True), (trash.delete_for_good, False)):
        with django_capture_on_commit_callbacks(execute=True):
            step(ada, [project.pk])
        assert folder.exists() == stays
