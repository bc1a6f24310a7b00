"""Modules starting, dying and stopping. Each test has a server of its own, and tells one story to spare JVM starts."""

import psutil
import pytest

from tests.support.processes import all_gone, name_of
from tests.support.server import Server, eventually
from tests.support.workbooks import Folder, Gate, finished

pytestmark = pytest.mark.spark


def processes_of(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def jvms_of(server):
    return [process for process in processes_of(server) if name_of(process) == "java"]


def session(book, module_id):
    return next(module for module in book.get("/sessions") if module["id"] == module_id)


def test_a_module_outlasts_its_busy_jobs_and_no_process_outlasts_the_server(tmp_path):
    with Server(tmp_path, MODULE_IDLE_SECONDS=1) as server, Gate() as gate:
        book = Folder(server).workbook()
        book.edit({"op": "set_acceleration", "accelerate": False})
        book.python("held", gate.node("held", result="spark.range(1)"), saved=True)

        [job] = book.start()
        gate.expect()
        jvms_of(server)[0].kill()
        dead = finished(book.api, job)
        assert dead["failure"]["message"] == "Spark's Java process ended (signal 9, Killed)."
        eventually(lambda: session(book, dead["module"])["state"] == "failed")

        [job] = book.start()
        gate.expect()
        # A command takes longer than the idle limit, and the busy module stays.
        for _ in range(3):
            server.cli("show", book.path)
        gate.release()
        second = finished(book.api, job)
        assert second["status"] == "succeeded" and second["module"] != dead["module"]
        eventually(lambda: session(book, second["module"])["end_reason"] == "The module was idle.")
        assert not jvms_of(server)

        [job] = book.start()
        gate.expect()
        orphans = processes_of(server)
        server.process.kill()
        server.process.wait()
        server.start()
        assert all_gone(orphans)
        assert book.api.get(f"/jobs/{job}")["failure"]["message"] == "The server stopped unexpectedly."
        assert book.rows("held") == [["0"]]

        book.start()
        gate.expect()
        running = processes_of(server)
    assert running and all_gone(running)
    assert not list((server.home / "modules").iterdir())


def test_spares_the_cap_and_the_time_limit(tmp_path):
    with Server(tmp_path, SPARE_MODULES=1, MAX_MODULES=1, JOB_TIME_LIMIT_SECONDS=20) as server, Gate() as gate:
        folder = Folder(server, "One")
        book, neighbour, elsewhere = folder.workbook(), folder.workbook("Neighbour"), Folder(server, "Two").workbook()
        [spare] = eventually(lambda: jvms_of(server))
        book.post("/module/prepare")
        claimed = eventually(lambda: neighbour.get("/queue")["module"])["id"]

        book.python("held", gate.node("held"))
        elsewhere.python("waiting", "def waiting():\n    pass\n")
        [held] = book.start()
        gate.expect()
        assert jvms_of(server) == [spare]
        [waiting] = elsewhere.start()
        eventually(lambda: book.api.get(f"/jobs/{waiting}")["label"] == "Waiting for resources")

        timed_out = finished(book.api, held)
        assert timed_out["failure"]["message"] == "The job was stopped at the time limit of 0:00:20."
        assert timed_out["module"] == claimed != finished(book.api, waiting)["module"]
        assert session(book, claimed)["end_reason"] == "The module was stopped to make room for another."

        elsewhere.post("/module/restart")
        replaced = finished(book.api, waiting)["module"]
        eventually(lambda: (elsewhere.get("/queue")["module"] or {"id": replaced})["id"] != replaced)
