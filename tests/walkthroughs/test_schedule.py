"""A daily schedule and one on its inputs keep a protected master up to date, with nobody running anything."""

import re
from datetime import datetime

from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support.clock import ClockedServer
from tests.support.screen import RUN_TIMEOUT
from tests.support.workbooks import Folder


def test_an_upload_reaches_the_outputs_of_a_protected_master(tmp_path, open_page):
    with ClockedServer(tmp_path) as server:
        folder = Folder(server)
        book = folder.workbook()
        book.import_dataset("orders", folder.dataset("orders", {"amount": [10]}))
        book.sql("valid", "SELECT amount FROM orders WHERE amount > 0", saved=True)
        book.sql("total", "SELECT sum(amount) AS revenue FROM valid", saved=True)
        book.sql("largest", "SELECT max(amount) AS amount FROM valid", saved=True)
        folder.api.call("PUT", f"{book.url}/protection", {"protected": True}, branch="master")
        ids = {name: folder.find(name) for name in ("orders", "valid", "total", "largest")}

        # From Data Lineage: daily, on two outputs. The graph shows what it would build.
        page = open_page(server, "/lineage?" + "&".join(f"id={id}" for id in ids.values()), timezone_id="UTC")
        screen = LineageScreen(page)
        screen.select("total", "largest")
        screen.button("Schedules").click()
        screen.button("Create new schedule").click()
        expect(screen.node("valid")).to_contain_text("Will build")
        expect(screen.node("total")).to_contain_text("Target")
        page.get_by_label("Name", exact=True).fill("Daily figures")
        page.get_by_label("Description").fill("For the morning report")
        hour = f"{(server.now().hour + 12) % 24:02}"
        page.get_by_label("Hour", exact=True).select_option(label=hour)
        expect(page.get_by_text(f"At {hour}:00 every day (UTC).")).to_be_visible()
        expect(page.get_by_role("list", name="Next times").get_by_role("listitem")).to_have_count(5)
        page.get_by_text("Advanced options").click()
        page.get_by_text("Abort build on failure").click()
        page.get_by_label("Retries").select_option("2")
        page.get_by_role("form", name="Schedule").get_by_role("button", name="Save").click()
        expect(page.get_by_text("aborts on failure · up to 3 attempts, 1 min apart")).to_be_visible()

        # From a dataset's page: when its inputs update.
        page.goto(f"/datasets/{ids['valid']}")
        page.get_by_role("button", name="Manage Schedules").click()
        page.get_by_role("button", name="Create new schedule").click()
        page.get_by_label("Name", exact=True).fill("Fresh orders")
        page.get_by_label("Trigger", exact=True).select_option(label="When inputs update")
        expect(page.get_by_text("When an input updates.")).to_be_visible()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("It has not run yet.")).to_be_visible()

        folder.dataset("orders", {"amount": [10, 20, -1]})
        history = page.get_by_role("list", name="History").get_by_role("listitem")
        expect(history).to_have_text([re.compile("Succeeded.*An input was updated. 1 built.")], timeout=RUN_TIMEOUT)
        assert book.rows("valid") == [["10"], ["20"]]
        assert folder.api.get(f"/datasets/{ids['total']}")["head"] is None

        page.goto("/schedules")
        expect(page.get_by_text("Scheduler running")).to_be_visible()
        page.get_by_role("link", name="Daily figures").click()
        [daily] = folder.api.get("/schedules", search="Daily")["items"]
        server.move_clock(seconds=(datetime.fromisoformat(daily["next_times"][0]) - server.now()).total_seconds())
        expect(history).to_have_text([re.compile("Succeeded.*2 built, 1 up to date.")], timeout=RUN_TIMEOUT)
        assert (book.rows("total"), book.rows("largest")) == ([["30"]], [["20"]])

        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_role("button", name="Resume")).to_be_visible()
        page.get_by_role("button", name="Run now").click()
        expect(history).to_have_text([re.compile("Up to date.*admin ran it."), re.compile("Succeeded")])
        history.get_by_role("link").click()
        expect(page.get_by_role("listbox", name="Jobs").get_by_role("option")).to_have_count(3)
        page.get_by_role("link", name="Daily figures").click()
        page.get_by_role("button", name="All schedules").click()
        expect(page).to_have_url(re.compile("/schedules/?$"))
    assert "Traceback" not in server.log.read_text()
