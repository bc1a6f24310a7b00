"""What the server has installed, which is the default environment and lies under every other."""

import pkgutil
import shutil
import subprocess
import sys
from functools import cache

from builds.environments.choices import PackageLock
from builds.specs import digest
from runtime.backend import BackendName
from runtime.installer import distributions

LIST_R_PACKAGES = 'p <- installed.packages(c(.Library.site, .Library)); writeLines(paste(p[, 1], p[, "Version"]))'


@cache
def python_versions() -> dict[str, str]:
    return {name: each.version for name, each in distributions.installed_in(distributions.server_folders()).items()}


@cache
def python_modules() -> frozenset[str]:
    installed = pkgutil.iter_modules(distributions.server_folders())
    return sys.stdlib_module_names | {module.name for module in installed}


@cache
def r_versions() -> dict[str, str]:
    if (rscript := shutil.which("Rscript")) is None:
        return {}
    listed = subprocess.run([rscript, "--vanilla", "-e", LIST_R_PACKAGES], capture_output=True, text=True).stdout
    return dict(line.split() for line in reversed(listed.splitlines()))


@cache
def default_lock() -> PackageLock:
    installed = distributions.installed_in(distributions.server_folders())
    return PackageLock(python=distributions.with_dependencies(distributions.LIBRARIES, installed))


def as_run(lock: PackageLock, backend: BackendName) -> PackageLock:
    """With the packages that are the server's in every environment."""
    fixed = {name: python_versions()[name] for name in distributions.FIXED}
    if backend == "sail":
        del fixed["pyspark"]
        fixed |= distributions.SAIL
    return PackageLock(python=dict(sorted((lock.python | fixed).items())), r=lock.r)


def fingerprint(with_r: bool) -> str:
    """An installation holds only what differs from the server's packages, so it is good while this stays the same."""
    server = sys.version, distributions.server_folders(), python_versions(), distributions.SAIL
    return digest(*server, with_r and r_versions())
