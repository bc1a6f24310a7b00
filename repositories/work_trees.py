"""Git itself moves a branch that is checked out in a local repository, since it alone knows what is uncommitted."""

import os
import subprocess
from pathlib import Path

from dulwich.objects import ObjectID
from dulwich.refs import Ref

from common.errors import Conflict, Refused
from repositories.git import Git, short_name
from repositories.trees import folders_above, shown

_PLAIN_FAST_FORWARD = ["--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash", "--no-verify-signatures"]


def holding(git: Git, ref: Ref) -> Path | None:
    """Returns the folder in which the branch is checked out, if there is one."""
    if git.is_bare() and not any(Path(git.repo.commondir()).glob("worktrees/*")):
        return None
    listing = _run(Path(git.repo.path), "worktree", "list", "--porcelain")
    if listing.returncode:
        raise Refused(f"Git can't read {git.repo.path}:\n{listing.stderr.strip()}")
    for entry in listing.stdout.split("\n\n"):
        lines = entry.split("\n")
        if f"branch {os.fsdecode(ref)}" in lines and (folder := Path(lines[0].removeprefix("worktree "))).exists():
            return folder
    return None


def fast_forward(git: Git, folder: Path, ref: Ref, commit: ObjectID) -> None:
    """Moves the branch, the index and the files together, or none of them."""
    refusal = f"{short_name(ref)} is checked out in {folder}, and nothing was changed there"
    if git.find(ref) is None:
        # On a branch with no commit yet, git overwrites ignored files whatever it is told.
        for path in git.files(commit):
            above = [folder / os.fsdecode(part) for part in folders_above(path)]
            if os.path.lexists(folder / os.fsdecode(path)) or any(it.is_symlink() or it.is_file() for it in above):
                raise Conflict(f"{refusal}: an uncommitted file is in the way of {shown(path)}.")
    merge = _run(folder, "merge", "--quiet", *_PLAIN_FAST_FORWARD, commit.decode())
    if merge.returncode:
        advice = "Commit or stash your work, or name another branch"
        raise Conflict(f"{refusal}. {advice}. Git said:\n{merge.stderr.strip()}")


def _run(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", "-c", f"core.hooksPath={os.devnull}", *arguments],
        cwd=folder,
        # GIT_DIR and its like would point git at another repository.
        env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
        capture_output=True,
        errors="surrogateescape",
    )
