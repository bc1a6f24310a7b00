"""The sandbox starts a program so that it sees nothing of the server."""

import os
import site
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runtime import sandbox

CODE_ROOT = Path(sandbox.__file__).resolve().parents[1]
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/proc", "/sys", "/nix/store", "/var/cache/fontconfig")
# The rest of /etc may hold passwords, and the server may be running as their owner.
SYSTEM_SETTINGS = (
    "R alternatives ca-certificates crypto-policies fonts gai.conf group host.conf hosts java* ld.so.* locale.alias "
    "localtime mime.types nsswitch.conf os-release passwd pki/ca-trust pki/tls/certs protocols resolv.conf services "
    "ssl/cert.pem ssl/certs ssl/openssl.cnf timezone"
)
PYTHON_PARTS = ("bin", "include", "lib", "lib64", "share", "pyvenv.cfg")
INHERITED_VARIABLES = ("PATH", "LD_LIBRARY_PATH")


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]


def sandbox_available() -> bool:
    return sandbox.available()


def hidden_folders() -> list[Path]:
    """These are cut out of any folder that a program may use."""
    home = Path(os.environ.get("FLINTBOOK_HOME") or "~/.flintbook").expanduser()
    return [home] if CODE_ROOT in [library.resolve() for library in _libraries()] else [home, CODE_ROOT]


def sandboxed(command: Sequence[str], scratch: Path, read: Sequence[Path] = (), write: Sequence[Path] = ()) -> Launch:
    """Wraps `command` so that it reads the system, Python, `runtime` and `read`, and writes `scratch` and `write`.

    `scratch` is an existing folder that serves as its home and for temporary files. Where `sandbox_available()` is
    false, the command gets the same environment and is not confined.
    """
    readable = [
        *map(Path, SYSTEM),
        *(path for pattern in SYSTEM_SETTINGS.split() for path in Path("/etc").glob(pattern)),
        *(Path(prefix, part) for prefix in (sys.prefix, sys.base_prefix) for part in PYTHON_PARTS),
        *_libraries(),
        *read,
    ]
    options = [
        f"--{option}={path.absolute()}"
        for option, paths in (("read", readable), ("write", [scratch, *write]), ("hide", hidden_folders()))
        for path in paths
    ]
    if not sandbox_available():
        options = ["--unconfined"]
    environment = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ} | {
        "HOME": str(scratch.absolute()),
        "TMPDIR": str(scratch.absolute()),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "PYTHONUTF8": "1",
        "PYTHONPATH": os.pathsep.join(map(str, [CODE_ROOT, *_user_packages()])),
        # The launcher is not yet confined, so it must import nothing from the home or working folder.
        "PYTHONNOUSERSITE": "1",
        "PYTHONSAFEPATH": "1",
    }
    return Launch([sys.executable, "-m", "runtime.sandbox", *options, "--", *command], environment)


def _user_packages() -> list[Path]:
    return [Path(site.getusersitepackages())] if site.ENABLE_USER_SITE else []


def _libraries() -> list[Path]:
    return [*map(Path, site.getsitepackages()), *_user_packages()]
