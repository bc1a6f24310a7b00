"""Each repository that Flintbook hosts is a resource, and a bare git repository named by the resource's id."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from filelock import FileLock

from catalog import permissions, resources
from catalog.models import MASTER, Resource
from catalog.permissions import Role
from common import storage
from repositories.git import Git, branch_ref, create_bare, new_commit
from repositories.trees import Draft

KIND = "repository"
MAX_FOUND = 50


def folder_of(repository_id: UUID) -> Path:
    return settings.HOME / "repositories" / f"{repository_id}.git"


def require(user: User, role: Role, repository_id: UUID) -> Resource:
    return permissions.require(user, role, repository_id, KIND)


def search_writable(user: User, search: str) -> list[tuple[Resource, str]]:
    """Returns the most recently changed repositories that match and that the user may edit, with their paths."""
    writable = permissions.allowed(user, Role.EDITOR).filter(kind=KIND)
    for word in search.split():
        writable = writable.filter(name__icontains=word)
    found = list(writable.order_by("-updated_at")[:MAX_FOUND])
    paths = resources.visible_paths(user, [resource.pk for resource in found])
    return [(resource, paths[resource.pk]) for resource in found if resource.pk in paths]


@transaction.atomic
def create_empty(user: User, name: str, folder_id: UUID) -> Resource:
    resource = resources.create(user, KIND, name, folder_id)
    create_bare(folder_of(resource.pk))
    return resource


@transaction.atomic
def create_repository(user: User, name: str, folder_id: UUID) -> Resource:
    """Creates a repository with a README on master, so that there is a branch to start from and to review against."""
    resource = create_empty(user, name, folder_id)
    draft = Draft()
    commit = new_commit(user, draft.tree(draft.files({"README.md": f"# {name}\n"})), [], "Create the repository")
    with Git(folder_of(resource.pk)) as git:
        git.keep([*draft.objects(), commit])
        git.move(branch_ref(MASTER), None, commit.id)
    return resource


def reading(user: User, repository_id: UUID) -> Git:
    return Git(folder_of(require(user, Role.VIEWER, repository_id).pk))


@contextmanager
def changing(repository: Resource) -> Iterator[Git]:
    """Opens the repository for one writer at a time, across processes. The caller checks the user's rights."""
    folder = folder_of(repository.pk)
    # Git is in no transaction. This write changes nothing, but leaves the request's receipt before git is touched.
    Resource.objects.filter(pk=repository.pk).update(kind=KIND)
    with Git(folder) as git, FileLock(folder / "writer"):
        _clear_leftovers(folder)
        try:
            yield git
        finally:
            # A branch may have moved even if the writer then failed.
            resources.touch(repository.pk)


def _clear_leftovers(folder: Path) -> None:
    """Removes lock files and empty folders of refs. With no other writer, only a crash can have left them."""
    for lock in list(folder.rglob("*.lock")):
        lock.unlink()
    for path in sorted(folder.glob("refs/*/**/*"), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def remove_files(resource: Resource, user: User) -> None:
    if resource.kind == KIND:
        storage.remove_after_commit([folder_of(resource.pk)])
