from tests.support.server import eventually
from tests.support.workbooks import Folder


def test_a_command_runs_its_own_jobs_while_only_web_processes_are_up(server):
    book = Folder(server).workbook()
    book.python("nothing", "def nothing():\n    pass\n")
    server.engine.terminate()
    server.engine.wait(60)
    try:
        assert server.json("run", book.path)["status"] == "succeeded"
    finally:
        server.engine = server.launch(server.log, "engine")
        eventually(lambda: server.is_up(server.engine, server.url))
