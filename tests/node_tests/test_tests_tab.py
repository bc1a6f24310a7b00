import re

from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.workbooks import Folder


def test_writing_a_test_breaking_it_and_being_stopped_at_a_merge(server, open_page):
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("orders", folder.dataset("orders", {"id": [1, 2], "amount": [-5, 7], "note": ["a", ""]}))
    book.sql("paid", "SELECT * FROM orders WHERE amount > 0")
    book.post("/branches", {"name": "dev"})
    book.api.call("PUT", f"{book.url}/protection", {"protected": True}, branch="master")
    page = open_page(server, f"{book.url}?branch=dev")
    screen = Screen(page)
    panel, verdict = screen.panel, page.get_by_role("status", name="Verdict")

    def press(name):
        panel.get_by_role("button", name=name, exact=True).click()

    screen.open("paid")
    panel.get_by_role("tab", name="Tests").click()
    press("Add test")
    panel.get_by_label("Name of the test").fill("drops refunds")
    page.keyboard.press("Enter")
    expect(panel.get_by_role("navigation", name="Tests")).to_have_text(re.compile("drops refunds"))
    press("Take from the preview")
    cells = panel.get_by_role("gridcell")
    expect(cells).to_have_text(["1", "-5", "a", "2", "7", '""', "", "", ""])
    panel.get_by_role("radio", name="Expected rows").click()
    press("Take the result")
    expect(cells).to_have_text(["2", "7", '""', "", "", ""], timeout=RUN_TIMEOUT)
    press("Run test")
    expect(verdict).to_contain_text("Passed", timeout=RUN_TIMEOUT)

    other = Screen(open_page(server, f"{book.url}?branch=dev"))
    cells.nth(1).click()
    page.keyboard.type("8")
    expect(verdict).to_contain_text("Changed since it ran")
    press("Run all")
    expect(panel.get_by_role("table", name="Rows missing")).to_contain_text("28empty", timeout=RUN_TIMEOUT)
    expect(panel.get_by_role("table", name="Rows unexpected")).to_contain_text("27empty")
    expect(other.node("paid").get_by_role("button", name="1 test failing")).to_be_visible()
    press("Duplicate test")
    expect(panel.get_by_role("button", name="drops refunds 2")).to_have_attribute("aria-current", "true")
    press("Delete test")
    expect(panel.get_by_role("navigation", name="Tests").get_by_role("button")).to_have_count(1)

    merge = book.api.post(f"{book.url}/merges", {}, branch="dev")
    page.goto(f"/merges/{merge['id']}")
    page.get_by_role("button", name="Run Affected").click()
    expect(page.get_by_role("note")).to_contain_text("The test “drops refunds” of paid failed.", timeout=RUN_TIMEOUT)
    expect(page.get_by_role("table", name="Rows missing")).to_contain_text("28empty")
    expect(page.get_by_role("button", name="Merge branch")).to_be_disabled()
