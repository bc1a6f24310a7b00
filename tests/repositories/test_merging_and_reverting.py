import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog import resources
from common.errors import Conflict, Refused
from repositories import ancestry, branching, hosting, targets, three_way
from repositories.trees import Draft
from tests.support.git import GitFolder

LINES = b"one\ntwo\nthree\nfour\n"


class Repository:
    def __init__(self, user):
        self.user = user
        self.id = hosting.create_repository(user, "code", resources.create_project(user, "P").pk).pk
        self.target, self.git = targets.by_id(user, self.id), GitFolder(hosting.folder_of(self.id))
        self.commit({"a": LINES, "b": LINES})

    def tip(self, branch="master"):
        return self.target.branches()[branch]

    def commit(self, files, branch="master"):
        base = branch if branch in self.target.branches() else "master"
        return self.target.commit(files, "Change", branch=branch, base=base, tip=self.tip(base), replace=False)

    def review(self):
        return branching.review(self.user, self.id, "side")

    def merge(self, review=None):
        review = review or self.review()
        return branching.merge(self.user, self.id, "side", review.tip, review.into_tip)

    def revert(self, commit):
        return branching.revert(self.user, self.id, commit, "master", self.tip())


@pytest.fixture
def repository(ada):
    return Repository(ada)


def test_a_branch_that_is_only_ahead_is_fast_forwarded_once(repository):
    tip = repository.commit({"a": None, "c": ""}, "side")
    review = repository.review()
    assert review.is_fast_forward
    assert [(it.path, bool(it.before), bool(it.after)) for it in review.changes] == [("a", 1, 0), ("c", 0, 1)]
    assert repository.merge().id == repository.tip() == tip
    with pytest.raises(Conflict, match="already has every commit"):
        repository.merge()


def test_a_merge_gives_the_tree_that_git_gives_and_can_be_reverted(repository):
    theirs = repository.commit({"a": b"\xe9\r\n" + LINES, "b": None, "new/file": "x"}, "side")
    ours = repository.commit({"a": LINES + b"five", "c": "x"})
    assert [change.path for change in repository.review().changes] == ["a", "b", "new/file"]
    merge, git = repository.merge(), repository.git
    assert merge.parents == [ours, theirs]
    assert theirs in merge.body and ours in merge.body
    assert git("rev-parse", "master^{tree}") == git("merge-tree", "--write-tree", ours, theirs)
    repository.revert(merge.id)
    assert git("diff", ours, "master") == ""
    git("fsck", "--strict")


@pytest.mark.parametrize(
    ("ours", "theirs", "path"),
    [
        ({"a": LINES.replace(b"two", b"2")}, {"a": LINES.replace(b"two", b"II")}, "a"),
        ({"a": None}, {"a": LINES + b"five\n"}, "a"),
        ({"c": "ours"}, {"c": "theirs"}, "c"),
        ({"c": "file"}, {"c/d": "in a folder"}, "c"),
        ({"a": b"\0\n" + LINES}, {"a": LINES + b"five\n"}, "a"),
    ],
)
def test_a_conflict_is_refused_by_name(repository, ours, theirs, path):
    repository.commit(theirs | {"b": "no conflict"}, "side")
    tip = repository.commit(ours)
    assert repository.review().conflicts == [path]
    with pytest.raises(Conflict, match=f"parts of {path}.$"):
        repository.merge()
    assert repository.tip() == tip


@pytest.mark.parametrize("moved", ["side", "master"])
def test_only_what_was_reviewed_is_merged(repository, moved):
    repository.commit({"c": ""}, "side")
    review = repository.review()
    repository.commit({"unseen": ""}, moved)
    with pytest.raises(Conflict, match=f"{moved} has changed"):
        repository.merge(review)
    assert "c" not in repository.git.files()


def test_a_revert_keeps_later_work_or_is_refused(repository):
    mistake = repository.commit({"a": LINES.replace(b"one", b"wrong"), "junk": ""})
    built_on = repository.commit({"b": "first\n"})
    repository.commit({"a": LINES.replace(b"one", b"wrong") + b"five\n", "b": "second\n"})
    assert mistake in repository.revert(mistake).body
    assert repository.git("show", "master:a").split() == ["one", "two", "three", "four", "five"]
    assert repository.git.files() == ["README.md", "a", "b"]
    elsewhere = repository.commit({"c": ""}, "side")
    for commit, cause in {mistake: "nothing to revert", built_on: "parts of b.$", elsewhere: "not on master"}.items():
        with pytest.raises(Refused, match=cause):
            repository.revert(commit)


def test_a_branch_is_deleted_only_as_it_was_seen_and_never_the_default(repository, ada):
    seen, tip = repository.commit({}, "a/side"), repository.commit({"c": ""}, "a/side")
    for branch, at, cause in (("a/side", seen, "has changed"), ("master", repository.tip(), "default branch")):
        with pytest.raises(Refused, match=cause):
            branching.delete_branch(ada, repository.id, branch, at)
    branching.delete_branch(ada, repository.id, "a/side", tip)
    assert list(repository.target.branches()) == ["master"]


VERSIONS = st.dictionaries(
    st.sampled_from("abc"), st.sampled_from(["1\n2\n", "0\n1\n2\n", "1\n2\n3\n", "1\nx\n", "\0"])
)


@settings(max_examples=100)
@given(VERSIONS, VERSIONS, VERSIONS, VERSIONS)
def test_merging_files_is_symmetric_and_a_second_base_only_adds_conflicts(base, other_base, ours, theirs):
    draft = Draft()
    base, other_base, ours, theirs = map(draft.files, (base, other_base, ours, theirs))

    def merge(*sides):
        return three_way.merge({part.id: part.data for part in draft.objects()}.get, draft, *sides)

    files, conflicts = merge([base], ours, theirs)
    assert merge([base], theirs, ours) == (files, conflicts)
    assert merge([base], ours, base) == merge([base], ours, ours) == (ours, set())
    agreed, disputed = merge([base, other_base], ours, theirs)
    assert merge([other_base, base], ours, theirs) == (agreed, disputed)
    assert disputed >= conflicts
    assert agreed == {path: file for path, file in files.items() if path not in disputed}


@settings(max_examples=100)
@given(st.lists(st.sets(st.integers(0, 9), max_size=3), min_size=2, max_size=10))
def test_a_fork_gives_exactly_the_latest_common_commits(picks):
    parents = [[parent for parent in pick if parent < commit] for commit, pick in enumerate(picks)]
    reach = []
    for commit, its_parents in enumerate(parents):
        reach.append({commit}.union(*(reach[parent] for parent in its_parents)))
    bases, only_theirs = ancestry.fork(parents.__getitem__, len(picks) - 2, len(picks) - 1)
    common = reach[-2] & reach[-1]
    assert set(bases) == {it for it in common if not any(it in reach[later] for later in common - {it})}
    assert sorted(only_theirs) == sorted(reach[-1] - reach[-2])
