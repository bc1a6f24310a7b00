"""Landlock confines the command: `python -m runtime.sandbox [--read P] [--write P] [--hide P] -- COMMAND`.

The command and all that it starts can use only the paths given, can signal no outside process and have no
capabilities. `runtime` stays importable, though the folder that holds it is out of reach.
"""

import argparse
import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

if sys.platform == "linux":
    import py_landlock as landlock
    from py_landlock.prctl import set_no_new_privs

# This is the ABI of Linux 6.12, the first whose Landlock confines signals.
OLDEST_ABI = 6
UNIX_SOCKET_ABI = 9

# These rights are numbered as in linux/landlock.h.
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, REMOVE_FILE, MAKE_REG = (1 << bit for bit in (0, 1, 2, 3, 5, 8))
MAKE_DEVICE, TRUNCATE, IOCTL_DEV, RESOLVE_UNIX = 1 << 6 | 1 << 11, 1 << 14, 1 << 15, 1 << 16
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV

DEVICES = [Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom")]
# POSIX semaphores, which multiprocessing needs, are files here. Their random names can't be listed.
SHARED_MEMORY = Path("/dev/shm")


def available() -> bool:
    if sys.platform != "linux":
        return False
    try:
        return landlock.get_abi_version() >= OLDEST_ABI
    except landlock.LandlockError:
        return False


def confine(read: Sequence[Path], write: Sequence[Path], hide: Sequence[Path]) -> None:
    """Confines this process for good. A hidden folder is cut out of any allowed folder that contains it."""
    handled = RESOLVE_UNIX - 1
    if landlock.get_abi_version() >= UNIX_SOCKET_ABI:
        handled |= RESOLVE_UNIX
    ruleset = landlock.create_ruleset(
        landlock.RulesetAttr(
            handled_access_fs=handled, scoped=landlock.Scope.SIGNAL | landlock.Scope.ABSTRACT_UNIX_SOCKET
        )
    )
    hidden = [path.resolve() for path in hide]
    for paths, rights in (
        (read, EXECUTE | READ_FILE | READ_DIR),
        (write, handled & ~MAKE_DEVICE),
        (DEVICES, READ_FILE | WRITE_FILE | TRUNCATE),
        ([SHARED_MEMORY], READ_FILE | WRITE_FILE | TRUNCATE | MAKE_REG | REMOVE_FILE),
    ):
        for path in (part for root in paths if os.access(root, os.F_OK) for part in _without(root.resolve(), hidden)):
            descriptor = os.open(path, os.O_PATH)
            allowed = rights if path.is_dir() else rights & FILE_RIGHTS
            landlock.add_rule(ruleset, landlock.PathBeneathAttr(allowed_access=allowed, parent_fd=descriptor))
            os.close(descriptor)
    set_no_new_privs()
    landlock.restrict_self(ruleset, None)
    os.close(ruleset)
    _drop_capabilities()


def _without(root: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds a hidden one is allowed entry by entry."""
    if root in hidden:
        return
    if not any(path.is_relative_to(root) for path in hidden):
        yield root
        return
    for entry in root.iterdir():
        if not entry.is_symlink():
            yield from _without(entry, hidden)


def _drop_capabilities() -> None:
    """With no-new-privileges set, not even root gets them back by starting a program."""
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)
    if ctypes.CDLL(None, use_errno=True).capset(header, (ctypes.c_uint32 * 6)()) != 0:
        raise OSError(ctypes.get_errno(), "Could not drop capabilities")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--read", "--write", "--hide"):
        parser.add_argument(option, type=Path, action="append", default=[])
    parser.add_argument("--unconfined", action="store_true", help="for systems that have no sandbox")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    package = Path(__file__).resolve().parent
    if not options.unconfined:
        confine([*options.read, package], options.write, options.hide)
    # Python imports a package only from a folder that it can list.
    library = Path(tempfile.mkdtemp(prefix="lib-"))
    (library / package.name).symlink_to(package)
    others = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)[1:] if entry]
    os.environ["PYTHONPATH"] = os.pathsep.join([str(library), *others])
    os.execvp(options.command[0], options.command)


if __name__ == "__main__":
    main()
