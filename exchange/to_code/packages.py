"""An exported Python project pins the exact versions of the packages that it needs."""

from collections.abc import Iterable
from functools import cache
from importlib import metadata

from packaging.utils import canonicalize_name

from builds.environments import provided
from builds.environments.models import Environment
from common.errors import Refused
from runtime.installer import distributions
from workbook.code.imports import python_imports

# The project's runtime imports these packages beyond the libraries that every environment has.
RUNTIME_IMPORTS = {"pyspark", "sqlglot"}


def pinned(environment: Environment, codes: Iterable[str]) -> dict[str, str]:
    """Returns the versions of the environment's packages, and of the server's that the code uses without asking."""
    is_plain = not environment.read_definition().python_packages
    lock = environment.read_lock() or (provided.default_lock() if is_plain else None)
    if lock is None:
        raise Refused(
            "The workbook's environment has not been installed, so its packages have no versions to pin. "
            "Run a node, and export again."
        )
    modules = {module for code in codes for module in python_imports(code)} - set(lock.modules) | RUNTIME_IMPORTS
    names = [canonicalize_name(name) for module in modules for name in _providers().get(module, ())]
    installed = distributions.installed_in(distributions.server_folders())
    reached = distributions.with_dependencies((name for name in names if name != "flintbook"), installed)
    return reached | lock.python


@cache
def _providers() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())
