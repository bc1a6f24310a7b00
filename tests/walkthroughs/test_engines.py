"""A node says which engine ran it and why, and the workbook's cog keeps its nodes on Spark."""

import pyarrow.parquet as pq
from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.server import Server
from tests.support.workbooks import Folder, Workbook, finished

OFF = "Acceleration is off in this workbook."


def test_a_job_shows_its_engine_and_acceleration_can_be_turned_off(server, open_page):
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("orders", folder.dataset("orders", {"amount": [10, 20]}))
    book.sql("large", "SELECT amount FROM orders WHERE amount > 15", saved=True)
    book.sql("in_hex", "SELECT reflect('java.lang.Long', 'toHexString', amount) AS hex FROM orders")
    book.python("number", "def number():\n    return 1\n")
    jobs = book.succeed()
    assert {name: job["engine"] for name, job in jobs.items()} == {"large": "duckdb", "in_hex": "spark", "number": None}
    reason = jobs["in_hex"]["kept_on_spark"]
    assert "reflect" in reason and jobs["large"]["kept_on_spark"] is None

    page = open_page(server, f"/builds/{jobs['large']['build']}?job={jobs['in_hex']['id']}")
    expect(page.get_by_role("option", name="large")).to_contain_text("DuckDB")
    page.get_by_role("tab", name="Details").click()
    expect(page.locator("dd", has_text=reason)).to_be_visible()

    page.goto(book.url)
    screen = Screen(page)
    screen.open("in_hex")
    page.get_by_role("button", name="Engine: Spark").click()
    expect(page.get_by_text(reason)).to_be_visible()
    screen.open("large")
    expect(page.get_by_role("button", name="Engine: DuckDB")).to_be_visible()

    page.get_by_role("button", name="Workbook settings").click()
    with page.expect_response("**/edits*"):
        screen.choose("Turn acceleration off")
    assert not any(state["stale"] for state in book.get("/states").values())
    screen.run("large")
    expect(page.get_by_role("button", name="Engine: Spark")).to_have_attribute("title", OFF)
    [built] = server.json("build", f"{folder.path}/large", "--force")["jobs"]
    assert (built["engine"], built["kept_on_spark"]) == ("spark", OFF)


def test_the_example_runs_on_duckdb_with_the_rows_that_spark_gives(open_page, tmp_path):
    saved, shown = ("clean_flights", "named_flights", "delays_by_airline"), ("delays_by_hour", "slowest_destinations")

    def results():
        versions = (book.state(name)["dataset"]["transaction"] for name in saved)
        tables = [pq.read_table(server.home / "data" / version) for version in versions]
        in_order = [table.sort_by([(name, "ascending") for name in table.column_names]) for table in tables]
        return [table.columns for table in in_order], [book.rows(name) for name in shown]

    def engines():
        return {finished(book.api, book.state(name)["job"]["id"])["engine"] for name in (*saved, *shown)}

    with Server(tmp_path, EXAMPLE=1) as server:
        book = Workbook(server.api(), server.json("show", "/Flight Alerts/workbooks/Delays")["id"])
        screen = Screen(open_page(server, book.url))
        screen.page.get_by_role("button", name="Run all").click()
        screen.open("delays_by_airline")
        expect(screen.page.get_by_role("button", name="Engine: DuckDB")).to_be_visible(timeout=RUN_TIMEOUT)
        for name in (*shown, "hourly_plot"):
            screen.wait(name, "current")
        assert engines() == {"duckdb"}
        accelerated = results()

        book.edit({"op": "set_acceleration", "accelerate": False})
        book.succeed(*saved, *shown)
        assert engines() == {"spark"}
        assert results() == accelerated
