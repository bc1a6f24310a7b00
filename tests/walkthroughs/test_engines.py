"""A node says which engine ran it and why, and the workbook's cog keeps its nodes on Spark."""

from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.workbooks import Folder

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
