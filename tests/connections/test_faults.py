"""A real server syncs and exports while its source, its connector and itself are killed midway."""

from contextlib import closing, contextmanager

import psutil
import pytest

from tests.support.server import Server, eventually
from tests.support.services import Postgres
from tests.support.sources import Source
from tests.support.workbooks import finished

pytestmark = pytest.mark.no_spark

ROWS = 30_000
# A read of the view stops at a row whose `holds` is true, for as long as a test has the lock.
SCHEMA = [
    "CREATE TABLE stored (id int PRIMARY KEY, holds boolean)",
    """CREATE VIEW orders AS SELECT id, repeat('x', 200) AS filler,
       CASE WHEN holds THEN pg_advisory_xact_lock_shared(1)::text END AS held FROM stored""",
]


class Shop:
    def __init__(self, server, source):
        self.server, self.source, self.api, self.count = server, source, server.api(), 0
        source.run(*SCHEMA)
        server.cli("connection", "/Shop/db", "--url", source.url, "--secret-stdin", "--test", input=source.secret)
        self.orders = server.json("sync", "/Shop/orders", "--from", "/Shop/db", "--table", "orders", "--cursor", "id")[
            "id"
        ]

    @contextmanager
    def midway(self, **options):
        """Adds rows, and yields the job of a sync that has read half of them."""
        first, self.count = self.count + 1, self.count + ROWS
        self.source.run(
            f"INSERT INTO stored SELECT n, n = {first + ROWS // 2} FROM generate_series({first}, {self.count}) n"
        )
        with closing(self.source.connect()) as holder:
            holder.execute("SELECT pg_advisory_lock(1)")
            build = self.api.post("/builds", {"datasets": [self.orders], **options})
            eventually(self.waiting)
            yield self.api.get(f"/builds/{build['id']}/timeline")["jobs"][0]["id"]

    def waiting(self):
        return self.source.run("SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")

    def connector(self):
        [process] = psutil.Process(self.server.process.pid).children()
        return process

    def rows(self):
        return self.server.json("show", "/Shop/orders")["rows"]

    def assert_whole(self):
        """The export's primary key would refuse a row that is there twice."""
        self.server.cli(
            "export_dataset",
            "/Shop/copy",
            "--dataset",
            "/Shop/orders",
            "--to",
            "/Shop/db",
            "--table",
            "copy",
            "--key",
            "id",
        )
        self.server.cli("build", "/Shop/copy")
        assert self.rows() == self.count
        assert self.source.run("SELECT count(*), max(id) FROM copy") == [(self.count, self.count)]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    postgres = Postgres()
    try:
        with Server(tmp_path_factory.mktemp("connections")) as server:
            made = Shop(server, Source("postgresql", server=postgres))
            yield made
        assert "Traceback" not in server.log.read_text()
    finally:
        postgres.remove()


def test_nothing_is_lost_or_doubled_whatever_is_killed(shop):
    with shop.midway() as job:
        connector = shop.connector()
        assert shop.source.secret not in repr([connector.cmdline(), connector.environ()])
        connector.kill()
        assert "connector ended unexpectedly" in finished(shop.api, job)["failure"]["message"]
        eventually(lambda: not shop.waiting())
    assert shop.rows() is None
    shop.server.cli("build", "/Shop/orders")

    with shop.midway() as job:
        connector = shop.connector()
        shop.api.post("/jobs/cancel", {"ids": [job]})
        assert finished(shop.api, job)["status"] == "canceled" and not connector.is_running()
        eventually(lambda: not shop.waiting())
    assert shop.rows() == ROWS

    with shop.midway(retries=10, retry_wait_seconds=1) as job:
        shop.source.server.stop()
        shop.source.server.start()
    assert finished(shop.api, job)["status"] == "succeeded"
    assert shop.rows() == 3 * ROWS

    with shop.midway() as job:
        connector = shop.connector()
        shop.server.process.kill()
        shop.server.process.wait()
        eventually(lambda: not connector.is_running() or connector.status() == psutil.STATUS_ZOMBIE)
    shop.server.start()
    assert finished(shop.api, job)["rows_added"] == ROWS
    shop.assert_whole()
    [again] = shop.server.json("build", "/Shop/orders")["jobs"]
    assert (again["status"], again["incremental"], again["rows_added"]) == ("succeeded", True, 0)
    assert again["startedAt"] and again["module"] is None


def test_a_send_that_dies_with_the_server_shows_no_half(shop):
    shop.source.run(
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(2); RETURN NULL; END'",
        "INSERT INTO stored VALUES (0)",
    )
    sent = ["--dataset", "/Shop/orders", "--to", "/Shop/db", "--table", "replaced"]
    export = shop.server.json("export_dataset", "/Shop/replaced", *sent)["id"]
    shop.server.cli("build", "/Shop/replaced")
    shop.source.run(
        "CREATE TRIGGER hold AFTER INSERT ON replaced EXECUTE FUNCTION hold()", "INSERT INTO stored VALUES (-1)"
    )
    with closing(shop.source.connect()) as holder:
        holder.execute("SELECT pg_advisory_lock(2)")
        build = shop.api.post("/builds", {"datasets": [export]})["id"]
        eventually(shop.waiting)
        shop.server.process.kill()
        shop.server.process.wait()
        eventually(lambda: not shop.waiting())
    before = shop.rows() - 1
    assert shop.source.run("SELECT count(*), min(id) FROM replaced") == [(before, 0)]
    shop.server.start()
    eventually(lambda: shop.api.get(f"/builds/{build}")["status"] == "succeeded")
    assert shop.source.run("SELECT count(*), min(id) FROM replaced") == [(before + 1, -1)]


def test_a_backup_has_no_secret_unless_it_is_asked_for_the_key(shop, tmp_path):
    shop.server.cli("backup", tmp_path / "plain")
    shop.server.cli("backup", tmp_path / "keyed", "--with-connections-key")
    key = (shop.server.home / "connections-key").read_bytes()
    assert [file.parent.name for file in tmp_path.rglob("*") if file.is_file() and key in file.read_bytes()] == [
        "keyed"
    ]
    files = [*tmp_path.rglob("*"), *shop.server.home.parent.rglob("*")]
    assert [file for file in files if file.is_file() and shop.source.secret.encode() in file.read_bytes()] == []


def test_a_sync_stops_at_the_time_limit(shop):
    shop.server.stop()
    shop.server.env["FLINTBOOK_JOB_TIME_LIMIT_SECONDS"] = "2"
    shop.server.start()
    shop.server.cli("sync", "/Shop/slow", "--from", "/Shop/db", "--query", "SELECT pg_sleep(600)::text AS slept")
    [job] = shop.server.json("build", "/Shop/slow", exit_code=1)["jobs"]
    assert job["error"] == "The job was stopped at the time limit of 0:00:02."
