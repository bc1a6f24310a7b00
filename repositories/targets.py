"""A target takes commits of generated code. It is a hosted repository, or a local one that a command names by URL."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from urllib.parse import unquote
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from dulwich.errors import NotGitRepository
from dulwich.repo import UnsupportedExtension, UnsupportedVersion

from catalog import resources
from catalog.models import Resource
from catalog.permissions import Role
from common.errors import NotFound, Refused
from repositories import hosting, work_trees
from repositories.git import Git, branch_ref, check_free, create_bare, new_commit
from repositories.trees import Draft, shown

LOCAL = "file://"


class Target(ABC):
    """A target is a repository that the user may write. A missing one reads as empty until a commit creates it."""

    # The resource is None for a local repository, and for one that is not created yet.
    resource: Resource | None = None

    def __init__(self, user: User, folder: Path | None) -> None:
        self._user, self._folder = user, folder

    def branches(self) -> dict[str, str]:
        """Returns each branch's tip, by the branch's name."""
        if self._folder is None:
            return {}
        with Git(self._folder) as git:
            return {name: tip.decode() for name, tip in git.branches().items()}

    def default_branch(self) -> str | None:
        if self._folder is None:
            return None
        with Git(self._folder) as git:
            return git.default_branch()

    def files(self, branch: str) -> list[str]:
        if self._folder is None:
            raise NotFound(f"There is no branch named {branch}.")
        with Git(self._folder) as git:
            return sorted(map(shown, git.files(git.tip(branch))))

    def commit(
        self,
        files: Mapping[str, str | bytes | None],
        message: str,
        *,
        branch: str,
        base: str,
        tip: str | None,
        replace: bool,
    ) -> str:
        """Makes one commit on `branch`. Its parent is `tip`, where the caller saw `base`, or None if it saw no `base`.

        A `branch` other than `base` must be new. `replace` drops the parent's files. Otherwise `files` lie over them,
        and None deletes one.
        """
        ref, draft = branch_ref(branch), Draft()
        new = draft.files({path: content for path, content in files.items() if content is not None})
        with self._changing() as git:
            parent = git.expect(base, tip) if tip else None
            old = parent if branch == base else None
            if old is None:
                check_free(ref, git.repo.refs.allkeys())
            kept = {} if replace else {path: it for path, it in git.files(parent).items() if shown(path) not in files}
            tree = draft.tree(kept | new)
            commit = new_commit(self._user, tree, [parent] if parent else [], message)
            git.keep([*draft.objects(), commit])
            if work_tree := work_trees.holding(git, ref):
                work_trees.fast_forward(git, work_tree, ref, commit.id)
            else:
                git.adopt_first_branch(ref)
                git.move(ref, old, commit.id)
        return commit.id.decode()

    @abstractmethod
    def _changing(self) -> AbstractContextManager[Git]: ...


class _Hosted(Target):
    def __init__(self, user: User, place: Resource | str) -> None:
        self._place = place
        self.resource = place if isinstance(place, Resource) else None
        super().__init__(user, hosting.folder_of(self.resource.pk) if self.resource else None)

    def _changing(self) -> AbstractContextManager[Git]:
        if self.resource is None:
            with transaction.atomic():
                parent, name = resources.make_parents(self._user, str(self._place))
                self.resource = hosting.create_empty(self._user, name, parent.pk)
            self._folder = hosting.folder_of(self.resource.pk)
        return hosting.changing(self.resource)


class _Local(Target):
    def __init__(self, user: User, url: str) -> None:
        host, slash, path = url.removeprefix(LOCAL).partition("/")
        if host not in ("", "localhost") or not slash or "%00" in path:
            raise Refused(f"{url} names no folder on this machine. Write file:///path/to/repository.")
        self._place = Path("/", unquote(path, errors="surrogateescape"))
        is_missing = not self._place.exists() or (self._place.is_dir() and not any(self._place.iterdir()))
        super().__init__(user, None if is_missing else self._place)
        if not is_missing:
            _check_usable(self._place)

    def _changing(self) -> Git:
        if self._folder is None:
            create_bare(self._place)
            self._folder = self._place
        return Git(self._place)


def _check_usable(folder: Path) -> None:
    try:
        with Git(folder) as git:
            if git.repo.object_format.name != "sha1" or Path(git.repo.commondir(), "reftable").exists():
                raise Refused(f"{folder} uses SHA-256 or a reftable, which Flintbook can't write.")
    except NotGitRepository:
        raise Refused(f"{folder} exists and is not a git repository.") from None
    except (UnsupportedExtension, UnsupportedVersion) as error:
        raise Refused(f"{folder} uses a git format that Flintbook can't write: {error}.") from None


def by_id(user: User, repository_id: UUID) -> Target:
    return _Hosted(user, hosting.require(user, Role.EDITOR, repository_id))


def from_command(user: User, target: str) -> Target:
    """Opens a PATH or a `file://` URL. A URL reaches whatever this process may write, so it needs the home's key."""
    if target.startswith(LOCAL):
        return _Local(user, target)
    if not target.startswith("/"):
        raise Refused(f"{target!r} names no repository. Write /Project/folder/name or file:///path/to/repository.")
    if resources.find(user, target) is None:
        return _Hosted(user, target)
    return by_id(user, resources.resolve(user, target, hosting.KIND).pk)
