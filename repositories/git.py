"""`Git` is one repository on disk. Objects are synced before a branch names them. Branches move by compare-and-swap."""

import os
import re
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Self, TypeVar, cast

from django.contrib.auth.models import User
from dulwich.file import FileLocked
from dulwich.objects import Commit, ObjectID, ShaFile
from dulwich.refs import HEADREF, Ref, RefsContainer, check_ref_format
from dulwich.repo import Repo

from catalog.models import MASTER
from common import storage
from common.errors import Conflict, NotFound, Refused
from live import changes
from repositories import trees

HEADS = b"refs/heads/"
OBJECT_ID = "[0-9a-f]{40}"
MAX_NAME_BYTES = 200
MAX_REFS = 1000
# Fewer objects than this stay loose, as in git, so that small changes don't pile up packs.
PACK_FROM = 100

Kind = TypeVar("Kind", bound=ShaFile)


def branch_ref(name: str) -> Ref:
    encoded = name.encode(errors="replace")
    is_odd = re.fullmatch(f"HEAD|@|-.*|{OBJECT_ID}", name) or not name.isprintable()
    if is_odd or len(encoded) > MAX_NAME_BYTES or not check_ref_format(Ref(HEADS + encoded)):
        raise Refused(
            f"{name!r} can't name a git branch. Use up to {MAX_NAME_BYTES} letters, digits, dashes and underscores, "
            "with single dots or slashes between them."
        )
    return Ref(HEADS + encoded)


def short_name(ref: bytes) -> str:
    return ref.split(b"/", 2)[-1].decode(errors="backslashreplace")


def check_free(ref: Ref, taken: Iterable[Ref]) -> None:
    """Refuses a clashing name. Git keeps names as paths, so `a` rules out `a/b`, and on a Mac it rules out `A`."""
    wanted = ref.lower() + b"/"
    for other in taken:
        if wanted.startswith(other.lower() + b"/") or (other.lower() + b"/").startswith(wanted):
            likeness = "" if other == ref else f", which rules out {short_name(ref)}"
            raise Conflict(f"The repository already has {short_name(other)}{likeness}.")


def check_room(refs: Collection[Ref]) -> None:
    """Refuses if these refs, with the new ones among them, are more than a hosted repository takes."""
    if sum(ref != HEADREF for ref in refs) > MAX_REFS:
        raise Refused(f"A repository takes at most {MAX_REFS:,} branches and tags.")


def new_commit(user: User, tree: ObjectID, parents: Iterable[ObjectID], message: str) -> Commit:
    name, email = (
        "".join(letter for letter in part if letter.isprintable() and letter not in "<>").strip()
        for part in (user.get_full_name() or user.username, user.email or f"{user.username}@flintbook.invalid")
    )
    commit = Commit()
    commit.tree, commit.parents = tree, list(parents)
    commit.author = commit.committer = f"{name or user.username} <{email}>".encode()
    commit.author_time = commit.commit_time = int(time.time())
    commit.author_timezone = commit.commit_timezone = 0
    commit.message = f"{message.strip()}\n".replace("\0", "").encode(errors="replace")
    return commit


def create_bare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    Repo.init_bare(folder, default_branch=MASTER.encode()).close()
    _sync([*folder.rglob("*"), folder, folder.parent])


class Git:
    """Whatever reads a branch here is woken when one moves, even a live view that is `only_about` another file."""

    def __init__(self, folder: Path) -> None:
        self.repo = Repo(folder)
        self.store = self.repo.object_store
        self.store.fsync_object_files = True
        self._source = f"branches of {folder.name}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.repo.close()

    def is_bare(self) -> bool:
        """Reads the configuration, since dulwich takes a work tree's `.git` folder for a bare repository."""
        return bool(self.repo.get_config().get_boolean(b"core", b"bare", self.repo.bare))

    def branches(self) -> dict[str, ObjectID]:
        return {
            short_name(HEADS + name): tip for name, tip in sorted(self._followed_refs().as_dict(Ref(HEADS)).items())
        }

    def default_branch(self) -> str | None:
        """Returns the branch that HEAD names, or None while that branch has no commit."""
        names, tip = self._followed_refs().follow(HEADREF)
        return short_name(names[-1]) if tip and names[-1].startswith(HEADS) else None

    def find(self, ref: Ref) -> ObjectID | None:
        return self._followed_refs().follow(ref)[1]

    def tip(self, branch: str) -> ObjectID:
        tip = self.find(branch_ref(branch))
        if tip is None:
            raise NotFound(f"There is no branch named {branch}.")
        return tip

    def expect(self, branch: str, tip: str) -> ObjectID:
        """Returns the branch's tip, and refuses if it is not the one that the user saw."""
        if (found := self.tip(branch)).decode() != tip:
            raise _moved(branch)
        return found

    def commit(self, name: ObjectID) -> Commit:
        return cast(Commit, self.store[name])

    def parents(self, commit: ObjectID) -> list[ObjectID]:
        return self.commit(commit).parents

    def content(self, blob: ObjectID) -> bytes:
        return self.store.get_raw(blob)[1]

    def lookup(self, name: str, kind: type[Kind]) -> Kind:
        """Returns the object with an id that came from outside, and so may be malformed or of another kind."""
        if re.fullmatch(OBJECT_ID, name) and (wanted := ObjectID(name.encode())) in self.store:
            found = self.store[wanted]
            if isinstance(found, kind):
                return found
        raise NotFound(f"The repository has no such {kind.type_name.decode()}.")

    def files(self, commit: ObjectID | None) -> trees.Files:
        return trees.flatten(self.store, self.commit(commit).tree if commit else None)

    def keep(self, objects: Collection[ShaFile]) -> None:
        new = [part for part in objects if part.id not in self.store]
        folder = Path(self.store.path)
        if len(new) >= PACK_FROM:
            self.store.add_objects([(part, None) for part in new])
            _sync([*(folder / "pack").iterdir(), folder / "pack"])
        else:
            for part in new:
                self.store.add_object(part)
            _sync({folder, *(folder / part.id[:2].decode() for part in new)})

    def move(self, ref: Ref, old: ObjectID | None, new: ObjectID | None) -> None:
        """Moves the ref from `old` to `new`. An `old` of None creates it, and a `new` of None deletes it."""
        refs = self.repo.refs
        try:
            if new is None:
                moved = refs.remove_if_equals(ref, old)
            else:
                moved = refs.set_if_equals(ref, old, new) if old else refs.add_if_new(ref, new)
        except FileLocked:
            raise Conflict(f"Another program is changing {short_name(ref)}, or left its .lock file behind.") from None
        if not moved:
            raise _moved(short_name(ref))
        changes.announce(self._source)
        root = Path(self.repo.commondir())
        _sync(root / folder for folder in Path(os.fsdecode(ref)).parents if (root / folder).is_dir())

    def adopt_first_branch(self, ref: Ref) -> None:
        """The first branch of a bare repository is its default, so that a clone has something to check out."""
        if self.is_bare() and ref.startswith(HEADS) and not self.branches():
            self.repo.refs.set_symbolic_ref(HEADREF, ref)

    def _followed_refs(self) -> RefsContainer:
        changes.follow(self._source)
        return self.repo.refs


def _moved(branch: str) -> Conflict:
    return Conflict(f"{branch} has changed since you looked at it, so nothing was done. Look again.")


def _sync(paths: Iterable[Path]) -> None:
    for path in paths:
        storage.sync(path)
