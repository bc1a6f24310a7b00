import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import eventually
from tests.support.sockets import next_event, open_socket, watch
from tests.support.workbooks import Folder, finished


@pytest.fixture
def book(server):
    return Folder(server).workbook()


def hear(socket, kind):
    while (event := next_event(socket))["kind"] != kind:
        pass
    return event


@pytest.fixture
def tabs(server, book):
    """One on each web process, both on the workbook."""
    first, second = (open_socket(server, "admin", url=url) for url in server.urls)
    with first, second:
        for tab in (first, second):
            assert watch(tab, book.id) == "watching"
        yield first, second


def test_a_socket_hears_of_the_other_web_process_the_engine_and_a_command(server, book, tabs):
    revision = book.sql("one", "SELECT 1 AS n")["graph"]["revision"]
    assert [hear(tab, "graph")["revision"] for tab in tabs] == [revision, revision]
    tabs[0].send(json.dumps({"action": "presence", "resource": book.id, "place": {"node": "one"}}))
    assert hear(tabs[1], "presence")["place"] == {"node": "one"}

    [job] = server.json("run", book.path)["jobs"]
    # Accepted by the command, and then begun and ended by the engine.
    assert [hear(tabs[1], "jobs")["resource"] for _ in range(3)] == [book.id] * 3
    assert (server.home / "modules" / job["module"]).exists(), "the command ran a module of its own"
    server.cli("branch", book.path, "create", "other")
    assert hear(tabs[0], "branches")


def test_while_redis_is_down_work_goes_on_and_events_are_only_late(server, services, book, tabs):
    def console(command):
        job = finished(book.api, book.post("/console/python", {"text": command})["job"]["id"])
        return book.api.get(f"/jobs/{job['id']}/log")["text"]

    services.redis.stop()
    try:
        revision = book.sql("one", "SELECT 1 AS n")["graph"]["revision"]
        assert console("kept = 1; print('kept' in dir())") == "True\n"
        book.api.call("DELETE", f"{book.url}/console/python")
    finally:
        services.redis.start()
    assert [hear(tab, "graph")["revision"] for tab in tabs] == [revision, revision]
    # Only an event tells the engine of a reset.
    eventually(lambda: console("print('kept' in dir())") == "False\n")


def test_edits_that_race_on_both_web_processes_are_all_kept(server, book):
    def add_five(writer):
        own = book.seen_by(server.api())
        for number in range(5):
            own.sql(f"n{writer}_{number}", "SELECT 1")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_five, range(4)))
    assert len(book.nodes()) == 20


def test_a_node_finds_no_password(server, services, book):
    book.python(
        "probe",
        f"""
        import contextlib, os, pathlib

        def probe():
            print(os.environ)
            for pid in (os.getpid(), {server.engine.pid}, {server.webs[0].pid}):
                for name in ("environ", "cmdline"):
                    with contextlib.suppress(PermissionError):
                        print(pathlib.Path("/proc", str(pid), name).read_bytes())
        """,
    )
    seen = book.api.get(f"/jobs/{book.succeed()['probe']['id']}/log")["text"]
    assert "PATH=" in seen and "manage.py" in seen
    assert services.postgres.password not in seen and services.redis.password not in seen
