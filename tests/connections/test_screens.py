"""Connections, syncs and exports in the browser, on real sources."""

import re
import secrets

import pytest
from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support import connection_pages as pages
from tests.support.connection_pages import ConnectionPage, TransferPage, button, field
from tests.support.sources import Source
from tests.support.workbooks import Folder

pytestmark = pytest.mark.no_spark


@pytest.fixture
def folder(server):
    return Folder(server, "Connected")


@pytest.fixture
def shop():
    source = Source("postgresql")
    source.run(
        "CREATE TABLE orders (id int PRIMARY KEY, total numeric(8, 2), due date, updated_at timestamptz DEFAULT now())",
        "INSERT INTO orders SELECT n, n * 1.5, '2026-03-01' FROM generate_series(1, 60) n",
    )
    return source


def connection_in(folder, url, secret=None):
    body = {"folder_id": folder.id, "name": "shop", "url": url, "secret": secret}
    return folder.api.post("/connections", body)["id"]


def test_from_an_empty_folder_to_synced_rows(server, open_page, folder, shop):
    page = open_page(server, f"/folders/{folder.id}")
    button(page, "Connect to a database or storage").click()
    dialog = page.get_by_role("dialog", name="New connection")
    field(dialog, "URL").fill(shop.url.replace("@", ":wrong/one@") + "?channel_binding=require")
    expect(field(dialog, "URL")).to_have_value(shop.url)
    expect(field(dialog, "Database")).to_have_value(shop.name)
    expect(dialog).to_contain_text("no such option: channel_binding")
    button(dialog, "Test connection").click()
    expect(dialog.get_by_role("alert")).to_contain_text("password")
    field(dialog, "Password").fill(shop.secret)
    expect(dialog.get_by_role("alert")).to_have_count(0)
    expect(field(dialog, "Password")).to_have_css("-webkit-text-security", "disc")
    assert shop.secret not in page.content() + page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    field(dialog, "Name").fill("shop")
    button(dialog, "Create").click()

    connection = ConnectionPage(page)
    connection.entries.filter(has_text="orders").click()
    expect(connection.preview.get_by_role("columnheader").nth(1)).to_have_text(
        re.compile(r"total\s*numeric\(8,2\)\s*→ decimal\(8,2\)")
    )
    dialog = connection.open_sync()
    dialog.get_by_text("New and changed rows", exact=True).click()
    expect(button(dialog, "Cursor")).to_have_text("updated_at")
    button(dialog, "Create and build").click()
    orders = TransferPage(page, "Sync")
    orders.wait()
    expect(orders.fact("Mode")).to_have_text("New and changed rows, by updated_at and the key id")
    expect(page.get_by_text("60 rows · 4 columns")).to_be_visible()

    shop.run("INSERT INTO orders VALUES (61, 1, 'infinity')")
    orders.run(until="Failed")
    expect(orders.error).to_contain_text("The column due holds infinity")
    button(orders.panel, "Read due as text…").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("note")).to_contain_text("the next build rebuilds orders from all rows")
    button(dialog, "Save and build").click()
    button(page.get_by_role("alertdialog"), "Rebuild from all rows").click()
    expect(page.get_by_text("61 rows · 4 columns")).to_be_visible()

    page.goto(f"/connections/{connection.id}")
    button(page, "Settings").click()
    dialog = page.get_by_role("dialog")
    field(dialog, "Host").fill("localhost")
    expect(button(dialog, "Save")).to_be_disabled()
    expect(dialog).to_contain_text("The address has changed, so enter it again.")
    field(dialog, "Password").fill(shop.secret)
    button(dialog, "Save").click()
    expect(page.get_by_text(shop.url.replace("127.0.0.1", "localhost"))).to_be_visible()
    page.goto(f"/datasets/{orders.id}")
    expect(orders.panel.get_by_role("note")).to_contain_text("The next build, also a scheduled one, replaces all rows")


