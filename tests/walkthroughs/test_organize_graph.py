import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.support.holding import hold_next_request
from tests.support.screen import Screen
from tests.support.server import eventually
from tests.support.workbooks import Folder
from workbook.graph.layout import HEIGHT, WIDTH

# Children lie left of their parents.
PLACES = {"orders": (600, 0), "clean": (300, 170), "totals": (0, 0), "late": (0, 340), "notes": (600, 340)}


@pytest.fixture(scope="module")
def folder(server):
    return Folder(server)


@pytest.fixture
def workbook(folder, request):
    workbook = folder.workbook(request.node.name)
    workbook.python("orders", "def orders():\n    return spark.range(3)\n")
    workbook.python("clean", "def clean(orders):\n    return orders.dropna()\n")
    workbook.sql("totals", "SELECT count(*) AS n FROM clean")
    workbook.sql("late", "SELECT * FROM clean WHERE id > 1")
    workbook.python("notes", "def notes():\n    return None\n")
    workbook.edit({"op": "move", "positions": {name: {"x": x, "y": y} for name, (x, y) in PLACES.items()}})
    return workbook


@pytest.fixture
def screen(server, open_page, workbook):
    screen = Screen(open_page(server, workbook.url))
    screen.wait("orders", "new")
    return screen


def places(workbook):
    return {name: (node["x"], node["y"]) for name, node in workbook.nodes().items()}


def moved(workbook, before):
    return eventually(lambda: (now := places(workbook)) != before and now)


def overlaps(places):
    pairs = combinations(places.values(), 2)
    return [(a, b) for a, b in pairs if abs(a[0] - b[0]) < WIDTH and abs(a[1] - b[1]) < HEIGHT]


def parents(workbook, name):
    return [edge["alias"] for edge in workbook.nodes()[name]["inputs"]]


def select(screen, *names):
    screen.open(names[0])
    for name in names[1:]:
        screen.contents.get_by_role("option", name=name, exact=True).click(modifiers=["Control"])
    expect(screen.selected).to_have_count(len(names))


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=8)
    page.mouse.up()


def centre(locator):
    locator.hover()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_colour_groups_label_sort_and_lay_out_nodes(screen, workbook):
    page = screen.page
    select(screen, "totals", "late")
    page.get_by_role("button", name="Colors").click()
    page.get_by_role("button", name="New group").click()
    page.get_by_placeholder("Group name").fill("Reports")
    page.keyboard.press("Enter")
    expect(screen.node("late")).to_contain_text("Reports")

    group = page.get_by_role("group", name="Reports")
    group.get_by_role("button", name="Change colour").click()
    group.get_by_role("button", name="Rose").click()
    eventually(lambda: [(g["name"], g["color"]) for g in workbook.get("/graph")["groups"]] == [("Reports", "#db2c6f")])

    screen.open("notes")
    expect(group).to_be_hidden()
    page.get_by_role("button", name="Colors").click()
    group.get_by_role("button", name="Add the selection").click()
    expect(screen.node("notes")).to_contain_text("Reports")

    screen.contents.get_by_label("Sort by").select_option("Colour group")
    expect(screen.contents.get_by_role("heading")).to_have_text(["Reports", "No group"])
    expect(screen.contents.get_by_role("listbox").get_by_role("option").last).to_have_text("clean")

    screen.canvas.press("Control+Shift+G")
    now = moved(workbook, PLACES)
    assert max(now[name][1] for name in ("totals", "late", "notes")) + HEIGHT < min(now["orders"][1], now["clean"][1])
    assert not overlaps(now)

    screen.canvas.click(position={"x": 5, "y": 5})
    expect(group).to_be_hidden()
    page.get_by_role("button", name="Colors").click()
    group.get_by_role("button", name="Delete group").click()
    expect(screen.node("late")).not_to_contain_text("Reports")


def test_contents_searches_code_and_saves_in_bulk(screen, workbook):
    screen.page.get_by_role("button", name="Contents").click()
    expect(screen.contents).to_be_hidden()
    screen.canvas.press("Control+Shift+F")
    expect(screen.contents.get_by_role("textbox")).to_be_focused()
    screen.page.keyboard.type("from CLEAN")
    found = screen.contents.get_by_role("listbox").get_by_role("option")
    expect(found).to_have_text([re.compile("late.*WHERE id > 1"), re.compile("totals.*count")])

    screen.contents.get_by_role("button", name="Edit Saved Datasets").click()
    screen.contents.get_by_text("All listed").click()
    screen.contents.get_by_role("button", name="Apply").click()
    expect(screen.node("late")).to_have_attribute("data-saved", "true")
    assert {name for name, node in workbook.nodes().items() if node["saved"]} == {"late", "totals"}

    screen.rename("late", "overdue")
    screen.page.get_by_role("button", name="Rename it too").click()
    eventually(lambda: workbook.state("late")["dataset"]["name"] == "overdue")


