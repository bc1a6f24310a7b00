"""A saved node is split into outputs in the browser, on a branch, and the merge carries their data."""

from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.workbooks import Folder, Workbook

SPLIT = """
def clean(orders):
    return {"rejects": orders.where("amount <= 0"), "good": orders.where("amount > 0")}
"""


def test_a_node_gets_ports_that_are_read_checked_and_merged_each_by_itself(server, open_page):
    folder = Folder(server)
    master = folder.workbook()
    master.import_dataset("orders", folder.dataset("orders", {"id": [1, 2, 3], "amount": [5, -1, 7]}))
    master.python("clean", "def clean(orders):\n    return orders", saved=True)
    master.sql("total", "SELECT sum(amount) FROM clean")
    master.succeed("clean")
    master.post("/branches", {"name": "dev", "parent": "master"})
    book = Workbook(master.api, master.id, "dev", master.path)
    screen = Screen(page := open_page(server, f"{book.url}?branch=dev"))

    screen.open("clean")
    screen.set_code(SPLIT)
    screen.panel.get_by_role("button", name="Add 2 outputs").click()
    page.get_by_label("Output that takes over").select_option("good")
    page.get_by_role("button", name="Add outputs").click()
    expect(page.get_by_label("good to total")).to_be_attached()
    expect(page.locator(".react-flow__node")).to_have_count(3)
    expect(screen.panel.get_by_label("Save as dataset")).to_have_count(0)
    screen.run("rejects")
    expect(screen.node("good")).to_contain_text("2 rows")
    expect(screen.node("rejects")).to_contain_text("1 row")
    expect(screen.editor).to_contain_text("def clean")

    check = {"rule": {"kind": "row_count", "maximum": 0}}
    book.api.post("/health/checks", {"datasets": [folder.find("rejects")], "branches": ["dev"], "definitions": [check]})
    expect(screen.node("rejects").get_by_title("Checks: Failing")).to_be_visible()
    screen.panel.get_by_role("tab", name="Checks").click()
    expect(screen.panel.get_by_text("1 failing")).to_be_visible()

    screen.node("good").click()
    for key, name in (("Right", "total"), ("Left", "good"), ("Down", "rejects"), ("Left", "clean")):
        screen.canvas.press(f"Arrow{key}")
        expect(screen.selected).to_have_attribute("data-node", name)
    screen.add_child("rejects", "SQL", "counted")
    expect(page.get_by_label("rejects to counted")).to_be_attached()
    screen.rename("rejects", "refunds")
    expect(screen.editor).to_contain_text('{"refunds": orders')

    screen.open("clean")
    screen.canvas.press("o")
    expect(field := screen.panel.get_by_label("Name of a new output")).to_be_focused()
    field.fill("late")
    field.press("Enter")
    expect(screen.panel.get_by_role("region", name="Output late")).to_be_visible()
    screen.wait("clean", "stale")
    screen.run("clean", until="failed")
    screen.panel.get_by_role("button", name="Remove the output late").click()
    expect(screen.node("late")).to_have_count(0)
    screen.run("clean")

    merged = server.json("branch", master.path, "merge", "dev")
    assert merged["adopted"] == ["good", "refunds"] and merged["abandoned"] == []
    assert master.state(good := master.nodes()["good"]["id"])["dataset"]["id"] == folder.find("clean")
    assert master.rows(good) == [["1", "5"], ["3", "7"]]

    plan = book.api.post("/builds/plan", {"datasets": [folder.find("rejects")], "force": True})
    assert {entry["name"] for entry in plan if entry["status"] == "planned"} == {"clean", "rejects"}

    # A copy's outputs have other names than the keys that its code returns.
    screen.canvas.press("Control+d")
    screen.run("refunds_1")
    expect(screen.node("refunds_1")).to_contain_text("1 row")
    trace = book.api.get("/lineage/columns", dataset=folder.find("refunds_1"), column="amount", branch="dev")
    assert trace["upstream"][-1]["column"] == "amount"
    page.goto(f"{server.url}/datasets/{folder.find('refunds_1')}?branch=dev")
    page.locator(f'a[href^="{book.url}"]').first.click()
    expect(screen.selected).to_have_attribute("data-node", "refunds_1")
