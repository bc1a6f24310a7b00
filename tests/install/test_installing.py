"""Flintbook as a package, installed outside the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import pytest

from tests.support.server import ROOT, Server

UV = [sys.executable, "-m", "uv", "--quiet"]
LEFTOVER = "leftover.js"


def run(*command):
    subprocess.run([str(part) for part in command], check=True)


def checkout(folder):
    """Holds only the files in Git, as an install from a git+ URL does, and the leftovers of a checkout in use."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    for name in (name for name in tracked if (ROOT / name).is_file()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for place in ("static/dist", "frontend/node_modules"):
        (folder / place).mkdir()
        (folder / place / LEFTOVER).touch()
    return folder


def lend_bytecode(packages):
    """pip compiles what it installs and uv does not, so each module would. Python passes over what does not match."""
    own = Path(sysconfig.get_path("purelib"))
    for cache in own.rglob("__pycache__"):
        if (target := packages / cache.relative_to(own)).parent.is_dir():
            target.mkdir(exist_ok=True)
            for file in cache.glob("*.pyc"):
                shutil.copyfile(file, target / file.name)


def install(package, environment):
    """Takes the dependencies from uv's cache if it has them, since uv may otherwise fetch and build PySpark again."""
    command = (*UV, "pip", "install", "--python", environment, "--constraint", ROOT / "requirements.txt", package)
    run(*command, "--no-deps")
    try:
        run(*command, "--offline")
    except subprocess.CalledProcessError:
        run(*command)


@pytest.mark.spark
def test_start_serves_the_app_and_the_example(tmp_path):
    environment = tmp_path / "environment"
    run(*UV, "venv", "--python", sys.executable, environment)
    run(*UV, "build", "--wheel", "--out-dir", tmp_path, checkout(tmp_path / "checkout"))
    install(next(tmp_path.glob("*.whl")), environment)
    [packages] = environment.glob("lib/*/site-packages")
    assert [name for name in ("templates", "static") if (packages / name).exists()] == []
    assert list((packages / "flintbook").rglob(LEFTOVER)) == []
    lend_bytecode(packages)
    with Server(tmp_path, command=[environment / "bin" / "flintbook"], EXAMPLE=1) as server:
        browser = httpx.Client(base_url=server.url, cookies=server.cookies("admin"))
        script = re.search(r'src="(/static/dist/[^"]+\.js)"', browser.get("/").text)[1]
        for path in (script, "/static/accounts/page.css", "/static/admin/css/base.css", "/admin/", "/password"):
            assert browser.get(path).status_code == 200, path
        assert server.json("run", "/Flight Alerts/workbooks/Delays")["status"] == "succeeded"
        assert server.json("show", "/Flight Alerts/data/delays_by_airline")["rows"] == 16
        assert server.json("show", "/Flight Alerts/data/flights")["rows"] == 336_776
