"""The installer makes a virtual environment that lies over the server's packages, and holds only those that differ."""

import pkgutil
import shutil
import sysconfig
import venv
from collections.abc import Mapping
from pathlib import Path

from runtime.installer import distributions, tools
from runtime.installer.distributions import FIXED, LIBRARIES, Installed

STAND_IN = "stand-in"
# This line runs as Python starts, and puts the server's folders after the environment's own.
LAYERING = "import site, sys; sys.path[:] = [p for p in sys.path if p not in {0}]; list(map(site.addsitedir, {0}))\n"
START_UP_IMPORTS = "import runtime.module.kernel_supervisor, runtime.job, seaborn, sklearn.linear_model"


def install(
    folder: Path, uv: str, wanted: Mapping[str, str], locked: Mapping[str, str] | None
) -> tuple[dict[str, str], list[str]]:
    """Returns the versions to lock, and the names that can be imported from the folder."""
    venv.create(folder, symlinks=True)
    python, library = folder / "bin" / "python", Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    server = distributions.installed_in(distributions.server_folders())
    if locked is None:
        needed = LIBRARIES | {name: f"=={server[name].version}" for name in FIXED}
        for name in sorted(needed.keys() & wanted.keys()):
            print(f"Flintbook itself requires {name}{needed[name]}", flush=True)
        arguments = [name + versions for name, versions in (*needed.items(), *wanted.items())]
    else:
        arguments = ["--no-deps", *(f"{name}=={version}" for name, version in locked.items() if name not in FIXED)]
    _add_stand_ins(library, server)
    options = ["--no-config", "--no-progress", "--color=never", "--compile-bytecode", "--python", str(python)]
    tools.run([uv, "pip", "install", *options, *arguments], "error:", "×")
    for stand_in in list(library.glob(f"*.dist-info/{STAND_IN}")):
        shutil.rmtree(stand_in.parent)
    (library / "00-server.pth").write_text(LAYERING.format(distributions.server_folders()))
    own = distributions.installed_in([str(library)])
    if replaced := sorted(own.keys() & server.keys()):
        print(f"Checking that Spark can start with this {', '.join(replaced)}", flush=True)
        tools.run([python, "-c", START_UP_IMPORTS], "Traceback")
    versions = distributions.with_dependencies([*LIBRARIES, *wanted, *own], server | own)
    return versions, [module.name for module in pkgutil.iter_modules([str(library)])]


def _add_stand_ins(library: Path, server: Installed) -> None:
    """uv looks into no other folder. Given the metadata of the server's packages, it keeps each one that fits."""
    for name, package in server.items():
        info = library / f"{name.replace('-', '_')}-{package.version}.dist-info"
        files = {"METADATA": package.read_text("METADATA") or package.read_text("PKG-INFO") or "", STAND_IN: ""}
        info.mkdir()
        for file, text in (files | {"RECORD": "".join(f"{info.name}/{n},,\n" for n in (*files, "RECORD"))}).items():
            (info / file).write_text(text)
