"""What can be read in a laptop's window, and in half of one."""

import pytest
from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support.workbooks import Folder

NAMES = ["flights", "clean_flights", "with_carriers", "delays_by_month", "worst_routes", "alerts", "weekly_report_2030"]
# For each name: its size on the screen, and whether all of it shows.
MEASURE = """names => names.map((name) => [
    parseFloat(getComputedStyle(name).fontSize) * name.getBoundingClientRect().width / name.offsetWidth,
    name.scrollWidth <= name.clientWidth && name.scrollHeight <= name.clientHeight + 6,
])"""
# The controls of a bar that reach out of the window, or lie over the one before them.
CROWDED = """bar => {
    const controls = [...bar.querySelectorAll("button, select, input, h1, h2")].filter((it) => it.offsetWidth);
    const boxes = controls.map((control) => control.getBoundingClientRect());
    const meet = (a, b) => a.left < b.right - 2 && b.left < a.right - 2 && a.top < b.bottom - 2 && b.top < a.bottom - 2;
    const isOut = (box) => box.right > bar.getBoundingClientRect().right + 1;
    const isBad = (box, at) => isOut(box) || boxes.slice(0, at).some((other) => meet(other, box));
    return controls.filter((_, at) => isBad(boxes[at], at)).map((control) => control.outerHTML.slice(0, 200));
}"""


def seven_nodes(server, shape):
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset(NAMES[0], folder.dataset(NAMES[0], {"n": [1]}))
    for at, name in enumerate(NAMES[1:]):
        book.sql(name, f"SELECT n FROM {NAMES[at if shape == 'chain' else 0]}", saved=True)
    return folder, book


def expect_legible(names):
    expect(names).to_have_count(7)
    # Until the view is fitted, some are out of sight.
    for name in names.all():
        expect(name).to_be_in_viewport(ratio=0.99)
    measures = names.evaluate_all(MEASURE)
    assert all(size >= 11 and is_whole for size, is_whole in measures), measures


@pytest.mark.parametrize("shape", ["chain", "fan"])
def test_the_names_of_seven_fitted_nodes_can_be_read(server, open_page, shape):
    _, book = seven_nodes(server, shape)
    page = open_page(server, book.url, viewport={"width": 1280, "height": 800})
    expect_legible(page.locator("[data-node] strong"))

    page.get_by_role("button", name="Workbook settings").click()
    page.get_by_role("menuitem", name="lineage").click()
    lineage = LineageScreen(page)
    expect(lineage.nodes).to_have_count(7)
    lineage.panel("Details")
    lineage.button("Fit").click()
    expect_legible(lineage.nodes.locator("strong"))


def test_a_narrow_window_shows_names_and_keeps_controls_apart(server, open_page):
    folder = Folder(server)
    book = folder.workbook("Flight delays by carrier")
    book.sql("one", "SELECT 1")
    folder.api.post(f"/resources/{book.id}/visit")
    page = open_page(server, "/recent", viewport={"width": 800, "height": 800})
    row = page.get_by_role("option", name="Flight delays by carrier").first
    assert row.get_by_role("link").evaluate("name => name.clientWidth >= name.scrollWidth && name.clientWidth > 0")
    row.click(position={"x": 8, "y": 8})
    expect(page.get_by_role("button", name="Move to trash")).to_be_visible()
    assert page.locator(".browser-bar").evaluate(CROWDED) == []
    for path, name in ((book.url, "Graph tools"), ("/lineage", "Graph")):
        page.goto(path)
        for bar in (page.get_by_role("toolbar", name=name, exact=True), page.locator(".top-bar")):
            assert bar.evaluate(CROWDED) == []
