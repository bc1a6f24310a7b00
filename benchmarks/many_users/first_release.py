"""Release 0.1.0 plays the same scene with its own benchmark, from git, in an environment of its own."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import uv

from builds.modules.class_archive import cache_folder

COMMIT = "a62d34a"
PLAY = """
import asyncio, json, sys
from benchmarks import many_users
with many_users.Server(sys.argv[1]) as server:
    record = asyncio.run(many_users.play([server.url], many_users.set_scene(server), int(sys.argv[2])))
print(json.dumps(record.seconds))
"""


def play(seconds: int) -> dict[str, list[float]]:
    """Returns the times of its fifty users' requests, by kind."""
    folder = cache_folder() / "releases" / COMMIT
    python = _install(folder)
    with TemporaryDirectory() as home:
        done = subprocess.run([python, "-c", PLAY, home, str(seconds)], cwd=folder, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def _install(folder: Path) -> Path:
    python = folder / ".venv" / "bin" / "python"
    if not python.exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", COMMIT], capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        subprocess.run([uv.find_uv_bin(), "venv", "--quiet", "--python", sys.executable, folder / ".venv"], check=True)
    install = [uv.find_uv_bin(), "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    subprocess.run([*install, "-r", "requirements.txt", "-r", "requirements-dev.txt"], cwd=folder, check=True)
    # Without its archive of classes, its builds would take more of the processor than ours.
    prepare = [python, "-m", "django", "prepare_spark", "--settings", "tests.settings"]
    subprocess.run(prepare, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return python
