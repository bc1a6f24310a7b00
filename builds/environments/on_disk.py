"""Package versions are read from disk, since an admin can upgrade packages under a running server.

Each answer is kept until a look at the folders shows a change, so asking before every job costs next to nothing.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from builds.modules.sandbox import INHERITED_VARIABLES
from runtime.installer import distributions

# A stamp lists each file with its inode and change time, which even an installer that keeps dates can't set.
Stamp = tuple[tuple[str, int, int], ...]

R_VERSION = re.compile(rb"^Version:\s*(\S+)", re.MULTILINE)
KEPT_ANSWERS = 32


def python_version() -> str:
    return _python_version(_stamp([sys.executable]))


def python_packages(folders: Sequence[str]) -> dict[str, str]:
    return _python_packages(tuple(folders), python_stamp(folders))


def python_stamp(folders: Iterable[str]) -> Stamp:
    return _stamp(entry for entry in _entries(folders) if entry.endswith((".dist-info", ".egg-info")))


def r_packages(folders: Sequence[str] = ()) -> dict[str, str]:
    """Returns the packages in these folders, and then R's own. The version of `base` is that of R."""
    rscript = shutil.which("Rscript")
    libraries = [*folders, *_r_libraries(_stamp([rscript]))] if rscript else []
    return _r_packages(_stamp(f"{entry}/DESCRIPTION" for entry in _entries(libraries)))


def _entries(folders: Iterable[str]) -> list[str]:
    found = []
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            found += sorted(entry.path for entry in entries)
    return found


def _stamp(paths: Iterable[str]) -> Stamp:
    found = []
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            found.append((path, status.st_ino, status.st_ctime_ns))
    return tuple(found)


@lru_cache(1)
def _python_version(_: Stamp) -> str:
    return _output(sys.executable, "--version").split()[-1]


@lru_cache(KEPT_ANSWERS)
def _python_packages(folders: tuple[str, ...], _: Stamp) -> dict[str, str]:
    return {name: each.version or "" for name, each in sorted(distributions.installed_in(folders).items())}


@lru_cache(1)
def _r_libraries(rscript: Stamp) -> list[str]:
    listed = (_output(path, "--no-init-file", "-e", "writeLines(c(.Library.site, .Library))") for path, *_ in rscript)
    return "".join(listed).splitlines()


@lru_cache(KEPT_ANSWERS)
def _r_packages(descriptions: Stamp) -> dict[str, str]:
    """The first folder that has a package wins, as it does in `library`."""
    found: dict[str, str] = {}
    for file in (Path(path) for path, *_ in descriptions):
        with suppress(OSError):
            if version := R_VERSION.search(file.read_bytes()):
                found.setdefault(file.parent.name, version[1].decode(errors="replace"))
    return dict(sorted(found.items()))


def _output(*command: str) -> str:
    """Runs a command with only the environment variables that a module gets, and returns its output."""
    variables = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    return subprocess.run(command, env=variables, cwd="/", capture_output=True, text=True).stdout
