"""Commands as clients: of the home's live server, of a temporary one, and of a server at a URL."""

import json
import signal
import subprocess
import uuid
from contextlib import closing

import pytest

from commands.client import home_sockets
from commands.client.link import Link
from tests.support.server import Home, Server, eventually
from tests.support.services import free_port
from tests.support.workbooks import Folder, Gate, finished

CANCEL = """
from builds.jobs import queue
from builds.models import Job
queue.request_cancel(Job.objects.filter(pk={job!r}))
"""


def begin(server, *arguments, **variables):
    command = [*server.command, *arguments, "--json"]
    return subprocess.Popen(command, env=server.env | variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_the_server_does_the_work_and_an_interrupt_cancels_it(server):
    with Gate() as gate:
        book = Folder(server).workbook()
        book.python("held", gate.node("held"))
        command = begin(server, "run", book.path, PYTHONPROFILEIMPORTTIME="1")
        gate.expect()
        command.send_signal(signal.SIGINT)
        output, errors = command.communicate(timeout=60)
    assert (command.returncode, json.loads(output)["status"]) == (1, "canceled")
    assert b"held: Canceled" in errors
    assert b"flintbook.cli" in errors and b"django" not in errors

    refused = server.cli("run", book.path, "--user", "nobody", exit_code=2)
    assert (refused.stdout, refused.stderr) == ("", "CommandError: There is no active user named nobody.\n")
    assert "invalid choice: 'all'" in server.cli("build", book.path, "--strategy", "all", exit_code=2).stderr


def test_the_homes_socket_needs_the_homes_key(server):
    def status(method, route, body, change):
        with closing(next(home_sockets.links(server.home, home_sockets.LASTING))) as link:
            return Link(link.connection, change(link.secret)).send(method, route, body, {}).status

    for request, answers in [(("GET", "/api/me", None), (200, 401)), (("POST", "/home/events", b"[]"), (204, 403))]:
        assert status(*request, lambda key: key) == answers[0]
        assert {status(*request, wrong) for wrong in (lambda _: "", lambda key: key[:-1], lambda _: "é")} == {
            answers[1]
        }
    assert {file.stat().st_mode & 0o777 for file in server.home.glob("run/sockets/*.key")} == {0o600}


def test_a_command_that_writes_to_the_database_itself_tells_the_server(server):
    with Gate() as gate:
        book = Folder(server).workbook()
        book.python("held", gate.node("held"))
        [job] = book.start()
        gate.expect()
        # Only the engine can end a running job, and it looks only when it is woken.
        server.shell(CANCEL.format(job=job))
        assert finished(book.api, job)["status"] == "canceled"


@pytest.fixture
def laptop(server, tmp_path):
    """A machine with no home, on which a user who is no admin has a token."""
    token = server.api("remote").post("/tokens", {"name": "laptop"})["secret"]
    machine = Home(tmp_path)
    machine.env = {name: value for name, value in machine.env.items() if not name.startswith("FLINTBOOK_")}
    machine.env |= {"HOME": str(tmp_path), "FLINTBOOK_URL": f"{server.url}/", "FLINTBOOK_TOKEN": token}
    yield machine
    assert not (tmp_path / ".flintbook").exists()


def test_a_laptop_sends_and_fetches_files_over_http(laptop, tmp_path):
    project, content = f"/{uuid.uuid4()}", uuid.uuid4().bytes * 600_000
    (tmp_path / "model.bin").write_bytes(content)
    assert laptop.json("upload", "model.bin", f"{project}/model", "--user", "remote")["columns"] is None
    laptop.cli("download", f"{project}/model", "--output", "back.bin")
    assert (tmp_path / "back.bin").read_bytes() == content

    (tmp_path / "old" / "inner").mkdir(parents=True)
    (tmp_path / "old" / "inner" / "pipeline.sql").write_text('@transform_pandas(\n  Output(rid="r")\n)\nSELECT 1\n')
    assert "The export was found in inner." in laptop.json("import_workbook", "old", f"{project}/W")["notes"]
    laptop.cli("export_workbook", f"{project}/W", "--as", "workbook", "--to", "new")
    assert "SELECT 1" in (tmp_path / "new" / "pipeline.sql").read_text()
    to_disk = ["export_workbook", f"{project}/W", "--as", "python", "--to", (tmp_path / "code.git").as_uri()]
    assert "A token can't write to a file:// URL" in laptop.cli(*to_disk, exit_code=2).stderr
    assert not (tmp_path / "code.git").exists()


def test_a_laptop_is_told_what_is_wrong(laptop, server):
    usual = laptop.env
    assert "upload" in laptop.cli("help").stdout and "--append" in laptop.cli("help", "upload").stdout
    for arguments, variables, cause in [
        (["show", "/~", "--user", "admin"], {}, "belongs to remote, so it can't act as admin"),
        (["show", "/~"], {"FLINTBOOK_TOKEN": "flint_old"}, "unknown or was revoked"),
        (["show", "/~"], {"FLINTBOOK_TOKEN": ""}, "Set both"),
        (["show", "/~"], {"FLINTBOOK_URL": "example"}, "must read https://HOST"),
        (["show", "/~"], {"FLINTBOOK_URL": f"{server.url}/elsewhere"}, "does not answer as Flintbook's API"),
        (["show", "/~"], {"FLINTBOOK_URL": f"http://127.0.0.1:{free_port()}"}, "can't be reached"),
        (["backup", "copy"], {}, "no command for the server at FLINTBOOK_URL"),
    ]:
        laptop.env = usual | variables
        assert cause in laptop.cli(*arguments, exit_code=2).stderr


@pytest.mark.spark
def test_a_temporary_server_blocks_no_start_and_stays_for_the_jobs_that_it_has_begun(tmp_path):
    server = Server(tmp_path)
    with Gate() as first, Gate() as second:
        (tmp_path / "pipeline.py").write_text(
            f'@transform_pandas(Output(rid="ri.vector.main.execute.a"))\n{first.node("a")}\n'
            f'@transform_pandas(Output(rid="ri.vector.main.execute.b"))\n{second.node("b")}\n'
        )
        server.cli("import_workbook", ".", "/P/W")
        owner = begin(server, "run", "/P/W", "a")
        first.expect()
        server.process = server.launch(server.log, "start", "--port", server.port, "--no-browser")
        try:
            eventually(lambda: list(server.home.glob("run/sockets/server-*.key")))
            guest = begin(server, "run", "/P/W", "b")
            second.expect()
            owner.send_signal(signal.SIGINT)
            assert json.loads(owner.stdout.readline())["status"] == "canceled"
            assert any(b"stays until they end" in line for line in owner.stderr)
            second.release()
            assert json.loads(guest.communicate(timeout=60)[0])["status"] == "succeeded"
            assert owner.wait(60) == 1
            eventually(lambda: server.is_up(server.process, server.url))
        finally:
            server.stop()
    assert list(server.home.glob("run/sockets/*")) == []


@pytest.mark.spark
def test_a_command_finishes_its_build_by_itself_if_the_server_dies(tmp_path):
    with Server(tmp_path) as server, Gate() as gate:
        book = Folder(server).workbook()
        book.python("held", gate.node("held"), saved=True)
        command = begin(server, "build", book.path)
        [build] = eventually(lambda: book.api.get("/builds")["items"])
        assert command.stderr.readline().startswith(b"held: ")
        gate.expect()
        server.process.kill()
        gate.expect()
        gate.release()
        output, errors = command.communicate(timeout=120)
    assert command.returncode == 0, errors
    assert (json.loads(output)["id"], json.loads(output)["jobs"][0]["status"]) == (build["id"], "succeeded")
