"""Flintbook as a package, installed outside the checkout."""

import re
import subprocess
import sys

import httpx
import pytest

from tests.support.server import ROOT, Server

UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command):
    subprocess.run([str(part) for part in command], check=True)


def as_wheel(folder):
    run(*UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    return f"git+{ROOT.as_uri()}"


def install(package, environment):
    """Takes the dependencies from uv's cache if it has them, since uv may otherwise fetch and build PySpark again."""
    command = (*UV, "pip", "install", "--python", environment, "--constraint", ROOT / "requirements.txt", package)
    run(*command, "--no-deps")
    try:
        run(*command, "--offline")
    except subprocess.CalledProcessError:
        run(*command)


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
@pytest.mark.spark
def test_start_serves_the_app_and_the_example(package, tmp_path):
    environment = tmp_path / "environment"
    run(*UV, "venv", "--python", sys.executable, environment)
    install(package(tmp_path), environment)
    assert [name for name in ("templates", "static") if any(environment.glob(f"lib/*/site-packages/{name}"))] == []
    with Server(tmp_path, command=[environment / "bin" / "flintbook"], EXAMPLE=1) as server:
        browser = httpx.Client(base_url=server.url, cookies=server.cookies("admin"))
        script = re.search(r'src="(/static/dist/[^"]+\.js)"', browser.get("/").text)[1]
        for path in (script, "/static/accounts/page.css", "/static/admin/css/base.css", "/admin/", "/password"):
            assert browser.get(path).status_code == 200, path
        if package is as_wheel:
            assert server.json("run", "/Flight Alerts/workbooks/Delays")["status"] == "succeeded"
            assert server.json("show", "/Flight Alerts/data/delays_by_airline")["rows"] == 16
        assert server.json("show", "/Flight Alerts/data/flights")["rows"] == 336_776