def test_both_layouts_and_taking_them_back(screen, workbook):
    select(screen, "orders", "clean", "totals")
    screen.canvas.press("Control+l")
    some = moved(workbook, PLACES)
    assert some["orders"][0] < some["clean"][0] < some["totals"][0]
    assert (some["late"], some["notes"]) == (PLACES["late"], PLACES["notes"])
    assert not overlaps(some)

    screen.page.get_by_role("button", name="Layout").click()
    screen.choose("Lay out all")
    whole = moved(workbook, some)
    assert whole["orders"][0] < whole["clean"][0] < whole["totals"][0] == whole["late"][0]
    assert not overlaps(whole)

    screen.canvas.press("Control+z")
    assert moved(workbook, whole) == some
    screen.canvas.press("Control+z")
    assert moved(workbook, some) == PLACES
    screen.canvas.press("Control+Shift+Z")
    assert moved(workbook, PLACES) == some


def test_the_mouse_moves_connects_and_selects(screen, workbook):
    page = screen.page
    held = []
    page.route("**/edits*", lambda route: held.append(route))
    x, y = centre(screen.node("notes"))
    drag(page, (x, y), (x, y + 120))
    eventually(lambda: page.evaluate("1") and held)
    assert centre(screen.node("notes"))[1] > y + 80, "it stays where it was dropped while the server is asked"
    held[0].continue_()
    assert moved(workbook, PLACES)["notes"][1] > PLACES["notes"][1] + 80
    page.unroute("**/edits*")

    def connect(source, target):
        end = centre(screen.node(target))
        drag(page, centre(screen.node(source).get_by_role("button", name="Add a child")), end)

    connect("late", "notes")
    expect(screen.node("notes")).to_contain_text("def notes(late)")
    connect("notes", "orders")
    expect(page.get_by_text("That would make a cycle")).to_be_visible()
    assert parents(workbook, "orders") == []

    edge = page.get_by_label("late to notes")
    edge.hover()
    edge.get_by_role("button", name="Remove edge").click()
    expect(screen.node("notes")).to_contain_text("def notes()")

    corner, end = screen.node("totals").bounding_box(), centre(screen.node("late"))
    page.keyboard.down("Shift")
    drag(page, (corner["x"] - 15, corner["y"] - 15), end)
    page.keyboard.up("Shift")
    page.get_by_role("toolbar", name="Selected nodes").get_by_role("button", name="Delete").click()
    expect(page.locator("[data-node]")).to_have_count(3)
    assert set(workbook.nodes()) == {"orders", "clean", "notes"}
    page.locator(".bp6-toast").get_by_role("button", name="Undo").click()
    expect(page.locator("[data-node]")).to_have_count(5)
    assert parents(workbook, "late") == ["clean"]


def test_nodes_paste_into_a_workbook_in_another_tab(screen, workbook, folder):
    select(screen, "orders", "clean")
    screen.canvas.press("Control+c")
    other = folder.workbook("Pasted into")
    tab = screen.page.context.new_page()
    tab.goto(other.url)
    expect(tab.get_by_text("Start with some data")).to_be_visible()
    there = Screen(tab)
    there.canvas.press("Control+v")
    expect(there.selected).to_have_count(2)
    assert other.nodes()["clean"]["code"] == workbook.nodes()["clean"]["code"]

    there.canvas.press("Control+d")
    expect(there.node("clean_1")).to_have_attribute("aria-current", "true")
    assert (parents(other, "clean"), parents(other, "clean_1")) == (["orders"], ["orders_1"])
    assert not overlaps(places(other))


def test_the_keyboard_alone_builds_and_organises(screen, workbook):
    keys = screen.page.keyboard
    screen.command("orders")
    expect(screen.selected).to_have_attribute("data-node", "orders")
    keys.press("ArrowRight")
    expect(screen.selected).to_have_attribute("data-node", "clean")

    keys.press("p")
    expect(screen.selected).to_have_attribute("data-node", "unnamed")
    expect(screen.selected).to_be_in_viewport(ratio=1)
    expect(screen.editor).to_be_focused()
    keys.press("Control+End")
    keys.type("# Keys such as s, p and v are text here.")
    # The first may only end a completion.
    eventually(lambda: keys.press("Escape") or screen.canvas.evaluate("canvas => canvas === document.activeElement"))
    keys.press("F2")
    keys.type("joined\n")
    expect(screen.canvas).to_be_focused()

    keys.press("i")
    keys.type("notes\n")
    expect(screen.node("joined")).to_contain_text("def joined(clean, notes)")
    keys.press("Shift+I")
    keys.type("notes\n")
    expect(screen.node("joined")).to_contain_text("def joined(clean)")
    assert parents(workbook, "joined") == ["clean"]
    assert workbook.nodes()["joined"]["code"].endswith("are text here.")

    x, y = places(workbook)["joined"]
    keys.press("Alt+ArrowRight")
    keys.press("Alt+ArrowRight")
    keys.press("Alt+ArrowDown")
    eventually(lambda: places(workbook)["joined"] == (x + 80, y + 40))

    keys.press("Delete")
    expect(screen.node("joined")).to_have_count(0)
    keys.press("Control+z")
    expect(screen.node("joined")).to_have_count(1)

    screen.node("late").dispatch_event("contextmenu")
    expect(screen.page.get_by_role("menu")).to_be_visible()
    keys.press("Delete")
    expect(screen.node("late")).to_have_count(0)
    expect(screen.node("joined")).to_have_count(1)

    screen.command("Manual Entry")
    expect(screen.panel.locator("textarea")).to_be_focused()
    keys.type("typed at once\n")
    expect(screen.panel.get_by_role("gridcell").first).to_have_text("typed at once")
    screen.open("notes")
    keys.press("?")
    expect(screen.page.get_by_role("dialog")).to_contain_text("Lay out selectionCtrl+L")


