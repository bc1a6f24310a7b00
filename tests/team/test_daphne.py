"""Daphne as one of a team's web processes."""

import re
import subprocess
import sys
import uuid

import httpx
import pytest

from tests.support.server import CSRF, ROOT, eventually
from tests.support.services import free_port
from tests.support.sockets import Tab


@pytest.fixture
def daphne(server, tmp_path):
    port, log = free_port(), tmp_path / "daphne.log"
    command = [sys.executable, "-m", "daphne", "--port", str(port), "flintbook.asgi:application"]
    environment = {name: value for name, value in server.env.items() if name != "DJANGO_SETTINGS_MODULE"}
    with log.open("w") as output:
        process = subprocess.Popen(command, env=environment, cwd=ROOT, stdout=output, stderr=output)
    try:
        eventually(lambda: process.poll() is not None or server.is_up(process, f"http://127.0.0.1:{port}"))
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait(60)
    assert "Traceback" not in log.read_text(), log.read_text()


def test_daphne_serves_pages_takes_writes_and_pushes_changes(server, daphne):
    with httpx.Client(base_url=daphne, cookies=server.cookies("admin"), headers={"X-CSRFToken": CSRF}) as browser:
        script = re.search(r'src="(/static/dist/[^"]+\.js)"', browser.get("/").text)[1]
        assert browser.get(script).status_code == 200
        project = browser.post("/api/projects", json={"name": uuid.uuid4().hex}).json()
    with Tab(server, "admin", url=daphne) as tab:
        view = tab.watch(f"/resources/{project['id']}")
        assert tab.shown[view]["name"] == project["name"]
        server.api().call("PATCH", f"/resources/{project['id']}", {"name": (name := uuid.uuid4().hex)})
        tab.until(lambda: tab.shown[view]["name"] == name)
