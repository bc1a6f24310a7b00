from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import eventually
from tests.support.sockets import Tab
from tests.support.workbooks import Folder, finished


@pytest.fixture
def book(server):
    return Folder(server).workbook()


GRAPH, STATES, BRANCHES = range(3)


def reach(tabs, revision):
    for tab in tabs:
        tab.until(lambda tab=tab: tab.shown[GRAPH]["revision"] == revision)


@pytest.fixture
def tabs(server, book):
    """One on each web process, both on the workbook."""
    with Tab(server, "admin", server.urls[0]) as first, Tab(server, "admin", server.urls[1]) as second:
        for tab in (first, second):
            for view in ("graph", "states", "branches"):
                tab.watch(f"{book.url}/{view}")
        yield first, second


def test_a_socket_hears_of_the_other_web_process_the_engine_and_a_command(server, book, tabs):
    first, second = tabs
    reach(tabs, book.sql("one", "SELECT 1 AS n")["graph"]["revision"])
    first.send("presence", GRAPH, place={"node": "one"})
    second.until(lambda: {"node": "one"} in [event.get("place") for event in second.events])

    [job] = server.json("run", book.path)["jobs"]
    second.until(lambda: second.shown[STATES].get("one", {}).get("has_result"))
    assert (server.home / "modules" / job["module"]).exists(), "the command ran a module of its own"
    server.cli("branch", book.path, "create", "other")
    first.until(lambda: len(first.shown[BRANCHES]) == 2)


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
    reach(tabs, revision)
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
