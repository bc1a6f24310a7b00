"""Branches are reviewed, merged and deleted here, and commits reverted. A change names the tips that the user saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from uuid import UUID

from django.contrib.auth.models import User
from dulwich.objects import Commit, ObjectID

from catalog import resources
from catalog.permissions import Role
from common.errors import Conflict, Refused
from repositories import ancestry, browsing, hosting, three_way
from repositories.git import Git, branch_ref, new_commit
from repositories.trees import Draft, Files, shown

MAX_LISTED_COMMITS = 100
MAX_NAMED_FILES = 10


@dataclass(frozen=True)
class GitReview:
    tip: str
    into: str
    into_tip: str
    is_fast_forward: bool
    commit_count: int
    commits: list[browsing.GitCommit]
    changes: list[browsing.GitChange]
    conflicts: list[str]


def review(user: User, repository_id: UUID, branch: str) -> GitReview:
    """Returns what the branch has changed since it left the default branch."""
    with hosting.reading(user, repository_id) as git:
        theirs, into = git.tip(branch), _default_beside(git, branch)
        ours = git.tip(into)
        bases, commits = ancestry.fork(cache(git.parents), ours, theirs)
        return GitReview(
            tip=theirs.decode(),
            into=into,
            into_tip=ours.decode(),
            is_fast_forward=bases == [ours],
            commit_count=len(commits),
            commits=[browsing.describe(git.commit(commit)) for commit in commits[:MAX_LISTED_COMMITS]],
            changes=browsing.changes(git, next(iter(bases), None), theirs),
            conflicts=_merged(git, Draft(), bases, ours, theirs)[1],
        )


def merge(user: User, repository_id: UUID, branch: str, tip: str, into_tip: str) -> browsing.GitCommit:
    """Merges the branch into the default branch, and returns that branch's new tip."""
    repository = hosting.require(user, Role.EDITOR, repository_id)
    with hosting.changing(repository) as git:
        into = _default_beside(git, branch)
        theirs, ours = git.expect(branch, tip), git.expect(into, into_tip)
        bases, commits = ancestry.fork(cache(git.parents), ours, theirs)
        if not commits:
            raise Conflict(f"{into} already has every commit of {branch}.")
        if bases == [ours]:
            commit = git.commit(theirs)
        else:
            draft = Draft()
            files, conflicts = _merged(git, draft, bases, ours, theirs)
            _refuse_conflicts(f"{branch} can't be merged, because {into} has changed", conflicts)
            message = f"Merge {branch} into {into}\n\nReviewed {tip} against {into_tip}."
            commit = new_commit(user, draft.tree(files), [ours, theirs], message)
            git.keep([*draft.objects(), commit])
        git.move(branch_ref(into), ours, commit.id)
    resources.audit(user, "merge", repository, f"{branch} at {tip} into {into} at {into_tip}")
    return browsing.describe(commit)


def revert(user: User, repository_id: UUID, commit_id: str, branch: str, tip: str) -> browsing.GitCommit:
    """Adds a commit that undoes an earlier one. For a merge, it undoes what came to the first parent."""
    with hosting.changing(hosting.require(user, Role.EDITOR, repository_id)) as git:
        undone, ours = git.lookup(commit_id, Commit), git.expect(branch, tip)
        if undone.id not in ancestry.history(git.parents, ours):
            raise Refused(f"That commit is not on {branch}.")
        draft = Draft()
        files, conflicts = _merged(git, draft, [undone.id], ours, next(iter(undone.parents), None))
        _refuse_conflicts("It can't be reverted, because later commits have changed", conflicts)
        if (tree := draft.tree(files)) == git.commit(ours).tree:
            raise Conflict(f"There is nothing to revert: {branch} holds none of that commit's changes.")
        message = f'Revert "{browsing.describe(undone).subject}"\n\nThis reverts commit {commit_id}.'
        commit = new_commit(user, tree, [ours], message)
        git.keep([*draft.objects(), commit])
        git.move(branch_ref(branch), ours, commit.id)
    return browsing.describe(commit)


def delete_branch(user: User, repository_id: UUID, branch: str, tip: str) -> None:
    repository = hosting.require(user, Role.EDITOR, repository_id)
    with hosting.changing(repository) as git:
        check_deletable(git, branch)
        git.move(branch_ref(branch), git.expect(branch, tip), None)
    resources.audit(user, "delete branch", repository, f"{branch} at {tip}")


def check_deletable(git: Git, branch: str) -> None:
    if branch == git.default_branch():
        raise Refused(f"{branch} is the default branch, which can't be deleted.")


def _default_beside(git: Git, branch: str) -> str:
    default = git.default_branch()
    if default is None or default == branch:
        raise Refused(f"There is no default branch other than {branch} to merge it into.")
    return default


def _merged(
    git: Git, draft: Draft, bases: Sequence[ObjectID], ours: ObjectID, theirs: ObjectID | None
) -> tuple[Files, list[str]]:
    # Histories with nothing in common both start from no files.
    base_files = [git.files(base) for base in bases] or [{}]
    files, conflicts = three_way.merge(git.content, draft, base_files, git.files(ours), git.files(theirs))
    return files, sorted(map(shown, conflicts))


def _refuse_conflicts(lead: str, conflicts: list[str]) -> None:
    if conflicts:
        unnamed = len(conflicts) - MAX_NAMED_FILES
        names = ", ".join(conflicts[:MAX_NAMED_FILES]) + (f" and {unnamed} more" if unnamed > 0 else "")
        raise Conflict(f"{lead} the same parts of {names}.")
