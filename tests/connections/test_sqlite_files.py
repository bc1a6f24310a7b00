"""A connector uses a SQLite file that lies beside Flintbook's home, reaches nothing else there, and leaves nothing."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from builds.modules import sandbox_available, sandboxed
from connections import sqlite_files

WRITER = """
import os, sys
from runtime.connectors.addresses import parse
from runtime.connectors.protocol import Login
from runtime.connectors.sqlite.session import session
file, ending, *others = sys.argv[1:]
with session(Login(parse("sqlite://" + file), "", ""), writes=True) as connection:
    connection.execute("PRAGMA cache_size = 1")
    connection.execute("BEGIN IMMEDIATE")
    connection.execute("CREATE TABLE IF NOT EXISTS t (v)")
    connection.execute("INSERT INTO t VALUES (zeroblob(500000))")
    if ending == "dies":
        os._exit(0)
    connection.execute("COMMIT")
for other in others:
    try:
        open(other).close()
        print(other)
    except PermissionError:
        pass
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    (home := tmp_path / "user" / ".flintbook").mkdir(parents=True)
    monkeypatch.setenv("FLINTBOOK_HOME", str(home))
    for other in (home / "own.txt", home.parent / "notes.txt"):
        other.write_text("private")
    return home.parent / "shop.db"


def run(file, script="", query="SELECT count(*) FROM t"):
    with closing(sqlite3.connect(file)) as connection:
        return connection.executescript(script).execute(query).fetchone()[0]


def beside(file):
    return {each.name for each in file.parent.iterdir()} - {".flintbook", "notes.txt"}


@contextmanager
def writer(file, scratch):
    """Yields a function that adds a row from the sandbox, and returns which of some other files it could open."""
    with sqlite_files.places(file, lambda: None, writes=True) as (read, write):

        def add_row(ending, *others):
            launch = sandboxed(
                [sys.executable, "-c", WRITER, str(file), ending, *map(str, others)], scratch, read, write
            )
            ended = subprocess.run(launch.command, env=launch.environment, cwd=scratch, capture_output=True, text=True)
            assert ended.returncode == 0, ended.stderr
            return ended.stdout.split()

        yield add_row


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_reading(desk, file, mode):
    run(file, f"PRAGMA journal_mode = {mode}; CREATE TABLE t (v INT); INSERT INTO t VALUES (1)")
    dataset = desk.sync(desk.connect(f"sqlite://{file}"), table="t")
    assert desk.built(dataset).to_pydict() == {"v": [1]} and beside(file) == {"shop.db"}
    with closing(sqlite3.connect(file)) as other:
        other.executescript("INSERT INTO t VALUES (2); BEGIN; INSERT INTO t VALUES (3)")
        assert desk.built(dataset).to_pydict() == {"v": [1, 2]}
        other.commit()
    assert run(file) == 3 and beside(file) == {"shop.db"}


@pytest.mark.parametrize("mode", ["wal", "delete", None])
def test_writing_and_dying_midway(file, mode, tmp_path_factory):
    scratch, others = tmp_path_factory.mktemp("scratch"), sorted(file.parent.rglob("*.txt"))
    if mode:
        run(file, f"PRAGMA journal_mode = {mode}; CREATE TABLE t (v)")
    for ending in ("commits", "dies"):
        with writer(file, scratch) as add_row:
            assert not add_row(ending, *others) or not sandbox_available()
        assert beside(file) == {"shop.db"}
        assert (run(file), run(file, query="PRAGMA integrity_check")) == (1, "ok")
    assert run(file, query="PRAGMA journal_mode") == (mode or "delete")


def test_another_program_may_write_just_before_an_export(tmp_path, tmp_path_factory):
    run(file := tmp_path / "shop.db", "CREATE TABLE t (v)")
    with writer(file, tmp_path_factory.mktemp("scratch")) as add_row:
        run(file, "INSERT INTO t VALUES (1)")
        add_row("commits")
    assert run(file) == 2 and beside(file) == {"shop.db"}


def test_an_export_waits_for_another_and_can_be_stopped_meanwhile(file):
    def stop():
        raise KeyError

    with sqlite_files.places(file, stop, writes=True), pytest.raises(KeyError):
        sqlite_files.places(file, stop, writes=True).__enter__()
    assert beside(file) == {"shop.db"}


def test_reading_makes_no_file(desk, file):
    assert desk.failure(desk.sync(desk.connect(f"sqlite://{file}"), table="t")).startswith("There is no file")
    assert beside(file) == set()
