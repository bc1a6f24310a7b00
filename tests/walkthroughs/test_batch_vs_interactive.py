"""The same node, run from its workbook and built from its dataset's page, as the Builds application shows them."""

import re

from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT
from tests.support.workbooks import Folder


def test_a_batch_build_has_its_own_module_and_leaves_an_unsaved_parent_alone(server, open_page):
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("orders", folder.dataset("orders", {"amount": [10, 20]}))
    book.sql("doubled", "SELECT amount * 2 AS amount FROM orders")
    book.python("total", "def total(doubled):\n    print('adding up')\n    return doubled.groupBy().sum()", saved=True)
    book.succeed()
    total, preview_job = folder.find("total"), book.state("doubled")["job"]["id"]

    # New logic in the unsaved parent, and new data.
    book.set_code("doubled", "SELECT amount * 200 AS amount FROM orders")
    folder.dataset("orders", {"amount": [10, 20, 30]})
    page = open_page(server, f"/datasets/{total}")
    page.get_by_role("button", name="Out of date").click()
    expect(page.get_by_text("The data of orders changed.")).to_be_visible()
    expect(page.get_by_text(re.compile("doubled changed"))).to_be_visible()
    page.get_by_role("button", name="Build", exact=True).click()
    expect(page.get_by_role("button", name="Build", exact=True)).to_be_disabled()
    expect(page.get_by_role("tabpanel").get_by_text("12000", exact=True)).to_be_visible(timeout=RUN_TIMEOUT)
    expect(page.get_by_role("button", name="Out of date")).to_have_count(0)
    assert (book.state("doubled")["job"]["id"], book.rows("doubled")) == (preview_job, [["20"], ["40"]])

    def details(kind):
        page.goto(f"/builds?dataset={total}")
        rows = page.get_by_role("table", name="Builds").locator("tbody tr")
        expect(rows).to_have_count(2)
        page.get_by_label("Kind").select_option(kind)
        expect(rows).to_have_text([re.compile(f"Succeeded.*total.*{kind}")])
        rows.get_by_role("link").click()
        page.get_by_role("option", name="total").click()
        expect(page.get_by_role("log")).to_contain_text("adding up")
        page.get_by_role("tab", name="Details").click()
        expect(page.get_by_text("isInteractive")).to_be_visible()
        return dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))

    run, build = details("Interactive"), details("Batch")
    assert (run["isInteractive"], build["isInteractive"]) == ("true", "false")
    assert run["Spark module ID"] == book.state("doubled")["job"]["module"] != build["Spark module ID"]