def test_an_export_asks_before_it_writes_to_a_table_that_is_there(server, open_page, folder, shop):
    user = f"sender_{secrets.token_hex(2)}"
    folder.share(user, "editor")
    connection = connection_in(folder, shop.url, shop.secret)
    totals = folder.dataset("totals", {"id": [1, 100], "total": [7, 8]})
    shop.run("CREATE TABLE totals (id bigint PRIMARY KEY, total bigint)", "INSERT INTO totals VALUES (1, 0), (2, 0)")
    page = open_page(server, f"/datasets/{totals}", user)
    sending = pages.export(page, table="totals", key=["id"], takes_over=True)
    sending.wait("It sent 2 rows to totals.")
    expect(sending.panel.get_by_role("heading")).to_have_text("Sends totals to totals in shop")
    expect(sending.fact("Destination")).to_have_text("Has the latest version")
    assert shop.run("SELECT * FROM totals ORDER BY id") == [(1, 7), (2, 0), (100, 8)]
    folder.dataset("totals", {"id": [5], "total": [9]})
    expect(sending.fact("Destination")).to_have_text("Behind. The data of totals changed.")

    dialog = sending.settings()
    dialog.get_by_text("Replace", exact=True).click()
    expect(dialog.get_by_role("note")).to_contain_text("Each send deletes all its rows")
    expect(button(dialog, "Save")).to_be_disabled()
    replacing = {"dataset_id": sending.id, "connection": connection, "sent": totals, "definition": {"table": "totals"}}
    folder.api.post("/exports", replacing)
    dialog.get_by_text("Replace all rows of totals").click()
    button(dialog, "Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Someone else has changed")
    button(dialog, "Cancel").click()
    sending.run(until="Failed")
    button(sending.panel, "Take over the table…").click()
    button(page.get_by_role("alertdialog"), "Replace all rows of totals").click()
    sending.wait("It sent 1 row to totals.")
    assert shop.run("SELECT * FROM totals") == [(5, 9)]

    page.get_by_role("tab", name="Health").click()
    button(page, "Add check").click()
    expect(field(dialog, "Kind of check")).to_have_value("job_status")
    expect(field(dialog, "Kind of check")).not_to_contain_text("Row count")

    page.goto(f"/folders/{folder.id}")
    expect(page.get_by_role("option", name="totals to shop")).to_contain_text("Export")
    dialog = pages.open_new_connection(page)
    expect(dialog).to_contain_text("Ask an admin (admin")


def test_a_viewer_follows_what_uses_a_connection(server, open_page, folder, shop):
    connection = connection_in(folder, shop.url, shop.secret)
    sync = {"connection": connection, "definition": {"table": "orders"}, "name": "orders"}
    orders = folder.api.post("/syncs", sync | {"folder_id": folder.id})["dataset"]
    folder.api.post("/syncs", sync | {"folder_id": Folder(server, "Connected").id})
    sending = {"sent": orders, "definition": {"table": "copy"}, "name": "copying", "folder_id": folder.id}
    copying = folder.api.post("/exports", sync | sending)["dataset"]
    folder.share("onlooker", "viewer")
    page = open_page(server, f"/connections/{connection}", "onlooker")
    shown = ConnectionPage(page)
    expect(shown.use("orders")).to_contain_text("Never built")
    expect(page.get_by_text("1 more that you can't view")).to_be_visible()
    expect(page.get_by_role("note")).to_contain_text("you need the editor role")
    expect(page.get_by_role("tab")).to_have_count(1)
    assert shop.name not in page.content()
    folder.api.post("/builds", {"datasets": [copying]})
    expect(shown.use("copying")).to_contain_text("Succeeded")

    button(page, "Explore Data Lineage").click()
    lineage = LineageScreen(page)
    expect(lineage.node("orders")).to_contain_text("May be behind its source")
    expect(lineage.node("copying")).to_contain_text("→ copy in shop")
    expect(lineage.node("No access")).to_be_visible()
    lineage.select("orders")
    expect(lineage.panel("Details")).to_contain_text("It reads outside data")


def test_files_are_read_by_the_answers_that_were_given(server, open_page, folder, tmp_path):
    for day in ("01", "02"):
        (tmp_path / f"sales_{day}.csv").write_text(f"day,amount\n{day}/03/2026,5\n")
    page = open_page(server, f"/folders/{folder.id}")
    connection = pages.connect(page, "drop", f"file://{tmp_path}")
    connection.choose("sales_01.csv")
    dialog = connection.open_sync()
    button(dialog, "Take all like it: sales_*.csv").click()
    expect(dialog.get_by_text("2 files match")).to_be_visible()
    dialog.get_by_role("group", name="Question").get_by_role("button").first.click()
    expect(dialog.get_by_role("cell", name="2026-03-02")).to_be_visible()
    button(dialog, "Create and build").click()
    sales = TransferPage(page, "Sync")
    expect(page.get_by_role("gridcell", name="2026-03-02")).to_be_visible()
    dialog = sales.settings()
    expect(dialog.get_by_text("Date order: dmy")).to_be_visible()
    expect(dialog.get_by_text("2 files match")).to_be_visible()
    button(dialog, "Cancel").click()

    (tmp_path / "sales_03.csv").write_bytes("day,amount,town\n03/03/2026,5,Köln\n".encode("cp1252"))
    sales.run(until="Failed")
    expect(button(sales.panel, "Answer…")).to_be_visible()
    expect(sales.error).not_to_contain_text("--answer")
    button(sales.panel, "Answer…").click()
    button(dialog, "Western European (Windows)").click()
    expect(dialog).to_contain_text("Showing 1 row of sales_03.csv · 3 in all 3 files")
    button(dialog, "Save and build").click()
    expect(page.get_by_role("gridcell", name="Köln")).to_be_visible()

    button(sales.panel, "Stop syncing…").click()
    button(page.get_by_role("alertdialog"), "Stop syncing").click()
    expect(button(page, "Upload")).to_be_visible()
    expect(sales.panel).to_have_count(0)
