"""Three days of orders are loaded, split and corrected, a test stops a bad merge, and the rows are a full rebuild's."""

from playwright.sync_api import expect

from tests.support.node_tests import case, set_tests
from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.workbooks import Folder, Workbook

DAYS = [
    "1,10,2026-03-01\n2,-5,2026-03-01\n3,30,2026-03-01\n",
    "4,40,2026-03-02\n5,0,2026-03-02\n",
    # The first order is corrected two days late.
    "6,60,2026-03-03\n1,12,2026-03-03\n",
]
SPLIT = """
def split(orders):
    is_good = orders.amount {}
    return {{"good": orders.where(is_good), "rejects": orders.where(~is_good)}}
"""
LATEST = "SELECT order_id, max_by(amount, day) AS amount FROM good GROUP BY order_id"


def test_three_days_of_orders(server, open_page, tmp_path):
    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    def day(number):
        (file := tmp_path / "orders.csv").write_text("order_id,amount,day\n" + DAYS[number])
        return file

    def append(number):
        loader.get_by_role("button", name="Upload", exact=True).click()
        loader.get_by_label("Files to upload").set_input_files(day(number))
        loader.get_by_text("Append to its data").click()
        loader.get_by_role("button", name="Append", exact=True).click()
        screen.wait("good", "stale")

    def all_rows():
        return {name: sorted(book.rows(node["id"])) for name, node in book.nodes().items() if node["saved"]}

    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("orders", orders := server.json("upload", day(0), f"{folder.path}/orders")["dataset"])
    book.python("split", SPLIT.format("> 0"))
    screen = Screen(page := open_page(server, book.url))
    loader = open_page(server, f"/datasets/{orders}")

    # The split needs no setting. Below it, the latest version of each order is kept.
    screen.open("split")
    button("Add 2 outputs").click()
    screen.add_child("good", "SQL", "latest", LATEST)
    screen.panel.get_by_text("Save as dataset").click()
    screen.run("split")
    screen.open("latest")
    expect(page.locator(".cm-tooltip-autocomplete")).to_have_count(0)
    form = page.get_by_role("group", name="Write mode")
    button("Write mode: Replace").click()
    form.get_by_text("Merge by key").click()
    form.get_by_label("Key columns").click()
    page.get_by_role("option", name="order_id", exact=True).click()
    form.get_by_text("Merge by key").click()
    form.get_by_role("checkbox", name="Read only the new rows of good").check(force=True)
    button("Apply").click()
    expect(button("Write mode: Merge by order_id")).to_be_visible()
    screen.run("latest")

    for number in (1, 2):
        append(number)
        screen.run("split")
        screen.run("latest")
        expect(button("Incremental, +1 row")).to_be_visible()
    expect(screen.node("good")).to_contain_text("5 rows")
    expect(screen.node("rejects")).to_contain_text("2 rows")
    screen.open("split")
    expect(screen.panel.get_by_role("button", name="Incremental").first).to_be_visible()
    loaded = all_rows()
    assert loaded["latest"] == [["1", "12"], ["3", "30"], ["4", "40"], ["6", "60"]]

    # A change that lets empty orders through does not get past the test.
    expected = {"good": [{"order_id": 1}], "rejects": [{"order_id": 2}]}
    given = [{"order_id": 1, "amount": 7}, {"order_id": 2, "amount": 0}]
    set_tests(book, "split", case("rejects empty orders", expected, orders=given))
    book.api.call("PUT", f"{book.url}/protection", {"protected": True}, branch="master")
    book.post("/branches", {"name": "dev"})
    dev = Workbook(book.api, book.id, "dev", book.path)
    dev.set_code("split", SPLIT.format(">= 0"))
    page.goto(f"/merges/{dev.post('/merges', {})['id']}")
    button("Run Affected").click()
    stopped = page.get_by_role("note").filter(has_text="The test “rejects empty orders” of split failed.")
    expect(stopped).to_be_visible(timeout=RUN_TIMEOUT)
    expect(page.get_by_role("table", name="Rows unexpected")).to_contain_text("2")
    expect(button("Merge branch")).to_be_disabled()
    assert book.nodes()["split"]["code"] == SPLIT.format("> 0").lstrip() and all_rows() == loaded

    book.api.call("PUT", f"{book.url}/protection", {"protected": False}, branch="master")
    page.goto(book.url)
    screen.open("latest")
    screen.node("latest").click(button="right")
    screen.choose("Rebuild from all rows")
    page.get_by_role("alertdialog").get_by_role("button", name="Rebuild from all rows").click()
    expect(button("From all rows")).to_be_visible(timeout=RUN_TIMEOUT)
    assert all_rows() == loaded
    assert not any(job["incremental"] for job in server.json("build", book.path, "--full")["jobs"])
    assert all_rows() == loaded
