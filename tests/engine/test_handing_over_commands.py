"""`run` and `build` while a server is up."""

import json
import signal
import socket
import subprocess
from contextlib import chdir

from tests.support.server import Server, eventually
from tests.support.workbooks import Folder, Gate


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


def test_a_request_needs_the_key_and_can_only_run_or_build(server):
    def answer(request):
        with socket.socket(socket.AF_UNIX) as connection:
            with chdir(server.home / "run"):
                connection.connect("commands.socket")
            connection.sendall(json.dumps(request).encode() + b"\n")
            return connection.makefile().read()

    key = (server.home / "run" / "commands.key").read_text()
    assert "There is nothing at /Absent" in answer({"key": key, "arguments": ["run", "/Absent"]})
    for wrong in ("", key[:-1], None, "é"):
        assert answer({"key": wrong, "arguments": ["run", "/Absent"]}) == ""
    assert answer({"key": key, "arguments": ["show", "/Absent"]}) == ""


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
