import json
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from tests.datasets.samples import TABLE, TEXTS
from tests.support.workbooks import Folder

TALL = 2_000_000

COMMIT = """
import json
from pathlib import Path
from accounts.users import first_admin
from catalog import datasets, resources
admin, ids = first_admin(), {{}}
project = resources.create_project(admin, "Dataset page")
for path in sorted(Path({folder!r}).iterdir()):
    name = path.name.partition(".")[0]
    found = resources.find(admin, "/Dataset page/" + name)
    dataset = found.dataset if found else datasets.create_dataset(admin, name, project.pk)
    datasets.commit(admin, dataset, "master", datasets.stage([path], table=path.suffix == ".parquet"))
    ids[name] = str(dataset.pk)
print(json.dumps(ids))
"""

SET_ROLE = """
from django.contrib.auth.models import User
from guardian.shortcuts import {change}
from catalog.models import Resource
{change}("viewer", User.objects.get(username="dana"), Resource.objects.get(pk={id!r}))
"""


@pytest.fixture(scope="module")
def ids(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    n = np.arange(TALL)
    tables = {
        "awkward": TABLE.append_column("long", [["x" * 999 + "y", "", "", None]]),
        "tall": {"n": n, "kind": pa.array(["<b>even</b>", "odd"]).take(n % 2)},
        "wide": {f"c{at}": [at] for at in range(5000)},
        "orders": {
            "at": [datetime(2024, 1, 15, 9), datetime(2024, 1, 15, 17), datetime(2024, 1, 16), datetime(2024, 1, 15)],
            "amount": [14_981_134.95, 14_981_134.97, 14_981_134.96, 14_981_134.96],
            "note": ["x" * 400] * 3 + ["x" * 401],
        },
        "versions.1": {"word": ["first"]},
        "versions.2": {"word": ["second"]},
    }
    for name, table in tables.items():
        pq.write_table(pa.table(table), folder / f"{name}.parquet")
    (folder / "raw.html").write_text("<script>alert(1)</script>")
    return json.loads(server.shell(COMMIT.format(folder=str(folder))))


def cell(page, row, column):
    return page.locator(f"[aria-rowindex='{row + 2}'] [aria-colindex='{column + 2}']")


def test_cells_are_exact_and_can_be_copied_and_opened(server, ids, open_page):
    page = open_page(server, f"/datasets/{ids['awkward']}", permissions=["clipboard-read", "clipboard-write"])
    for row in range(3):
        for column in range(4):
            expect(cell(page, row, column)).to_have_text(TEXTS[row][column])
    expect(cell(page, 3, 0)).to_contain_class("null")

    cell(page, 0, 4).click()
    cell(page, 1, 3).click(modifiers=["Shift"])
    page.keyboard.press("Control+c")
    assert page.evaluate("navigator.clipboard.readText()") == "0.0000000000\t\n-0.0000000001\t'=1+1"

    for key in ("ArrowUp", "End", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Value", exact=True)).to_have_value("x" * 999 + "y")


def test_scrolling_sorting_and_filtering_cover_all_rows(server, ids, open_page):
    page = open_page(server, f"/datasets/{ids['tall']}")
    cell(page, 0, 0).click()
    page.keyboard.press("Control+End")
    expect(cell(page, TALL - 1, 0)).to_have_text(str(TALL - 1))
    expect(cell(page, TALL - 1, 0)).to_be_in_viewport()
    page.mouse.wheel(0, -24 * 100)
    expect(cell(page, TALL - 101, 0)).to_have_text(str(TALL - 101))

    header = page.get_by_role("columnheader", name="n bigint")
    header.click()
    header.click()
    expect(cell(page, 0, 0)).to_have_text(str(TALL - 1))

    page.get_by_label("Filter and statistics of n").click()
    expect(page.get_by_role("img", name="Histogram from 0 to 2000000")).to_be_visible()
    page.get_by_label("Condition").select_option("lt")
    page.get_by_label("Filter value").fill("ten")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("n is of type bigint")
    page.get_by_label("Filter value").fill("10")
    page.keyboard.press("Enter")
    expect(page.get_by_text("10 of 2,000,000 rows")).to_be_visible()
    expect(cell(page, 0, 0)).to_have_text("9")


def test_a_view_survives_a_reload_and_can_be_downloaded(server, ids, open_page):
    def download(rows):
        page.get_by_role("button", name="Download").click()
        with page.expect_download() as started:
            page.get_by_role("menu", name=rows).get_by_role("menuitem", name="Exact CSV").click()
        expect(page.get_by_role("menu")).to_have_count(0)
        return [line[:19] for line in started.value.path().read_text().splitlines()[1:]]

    page = open_page(server, f"/datasets/{ids['orders']}")
    page.get_by_label("Filter and statistics of amount").click()
    expect(page.locator("dt:text-is('Mean') + dd")).to_have_text("14,981,134.96")
    page.get_by_label("Filter and statistics of note").click()
    page.get_by_role("group", name="Most frequent values").get_by_role("button").first.click()
    expect(page.get_by_text("3 of 4 rows")).to_be_visible()
    page.get_by_label("Filter and statistics of at").click()
    page.get_by_label("Filter value").fill("2024-01-15")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 of 4 rows")).to_be_visible()
    page.get_by_role("columnheader", name="at timestamp_ntz").dblclick()
    expect(cell(page, 0, 0)).to_have_text("2024-01-15 17:00:00")

    page.reload()
    expect(page.get_by_text("2 of 4 rows")).to_be_visible()
    expect(cell(page, 0, 0)).to_have_text("2024-01-15 17:00:00")
    assert download("These rows, filtered and sorted (2)") == ["2024-01-15 17:00:00", "2024-01-15 09:00:00"]
    assert len(download("All rows (4)")) == 4


def test_a_limit_of_a_check_keeps_every_character(server, ids, open_page):
    page = open_page(server, f"/datasets/{ids['orders']}?tab=health")
    page.get_by_role("button", name="Add check").first.click()
    least = page.get_by_label("At least", exact=True)
    least.press_sequentially("1,5")
    least.press("Enter")
    expect(page.locator("input:invalid")).to_have_value("1,5")
    least.fill("0.0005")
    least.press("Enter")
    expect(page.get_by_text("Expected: at least 1.")).to_be_visible()
    page.get_by_role("button", name="Row count").click()
    expect(page.get_by_text("at least 0.0005")).to_be_visible()


def test_a_wide_table_holds_only_the_columns_in_view(server, ids, open_page):
    page = open_page(server, f"/datasets/{ids['wide']}")
    cell(page, 0, 0).click()
    page.keyboard.press("End")
    expect(cell(page, 0, 4999)).to_have_text("4999")
    assert page.get_by_role("gridcell").count() < 30


def test_a_chart_keeps_labels_as_text_and_says_when_it_samples(server, ids, open_page):
    page = open_page(server, f"/datasets/{ids['tall']}?tab=chart")
    page.get_by_label("X", exact=True).select_option(label="kind")
    expect(page.locator(".xtick")).to_have_text(["<b>even</b>", "odd"])
    page.get_by_text("Scatter").click()
    expect(page.get_by_role("note")).to_have_text("Shows a random sample of 5,000 of 2,000,000 rows.")


def test_a_rollback_reaches_a_viewer_until_access_ends(server, ids, open_page):
    dana, path = server.api("dana"), f"/datasets/{ids['versions']}"
    head = server.api().get(path)["head"]["id"]
    server.shell(SET_ROLE.format(change="assign_perm", id=ids["versions"]))
    watcher = open_page(server, path, "dana")
    expect(cell(watcher, 0, 0)).to_have_text("second")
    expect(watcher.get_by_role("button", name="Upload")).to_have_count(0)

    page = open_page(server, f"{path}?tab=history")
    entries = page.get_by_label("Transactions").get_by_role("button")
    entries.nth(1).click()
    page.get_by_role("button", name="Roll back to this").click()
    page.get_by_role("button", name="Roll back", exact=True).click()
    expect(entries).to_contain_text(["Rolled back", "Current"])
    expect(cell(watcher, 0, 0)).to_have_text("first")

    server.shell(SET_ROLE.format(change="remove_perm", id=ids["versions"]))
    expect(watcher.get_by_text("There is no such dataset")).to_be_visible()
    for route in ("table", "files", "files/0", "download"):
        dana.get(f"/transactions/{head}/{route}", status=404)


def test_downloads(server, ids, open_page):
    page = open_page(server, f"/datasets/{ids['awkward']}")
    for choice, name, start in [("Exact CSV", "awkward.csv", b"id,ID,"), ("Excel", "awkward.xlsx", b"PK")]:
        page.get_by_role("button", name="Download").click()
        with page.expect_download() as download:
            page.get_by_role("menuitem", name=choice).click()
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes().startswith(start)

    page.goto(f"/datasets/{ids['tall']}")
    page.get_by_role("button", name="Download").click()
    page.get_by_role("menuitem", name="Excel").click()
    expect(page.get_by_text("An Excel file takes 1,048,575 rows")).to_be_visible()

    page.goto(f"/datasets/{ids['raw']}")
    raw = page.request.get(page.get_by_role("link", name="raw.html").get_attribute("href"))
    assert raw.headers["content-disposition"] == 'attachment; filename="raw.html"'
    assert (raw.headers["content-type"], raw.text()) == ("application/octet-stream", "<script>alert(1)</script>")


def test_an_upload_is_compared_with_what_it_replaced(server, open_page, tmp_path):
    before = {"id": [1, 2, 3, 4], "city": ["Oslo", "Oslo", "Rome", "Bern"], "price": [1, 2, None, 4], "old": [0] * 4}
    page = open_page(server, f"/datasets/{Folder(server).dataset('prices', before)}?tab=compare")
    expect(page.get_by_text("There is no earlier transaction on master")).to_be_visible()
    (tmp_path / "new.csv").write_text("id,city,price\n1,Oslo,1.0\n2,<b>Oslo</b>,2.0\n3,Rome,3.5\n5,Lima,5.0\n")
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Files to upload").set_input_files(tmp_path / "new.csv")
    page.get_by_role("dialog").get_by_role("button", name="Replace").click()

    counts = page.get_by_role("group", name="Rows").get_by_role("button")
    expect(counts).to_have_text(["2 changed", "1 added", "1 removed"])
    expect(page.get_by_role("group", name="Schema")).to_contain_text("price: bigint → double− old: bigint")
    expect(page.get_by_role("deletion")).to_have_text(["Oslo", "null"])
    expect(page.get_by_role("insertion")).to_have_text(["<b>Oslo</b>", "3.5"])

    page.get_by_role("group", name="Key").get_by_role("button", name="Remove tag").click()
    expect(counts).to_have_text(["3 added", "3 removed"])
    page.get_by_label("Add a key column").select_option(label="city")
    expect(page.get_by_role("note")).to_contain_text("Oslo: 2 rows before, 1 after")
    page.get_by_label("Before: transaction").select_option(index=0)
    expect(page.get_by_text("Identical: the same 4 rows.")).to_be_visible()
