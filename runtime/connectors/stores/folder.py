"""A folder on the server is walked one step at a time and through no link, so nothing outside it is reached."""

import errno
import fcntl
import os
import shutil
import signal
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import IO
from uuid import uuid4

from runtime.connectors.protocol import Login
from runtime.connectors.stores.patterns import Pattern, steps_of
from runtime.connectors.stores.store import CHUNK_BYTES, Found, Opened, Store, Unfinished
from runtime.refusal import Refused

# A file has to stay as it is for this long before it is read.
QUIET_SECONDS = 1
_FOLDER = os.O_RDONLY | os.O_DIRECTORY
# These file systems refuse a lease for reasons of their own, so a refusal there shows no writer.
_REMOTE = ("nfs", "cifs", "smb")


class Folder(Store):
    def __init__(self, login: Login) -> None:
        self._root = login.address.path
        self._listed_at = time.time()

    def test(self) -> str:
        with _explained("read", self._root), self._entered([]) as folder, os.scandir(folder) as entries:
            return f"The folder {self._root} can be read{'' if any(entries) else ', and is empty'}."

    def files(self, pattern: Pattern) -> Iterator[Found]:
        above, slash, start = pattern.start.rpartition("/")
        with (
            _explained("read", above or self._root),
            suppress(FileNotFoundError),
            self._entered(above.split("/") if above else []) as folder,
        ):
            yield from _walk(folder, above + slash, start, pattern.depth, pattern)
        self._listed_at = time.time()

    @contextmanager
    def opened(self, file: Found) -> Iterator[Opened]:
        *above, last = steps_of(file.name)
        # The clock that stamped the file may be ahead of ours.
        time.sleep(max(0, min(file.modified, self._listed_at) + QUIET_SECONDS - time.time()))
        with ExitStack() as closing:
            with _explained("read", file.name):
                try:
                    with self._entered(above) as folder:
                        # Without O_NONBLOCK, a pipe that has taken the file's place would never open.
                        descriptor = os.open(last, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
                except (FileNotFoundError, BlockingIOError):
                    raise Unfinished from None
            closing.callback(os.close, descriptor)
            _require_at_rest(descriptor, file)
            yield Opened(_chunks(descriptor, file.name), file.mark, file.name)
            _require_at_rest(descriptor, file)

    def replace(self, name: str, content: IO[bytes], writer: str) -> None:
        *above, last = steps_of(name)
        draft = f"{_drafts_of(writer)}{uuid4().hex}.tmp"
        with _explained("write", name), self._entered(above, creating=True) as folder:
            former = _status(folder, last)
            if former and not stat.S_ISREG(former.st_mode):
                raise Refused(f"{name} is a folder, a link or a device, so it is not replaced.")
            try:
                with open(draft, "xb", opener=partial(os.open, mode=0o666, dir_fd=folder)) as file:
                    _take_mode(file.fileno(), former)
                    shutil.copyfileobj(content, file, CHUNK_BYTES)
                    file.flush()
                    os.fsync(file.fileno())
                os.replace(draft, last, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)
            os.fsync(folder)

    def sweep(self, name: str, writer: str) -> None:
        with _explained("write", name), suppress(FileNotFoundError), self._entered(steps_of(name)[:-1]) as folder:
            for entry in os.listdir(folder):  # noqa: PTH208
                if entry.startswith(_drafts_of(writer)):
                    os.unlink(entry, dir_fd=folder)

    @contextmanager
    def _entered(self, steps: Sequence[str], *, creating: bool = False) -> Iterator[int]:
        with ExitStack() as closing:
            try:
                closing.callback(os.close, folder := os.open(self._root, _FOLDER))
            except (FileNotFoundError, NotADirectoryError):
                raise Refused(f"There is no folder {self._root} on the server.") from None
            for step in steps:
                if is_new := creating and not _status(folder, step):
                    with suppress(FileExistsError):
                        os.mkdir(step, dir_fd=folder)
                    os.fsync(folder)
                closing.callback(os.close, folder := os.open(step, _FOLDER | os.O_NOFOLLOW, dir_fd=folder))
                if is_new:
                    os.fchmod(folder, stat.S_IMODE(os.fstat(folder).st_mode) | 0o755)
            yield folder


def _walk(folder: int, above: str, start: str, depth: int | None, pattern: Pattern) -> Iterator[Found]:
    for entry in sorted(each for each in os.listdir(folder) if each.startswith(start)):
        name = above + entry
        if not (status := _status(folder, entry)):
            continue
        if not stat.S_ISDIR(status.st_mode):
            yield Found(name, status.st_size, _mark(status), status.st_mtime, stat.S_ISREG(status.st_mode))
        elif depth != 0 and entry != "lost+found" and not pattern.passes_over(f"{name}/"):
            with _explained("read", name), suppress(FileNotFoundError), ExitStack() as closing:
                closing.callback(os.close, inner := os.open(entry, _FOLDER | os.O_NOFOLLOW, dir_fd=folder))
                yield from _walk(inner, f"{name}/", "", depth and depth - 1, pattern)


def _status(folder: int, name: str) -> os.stat_result | None:
    try:
        return os.stat(name, dir_fd=folder, follow_symlinks=False)
    except FileNotFoundError:
        return None


def _mark(status: os.stat_result) -> str:
    """A copy can keep a file's size and its time of change, but not the time of its status."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _chunks(descriptor: int, name: str) -> Iterator[bytes]:
    with _explained("read", name):
        yield from iter(partial(os.read, descriptor, CHUNK_BYTES), b"")


def _require_at_rest(descriptor: int, file: Found) -> None:
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode) or _mark(status) != file.mark or _has_writer(descriptor, status.st_dev):
        raise Unfinished


def _has_writer(descriptor: int, device: int) -> bool:
    """Linux lends no file for reading while it is open for writing. It tells that only to the file's owner."""
    if sys.platform != "linux" or _is_remote(device):
        return False
    try:
        # A writer that comes during the lease sends a signal, and by default that one would end this process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN
    return False


@cache
def _is_remote(device: int) -> bool:
    number = f"{os.major(device)}:{os.minor(device)}"
    mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    return any(mount.split()[2] == number and mount.partition(" - ")[2].startswith(_REMOTE) for mount in mounts)


def _drafts_of(writer: str) -> str:
    return f".flintbook-{writer}-"


def _take_mode(descriptor: int, former: os.stat_result | None) -> None:
    """The server keeps its own files private, but a new export is there for others to read."""
    # A share from Windows has no modes, and only a member can give a file to a group.
    with suppress(PermissionError):
        os.fchmod(descriptor, (former.st_mode if former else os.fstat(descriptor).st_mode | 0o644) & 0o777)
        if former:
            os.fchown(descriptor, -1, former.st_gid)


@contextmanager
def _explained(action: str, name: str) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise Refused(f"The user that Flintbook runs as lacks the right to {action} {name}.") from None
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENOTDIR):
            raise Refused(f"The way to {name} leads through a link or a file. Links are not followed.") from None
        raise Refused(f"Flintbook can't {action} {name}: {error.strerror}.") from None
