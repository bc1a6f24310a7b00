"""Whatever would discard a dataset's history says so first, and commands say what each job did."""

import pytest

from tests.incremental.test_continuing import Shop
from tests.support.workbooks import finished


@pytest.fixture
def shop(server):
    shop = Shop(server)
    shop.book.sql("clean", "SELECT * FROM orders", saved=True)
    shop.book.sql("log", "SELECT * FROM clean", saved=True)
    shop.book.write("log", "append", new=["clean"])
    shop.book.succeed()
    return shop


def question(book, **body):
    return book.post("/runs", {"scope": "all", **body}, agreed="", status=409)


def test_a_run_asks_about_exactly_what_it_would_discard(shop):
    book = shop.book
    book.set_code("clean", "SELECT * FROM orders WHERE id > 1")
    asked = question(book)
    why = "Its input clean is rebuilt first, and may come out differently."
    assert asked["discards"] == [{"name": "log", "why": why, "takes_new_rows": True}]
    plan = book.api.post("/builds/plan", {"datasets": [shop.folder.find("log")]})
    assert [entry["drops_rows"] for entry in plan] == [False, True]

    book.edit({"op": "rename", "id": "log", "name": "journal"})
    assert book.state("log")["why_rebuilt"] == "Its name changed."
    again = book.post("/runs", {"scope": "all"}, agreed=asked["agree"], status=409)
    assert shop.ids("log") == [1, 2]
    for job in book.post("/runs", {"scope": "all"}, agreed=again["agree"])["jobs"]:
        finished(book.api, job)
    assert shop.ids("log") == [2] and book.state("log")["why_rebuilt"] is None

    all_rows = {"op": "set_input_rows", "id": "log", "alias": "clean", "rows": "all"}
    book.edit({"op": "update", "ids": ["log"], "write": {"mode": "replace"}}, all_rows)
    assert "Its write mode changed." in book.state("log")["why_rebuilt"]
    assert [each["takes_new_rows"] for each in question(book)["discards"]] == [False]


def test_commands_say_what_each_job_did_and_rebuild_without_asking(shop, server):
    book, path = shop.book, f"{shop.folder.path}/log"
    shop.load(3)
    jobs = server.json("run", book.path)["jobs"]
    assert [(job["incremental"], job["rows_added"]) for job in jobs] == [(True, 1)] * 2
    assert "log: No new rows. It is up to date." in server.cli("run", book.path, "log").stdout
    planned = server.json("build", path, "--full", "--dry-run")
    assert [(job["status"], job["drops_rows"]) for job in planned["jobs"]] == [("skipped", False), ("planned", True)]
    asked = "log: It computed all rows. A rebuild from all rows was asked for."
    assert asked in server.cli("build", path, "--full", "--plan", planned["plan"]).stdout
    assert asked in server.cli("run", book.path, "log", "--full").stdout
