"""The peers' own virtual environments, kept in Flintbook's cache folder."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import uv

from builds.modules.class_archive import cache_folder

AS_IN_FLINTBOOK = ("pyspark", "ipykernel", "pandas", "pyarrow")
# Sail refuses a client of Spark's version, and the two can't be installed together.
PACKAGES = {
    "spark": ["dagster==1.13.28", *(f"{name}=={version(name)}" for name in AS_IN_FLINTBOOK)],
    "sail": ["pysail==0.7.2", "pyspark-client==4.2.0", "pandas<3"],
}


def python_of(name: str) -> Path:
    """Installs what is missing."""
    folder = cache_folder() / "peers" / name
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([uv.find_uv_bin(), "venv", "--quiet", "--python", sys.executable, folder], check=True)
    install = [uv.find_uv_bin(), "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    subprocess.run([*install, *PACKAGES[name]], check=True)
    return python
