"""The peers' own virtual environment, kept in Flintbook's cache folder."""

import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import uv

from builds.modules.class_archive import cache_folder

AS_IN_FLINTBOOK = ("pyspark", "ipykernel", "pandas", "pyarrow")
PACKAGES = ["dagster==1.13.28", *(f"{name}=={version(name)}" for name in AS_IN_FLINTBOOK)]


@cache
def peers_python() -> Path:
    """Installs what is missing."""
    folder = cache_folder() / "peers" / "spark"
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([uv.find_uv_bin(), "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = [uv.find_uv_bin(), "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    subprocess.run([*install, *PACKAGES], check=True)
    return python
