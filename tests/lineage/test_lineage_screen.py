from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support.workbooks import Folder

MARKUP = '<img src=x onerror="alert(1)"> & co'


@pytest.fixture(scope="module")
def folder(server):
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("source", folder.dataset(MARKUP, {"id": [1, 2]}))
    book.sql("unsaved", "SELECT id + 1 AS id FROM source")
    book.sql("first", "SELECT * FROM unsaved", saved=True)
    book.sql(f"last_{folder.id[:8]}", "SELECT * FROM first", saved=True)
    return folder


def test_exploring_from_a_search_survives_a_reload(server, folder, open_page):
    last = f"last_{folder.id[:8]}"
    page = open_page(server, "/lineage")
    screen = LineageScreen(page)
    page.get_by_label("Search datasets").fill(last)
    screen.panel("Search").get_by_role("button", name=last).click()
    expect(screen.selected).to_have_text([last])
    screen.button(f"Add the parents of {last}").click(modifiers=["Shift"])
    expect(screen.nodes).to_have_count(3)

    screen.select("first")
    page.get_by_role("tab", name="Code").click()
    expect(page.get_by_label("Code of first")).to_have_text("SELECT * FROM unsaved")
    screen.menu("Select", "Select parents")
    expect(screen.selected).to_have_text([MARKUP, "first"])
    screen.graph.press("i")
    expect(screen.selected).to_have_text([last])
    screen.graph.press("Delete")
    page.get_by_label("Color by").select_option("Row count")
    expect(page.get_by_role("group", name="Legend").get_by_role("button")).to_have_text(["Under 1,0001", "No table1"])

    for again in (page, open_page(server, page.url)):
        again.reload()
        expect(LineageScreen(again).nodes).to_have_text([f"{MARKUP}2 rows", "firstNo table>"])


def test_an_export_keeps_names_as_text(server, folder, open_page):
    page = open_page(server, f"/datasets/{folder.find(MARKUP)}")
    screen = LineageScreen(page)
    screen.button("Explore Data Lineage").click()
    screen.menu("Expand", "Add children")
    expect(screen.nodes).to_have_count(2)
    with page.expect_download() as download:
        screen.menu("Export", "Export graph to SVG")
    svg = ElementTree.parse(download.value.path())
    assert {element.tag.partition("}")[2] for element in svg.iter()} == {"svg", "g", "rect", "path", "text", "title"}
    assert {f"{folder.path}/{MARKUP}", "first", "Never built", "Branch: master"} <= set(svg.getroot().itertext())


def test_a_saved_graph_follows_other_saves_and_never_overwrites_them(server, folder, open_page):
    snapshot = {"nodes": {folder.find("first"): None}}
    graph = folder.api.post("/graphs", {"name": "Graph", "folder_id": folder.id, "snapshot": snapshot})["id"]
    mine, theirs = (LineageScreen(open_page(server, f"/graphs/{graph}")) for _ in range(2))
    theirs.button("Add the parents of first").click()
    expect(theirs.nodes).to_have_count(2)
    theirs.button("Save").click()
    expect(mine.nodes).to_have_count(2)

    mine.page.get_by_label("Color by").select_option("Project")
    theirs.button("Add the children of first").click()
    expect(theirs.nodes).to_have_count(3)
    theirs.button("Save").click()
    expect(theirs.button("Saved")).to_be_visible()
    mine.button("Save").click()
    expect(mine.page.get_by_text("was saved again since you opened it")).to_be_visible()
    mine.page.get_by_role("link", name="Flintbook home").click()
    mine.button("Stay").click()
    mine.button("Discard").click()
    expect(mine.nodes).to_have_count(3)
    expect(mine.button("Saved")).to_be_visible()


def test_a_dragged_node_stays_where_it_was_dropped(server, folder, open_page):
    screen = LineageScreen(open_page(server, f"/lineage?id={folder.find('first')}"))
    screen.select("first")
    laid_out = screen.place_of("first")
    screen.node("first").drag_to(screen.graph, target_position={"x": 500, "y": 60}, steps=5)
    dropped = screen.place_of("first")
    screen.menu("Expand", "Add parents")
    expect(screen.nodes).to_have_count(2)
    assert screen.place_of("first") == dropped != laid_out