# A key, and then no more time than lies between two keys of a fast typist on a busy machine.
FOCUS_AFTER_KEY = """async (press) => {
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {...press, bubbles: true, cancelable: true}));
    await Promise.resolve();
    return document.activeElement.getAttribute("placeholder");
}"""


def test_what_is_typed_straight_after_a_shortcut_is_never_a_shortcut(screen, workbook):
    page = screen.page
    screen.open("clean")
    for press, field in [
        ({"key": "i"}, "Add an input to clean"),
        ({"key": "I", "shiftKey": True}, "Remove an input of clean"),
        ({"key": "g"}, "Colour group"),
        ({"key": "t"}, "Search name, description, tags and author"),
        ({"key": "p", "ctrlKey": True}, "Type a command or a node's name"),
        ({"key": "k", "ctrlKey": True}, "Search workbooks, datasets and folders"),
        ({"key": "r", "ctrlKey": True, "altKey": True}, "Search everywhere"),
    ]:
        screen.canvas.focus()
        assert page.evaluate(FOCUS_AFTER_KEY, press) == field
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)

    release = hold_next_request(page, re.compile("/edits"))
    screen.canvas.focus()
    page.keyboard.type("prst")
    page.keyboard.press("Backspace")
    release()
    expect(screen.selected).to_have_attribute("data-node", "unnamed")
    screen.rename("unnamed", "alone")
    assert set(workbook.nodes()) == {*PLACES, "alone"}


def test_paths_show_one_chain_and_add_steps_to_the_graph(screen, workbook):
    page = screen.page
    screen.open("totals")
    screen.canvas.press("v")
    steps = page.get_by_role("list", name="Path")
    expect(steps.get_by_role("listitem", name="totals")).to_contain_text("Step 3 of 3")
    steps.get_by_role("button", name="late", exact=True).click()
    expect(steps.get_by_role("listitem", name="late")).to_contain_text("WHERE id > 1")
    page.get_by_role("button", name="Add step").click()
    screen.choose("SQL")
    expect(steps.get_by_role("listitem", name="unnamed").locator(".cm-content")).to_be_focused()
    assert parents(workbook, "unnamed") == ["late"]


def test_a_dataset_is_imported_once_and_gets_a_child(screen, workbook, folder):
    folder.dataset("organised_parcels", {"id": [1, 2], "town": ["Ely", "Rye"]})
    screen.import_dataset("organised_parcels")
    expect(screen.node("organised_parcels")).to_contain_text("2 rows × 2 columns")
    screen.add_child("organised_parcels", "SQL", "towns", "SELECT town FROM organised_parcels")
    screen.import_dataset("organised_parcels")
    assert set(workbook.nodes()) - set(PLACES) == {"organised_parcels", "towns"}
    assert parents(workbook, "towns") == ["organised_parcels"]
    assert not overlaps(places(workbook))


def test_a_viewer_is_seen_changes_nothing_and_loses_access(server, open_page, screen, workbook, folder):
    folder.share("onlooker", "viewer", workbook.id)
    viewer = Screen(open_page(server, f"{workbook.url}?node=clean", "onlooker"))
    expect(screen.node("clean").get_by_role("note")).to_have_text("onlooker")
    expect(viewer.page.get_by_role("button", name="Import Dataset")).to_be_disabled()
    viewer.canvas.press("Delete")
    expect(viewer.page.get_by_role("alert")).to_contain_text(
        workbook.seen_by(server.api("onlooker")).get()["cannot_edit"]
    )
    assert places(workbook) == PLACES

    folder.share("onlooker", None, workbook.id)
    expect(viewer.page.get_by_text("Not found")).to_be_visible()
    expect(viewer.page.locator("[data-node]")).to_have_count(0)
