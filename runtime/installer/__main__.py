"""`python -m runtime.installer FD` installs what request.json lists, and writes a lock or an error to FD."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runtime.installer import python, tools


def install_r(library: Path, wanted: Mapping[str, str]) -> dict[str, str]:
    rscript = shutil.which("Rscript")
    if rscript is None:
        raise tools.CannotInstall("R packages need R, which is not installed on this server.")
    library.mkdir()
    script, result = Path(__file__).with_name("install.R"), Path("r-versions").absolute()
    specifiers = [f"{name}:{versions}" for name, versions in wanted.items()]
    tools.run([rscript, "--vanilla", script, library, result, *specifiers], "error:")
    return dict(sorted(line.split() for line in result.read_text().splitlines()))


def install(request: dict[str, Any]) -> dict[str, Any]:
    lock = request["lock"]
    print("Installing the locked versions" if lock else "Resolving the packages", flush=True)
    versions, modules = python.install(Path(request["venv"]), request["uv"], request["python"], lock and lock["python"])
    r = {name: f"=={version}" for name, version in lock["r"].items()} if lock else request["r"]
    return {"python": versions, "modules": modules, "r": install_r(Path(request["r_library"]), r) if r else {}}


def main() -> None:
    with os.fdopen(int(sys.argv[1]), "w") as answer:
        try:
            json.dump({"lock": install(json.loads(Path("request.json").read_text()))}, answer)
        except tools.CannotInstall as error:
            json.dump({"error": str(error)}, answer)


if __name__ == "__main__":
    main()
