"""These functions read a repository for a viewer. `at` is a branch's name or a commit's full id."""

import re
import stat
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Literal, cast
from uuid import UUID

from django.contrib.auth.models import User
from dulwich.diff_tree import tree_changes
from dulwich.objects import S_ISGITLINK, Blob, Commit, ObjectID, Tree, TreeEntry

from common.errors import NotFound
from repositories import hosting
from repositories.git import OBJECT_ID, Git
from repositories.trees import MAX_TEXT_BYTES, shown, why_not_text

PAGE = 50
MAX_SUBJECT, MAX_BODY = 300, 20_000
_LAST_SECOND = int(datetime(9999, 1, 1, tzinfo=UTC).timestamp())


@dataclass(frozen=True)
class GitCommit:
    id: str
    subject: str
    body: str
    author: str
    at: datetime
    parents: list[str]


@dataclass(frozen=True)
class GitBranch:
    name: str
    tip: GitCommit


@dataclass(frozen=True)
class GitRepository:
    default_branch: str | None
    branches: list[GitBranch]


@dataclass(frozen=True)
class GitEntry:
    path: str
    kind: Literal["folder", "file", "executable", "link", "submodule"]
    id: str


@dataclass(frozen=True)
class GitPlace:
    entry: GitEntry
    children: list[GitEntry]


@dataclass(frozen=True)
class GitContent:
    size: int
    # The text is None if the file is binary or too large to show.
    text: str | None
    is_binary: bool
    cannot_edit: str | None


@dataclass(frozen=True)
class GitChange:
    path: str
    before: GitEntry | None
    after: GitEntry | None


@dataclass(frozen=True)
class GitLog:
    commits: list[GitCommit]
    has_more: bool


@dataclass(frozen=True)
class GitCommitChanges:
    commit: GitCommit
    changes: list[GitChange]


def open_repository(user: User, repository_id: UUID) -> GitRepository:
    with hosting.reading(user, repository_id) as git:
        default = git.default_branch()
        branches = [GitBranch(name, describe(git.commit(tip))) for name, tip in git.branches().items()]
    return GitRepository(default, sorted(branches, key=lambda it: (it.name != default, -it.tip.at.timestamp())))


def look_at(user: User, repository_id: UUID, at: str, path: str) -> GitPlace:
    with hosting.reading(user, repository_id) as git:
        entry = GitEntry("", "folder", _commit_at(git, at).tree.decode())
        for name in filter(None, path.split("/")):
            found = next((child for child in _children(git, entry) if child.path.rpartition("/")[2] == name), None)
            if found is None:
                raise NotFound(f"This version has nothing at {path}.")
            entry = found
        return GitPlace(entry, sorted(_children(git, entry), key=lambda it: (it.kind != "folder", it.path.lower())))


def read_bytes(user: User, repository_id: UUID, blob: str) -> bytes:
    with hosting.reading(user, repository_id) as git:
        return git.lookup(blob, Blob).data


def read_text(user: User, repository_id: UUID, blob: str) -> GitContent:
    content = read_bytes(user, repository_id, blob)
    is_binary = b"\0" in content
    is_shown = not is_binary and len(content) <= MAX_TEXT_BYTES
    text = content.decode(errors="backslashreplace") if is_shown else None
    return GitContent(len(content), text, is_binary, why_not_text(content))


def list_commits(user: User, repository_id: UUID, at: str, page: int) -> GitLog:
    with hosting.reading(user, repository_id) as git:
        found = list(islice(git.repo.get_walker([_commit_at(git, at).id]), (page - 1) * PAGE, page * PAGE + 1))
    return GitLog([describe(entry.commit) for entry in found[:PAGE]], len(found) > PAGE)


def open_commit(user: User, repository_id: UUID, commit_id: str) -> GitCommitChanges:
    """A merge shows what it brought to its first parent."""
    with hosting.reading(user, repository_id) as git:
        commit = git.lookup(commit_id, Commit)
        return GitCommitChanges(describe(commit), changes(git, next(iter(commit.parents), None), commit.id))


def describe(commit: Commit) -> GitCommit:
    subject, _, body = (commit.message or b"").decode(errors="replace").strip().partition("\n")
    return GitCommit(
        id=commit.id.decode(),
        subject=subject[:MAX_SUBJECT],
        body=body.strip()[:MAX_BODY],
        author=commit.author.decode(errors="replace").partition("<")[0].strip()[:MAX_SUBJECT],
        at=datetime.fromtimestamp(min(max(commit.commit_time, 0), _LAST_SECOND), UTC),
        parents=[parent.decode() for parent in commit.parents],
    )


def changes(git: Git, before: ObjectID | None, after: ObjectID) -> list[GitChange]:
    old_tree = git.commit(before).tree if before else None
    found = []
    for change in tree_changes(git.store, old_tree, git.commit(after).tree, change_type_same=True):
        old, new = (_entry(side) if side else None for side in (change.old, change.new))
        found.append(GitChange(cast(GitEntry, new or old).path, old, new))
    return found


def _commit_at(git: Git, at: str) -> Commit:
    return git.lookup(at, Commit) if re.fullmatch(OBJECT_ID, at) else git.commit(git.tip(at))


def _children(git: Git, folder: GitEntry) -> list[GitEntry]:
    if folder.kind != "folder":
        return []
    return [_entry(child, f"{folder.path}/".lstrip("/")) for child in git.lookup(folder.id, Tree).iteritems()]


def _entry(entry: TreeEntry, above: str = "") -> GitEntry:
    path, name = above + shown(entry.path), entry.sha.decode()
    if stat.S_ISDIR(entry.mode):
        return GitEntry(path, "folder", name)
    if stat.S_ISLNK(entry.mode):
        return GitEntry(path, "link", name)
    if S_ISGITLINK(entry.mode):
        return GitEntry(path, "submodule", name)
    return GitEntry(path, "executable" if entry.mode & stat.S_IXUSR else "file", name)
