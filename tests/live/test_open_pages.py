"""Open pages follow what others do, and fetch nothing again."""

from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support.screen import Screen
from tests.support.workbooks import Folder


def requests_of(page):
    made = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    return [url for url in made if "/api/" in url]


def test_a_change_in_another_workbook_reaches_every_page_that_shows_it(server, open_page):
    folder = Folder(server)
    up, down = folder.workbook("Up"), folder.workbook("Down")
    up.sql("made", "SELECT 1 AS n", saved=True)
    up.succeed()
    made = folder.find("made")
    down.import_dataset("made", made)
    screen = Screen(open_page(server, down.url))
    lineage = LineageScreen(open_page(server, f"/lineage?id={made}"))
    files, dataset = open_page(server, f"/folders/{folder.id}"), open_page(server, f"/datasets/{made}")
    screen.wait("made", "current")
    expect(lineage.node("made")).to_be_visible()
    expect(files.get_by_text("Down", exact=True)).to_be_visible()
    expect(dataset.get_by_text("1 row").first).to_be_visible()
    before = {page: requests_of(page) for page in (screen.page, lineage.page, files, dataset)}

    up.set_code("made", "SELECT 2 AS n")
    screen.wait("made", "stale")
    expect(dataset.get_by_text("Out of date")).to_be_visible()
    down.sql("added", "SELECT * FROM made")
    screen.wait("added", "new")
    folder.api.call("PATCH", f"/resources/{made}", {"name": "renamed"})
    expect(lineage.node("renamed")).to_be_visible()
    expect(files.get_by_text("renamed", exact=True)).to_be_visible()
    # A page may still have been loading its parts, but it asked for nothing again.
    for page, earlier in before.items():
        assert earlier and not set(earlier) & set(requests_of(page)[len(earlier) :])


def test_a_page_closes_when_its_right_ends_and_opens_when_it_returns(server, open_page):
    folder = Folder(server)
    folder.share("live_viewer", "viewer")
    book = folder.workbook()
    book.sql("first", "SELECT 1")
    screen = Screen(open_page(server, book.url, "live_viewer"))
    expect(screen.node("first")).to_be_visible()
    folder.share("live_viewer", None)
    expect(screen.canvas).to_be_hidden()
    book.sql("second", "SELECT 2")
    folder.share("live_viewer", "viewer")
    expect(screen.node("second")).to_be_visible()
