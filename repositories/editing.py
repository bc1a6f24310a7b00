"""One file is added, edited, renamed or deleted here. The edit is merged with what others committed meanwhile."""

import stat
import unicodedata
from dataclasses import asdict, dataclass
from uuid import UUID

from django.contrib.auth.models import User
from dulwich.objects import Commit, ObjectID

from catalog import resources
from catalog.permissions import Role
from common.errors import Conflict, NotFound, Refused
from repositories import browsing, hosting, trees
from repositories.git import Git, branch_ref, check_free, check_room, new_commit
from repositories.trees import REGULAR, Draft, File, Files, folders_above, shown
from text_merging import textmerge

# Most file systems hold no longer name, so a clone would fail.
MAX_NAME_BYTES = 255


@dataclass(frozen=True)
class Edit:
    # The base is the id of the commit that the edit started from.
    base: str
    # An old path of None adds a file, and a path of None deletes one.
    old_path: str | None
    path: str | None
    # A text of None leaves the content as it is.
    text: str | None


@dataclass(frozen=True)
class Clash:
    """A clash comes with a refusal. To settle it, edit again with its `base` and `old_path`, and the chosen text."""

    base: str
    old_path: str | None
    # Each text has all that did merge, and one side of the lines that did not. `theirs` is None if the file is gone.
    theirs: str | None
    mine: str


def commit(
    user: User, repository_id: UUID, edit: Edit, message: str, branch: str, *, is_new_branch: bool = False
) -> browsing.GitCommit:
    """Returns the branch's tip, which stays if it has the change already. A new branch starts at the edit's base."""
    repository = hosting.require(user, Role.EDITOR, repository_id)
    _check_edit(edit)
    if not message.strip():
        raise Refused("A commit needs a message.")
    ref, draft = branch_ref(branch), Draft()
    with hosting.changing(repository) as git:
        base = git.lookup(edit.base, Commit).id
        if is_new_branch:
            check_free(ref, refs := git.repo.refs.allkeys())
            check_room(refs | {ref})
        parent = base if is_new_branch else git.tip(branch)
        merging = _Merging(git, draft, base, parent)
        if (files := merging.files_after(edit)) == merging.current and not is_new_branch:
            return browsing.describe(git.commit(parent))
        made = new_commit(user, draft.tree(files), [parent], message)
        git.keep([*draft.objects(), made])
        git.move(ref, None if is_new_branch else parent, made.id)
    resources.audit(user, "commit", repository, f"{made.id.decode()} to {branch}")
    return browsing.describe(made)


class _Merging:
    """A merging applies an edit, which started from the base's files, to the files at the tip."""

    def __init__(self, git: Git, draft: Draft, base: ObjectID, tip: ObjectID) -> None:
        self._git, self._draft, self._tip = git, draft, tip.decode()
        self._started = git.files(base)
        self.current = self._started if tip == base else git.files(tip)

    def files_after(self, edit: Edit) -> Files:
        files = dict(self.current)
        if edit.old_path is None:
            return files | self._added(str(edit.path), edit.text or "")
        old_path = self._find(edit.old_path)
        started, current = self._started[old_path], files.pop(old_path, None)
        if edit.path is None:
            if current not in (started, None):
                raise Conflict(f"Someone has changed {edit.old_path} since you looked at it, so it was not deleted.")
            return files
        if edit.text is not None and (reason := self._why_not_text(started)):
            raise Refused(reason)
        if current is None:
            clash = None if edit.text is None else asdict(Clash(self._tip, None, None, edit.text))
            raise Conflict(f"Someone has deleted or renamed {edit.old_path} since you began.", clash=clash)
        path = old_path if edit.path == edit.old_path else _free_path(files, edit.path)
        if edit.text is not None:
            current = self._merged(edit.old_path, self._text(started), current, edit.text)
        return files | {path: current}

    def _added(self, name: str, text: str) -> Files:
        path = name.encode()
        # Two people who add the same file both started from an empty one.
        if path in self.current and path not in self._started:
            return {path: self._merged(name, "", self.current[path], text)}
        return {_free_path(self.current, name): File(REGULAR, self._draft.blob(text.encode()))}

    def _find(self, name: str) -> bytes:
        """Returns the path of the file that pages show under this name."""
        path = next((path for path in self._started if shown(path) == name), None)
        if path is None:
            raise NotFound(f"This version has no file at {name[: trees.MAX_PATH_BYTES]}.")
        if not stat.S_ISREG(self._started[path].mode):
            raise Refused(f"{name} is a link or a submodule, which can be changed only in a clone.")
        return path

    def _merged(self, name: str, started: str, current: File, text: str) -> File:
        if not stat.S_ISREG(current.mode) or self._why_not_text(current):
            raise Conflict(f"Someone has made {name} a file that can't be edited here. Commit yours to a new branch.")
        pieces = textmerge.merge(started, self._text(current), text)
        mine = "".join(piece if isinstance(piece, str) else piece.theirs for piece in pieces)
        if any(isinstance(piece, textmerge.Clash) for piece in pieces):
            theirs = "".join(piece if isinstance(piece, str) else piece.ours for piece in pieces)
            clash = asdict(Clash(self._tip, name, theirs, mine))
            raise Conflict(f"Someone has changed the same lines of {name} since you began.", clash=clash)
        return File(current.mode, self._draft.blob(mine.encode()))

    def _why_not_text(self, file: File) -> str | None:
        return trees.why_not_text(self._git.content(file.blob))

    def _text(self, file: File) -> str:
        return self._git.content(file.blob).decode()


def _check_edit(edit: Edit) -> None:
    if edit.path is None and (edit.old_path is None or edit.text is not None):
        raise Refused("The file needs a path.")
    if edit.text is not None and (reason := trees.why_not_text(edit.text.encode())):
        raise Refused(reason)
    if edit.path is not None and edit.path != edit.old_path:
        _check_typed_path(edit.path)


def _check_typed_path(path: str) -> None:
    names = path.split("/")
    trees.check_length(len(names), len(path.encode()))
    trees.check_path(path)
    if shown(path.encode()) != path:
        raise Refused("A path can't hold a backslash or an invisible character. Put / between its folders.")
    if any(name != name.strip() for name in names):
        raise Refused("The name of a file or folder can't start or end with a space.")
    if any(len(name.encode()) > MAX_NAME_BYTES for name in names):
        raise Refused(f"The name of a file or folder can have at most {MAX_NAME_BYTES} bytes.")


def _free_path(files: Files, name: str) -> bytes:
    """Returns the path, if there is room for it beside these files, also in a clone on a Mac or on Windows."""
    path = name.encode()
    if path in files:
        raise Conflict(f"There is already a file at {name}. Choose another name.")
    taken = {*files, *(folder for other in files for folder in folders_above(other))}
    new = {_folded(part): part for part in (*folders_above(path), path) if part not in taken}
    if twin := min((other for other in taken if _folded(other) in new), default=None):
        wanted = shown(new[_folded(twin)])
        raise Conflict(f"There is already {shown(twin)}, which some computers can't tell from {wanted}.")
    trees.check_entries(len(taken) + len(new))
    return path


def _folded(path: bytes) -> str:
    return unicodedata.normalize("NFD", path.decode(errors="surrogateescape")).casefold()
