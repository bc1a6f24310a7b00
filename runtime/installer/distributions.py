"""These functions list the installed Python packages, and what a module needs of them."""

import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

# A module is made of these packages, so every environment has the server's own.
FIXED = ("ipykernel", "jupyter-client", "psutil", "py4j", "pyspark", "pyzmq")
# Every environment has these libraries, at any version in the range.
LIBRARIES = {
    "matplotlib": ">=3.10",
    "numpy": ">=2",
    "pandas": ">=2.2,<3",
    "plotly": ">=6",
    "pyarrow": ">=27",
    "scikit-learn": ">=1.5",
    "seaborn": ">=0.13",
}

Installed = Mapping[str, metadata.Distribution]


def server_folders() -> list[str]:
    return [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]


def installed_in(folders: Iterable[str]) -> dict[str, metadata.Distribution]:
    """The first folder that has a package wins, as it does on import."""
    found = reversed(list(metadata.distributions(path=list(folders))))
    return {canonicalize_name(name): each for each in found if (name := each.name)}


def with_dependencies(names: Iterable[str], installed: Installed) -> dict[str, str]:
    """Returns the version of each named package, and of all that they need."""
    pending = [(name, "") for name in names]
    seen = set()
    while pending:
        name, extra = wanted = pending.pop()
        if wanted in seen or name not in installed:
            continue
        seen.add(wanted)
        for needed in map(Requirement, installed[name].requires or ()):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                pending += [(canonicalize_name(needed.name), each) for each in ("", *needed.extras)]
    return {name: installed[name].version for name, _ in sorted(seen)}
