"""The server's own packages are the default environment, and every other environment builds on them."""

import pkgutil
import sys
from functools import lru_cache

from builds.environments import on_disk
from builds.environments.choices import PackageLock
from builds.specs import digest
from runtime.installer import distributions


def python_versions() -> dict[str, str]:
    return on_disk.python_packages(distributions.server_folders())


def python_modules() -> frozenset[str]:
    return _python_modules(on_disk.python_stamp(distributions.server_folders()))


def default_lock() -> PackageLock:
    return _default_lock(on_disk.python_stamp(distributions.server_folders()))


def as_run(lock: PackageLock) -> PackageLock:
    """Returns the lock with the packages that every environment takes from the server."""
    fixed = {name: version for name, version in python_versions().items() if name in distributions.FIXED}
    return PackageLock(python=dict(sorted((lock.python | fixed).items())), r=lock.r)


def fingerprint(with_r: bool) -> str:
    """Identifies the server's packages. An installation holds only what differs, so it is valid until they change."""
    return digest(sys.version, distributions.server_folders(), python_versions(), with_r and on_disk.r_packages())


@lru_cache(1)
def _python_modules(_: on_disk.Stamp) -> frozenset[str]:
    installed = pkgutil.iter_modules(distributions.server_folders())
    return sys.stdlib_module_names | {module.name for module in installed}


@lru_cache(1)
def _default_lock(_: on_disk.Stamp) -> PackageLock:
    installed = distributions.installed_in(distributions.server_folders())
    return PackageLock(python=distributions.with_dependencies(distributions.LIBRARIES, installed))
