"""A messy spreadsheet becomes a correct dataset, in the browser."""

import io
from datetime import date

import openpyxl
import pyarrow.parquet as pq
from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.workbooks import Folder

DROP = """(target, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    target.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def save_messy_workbook(path):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Ask accounts before you share this"])
    sheet = book.create_sheet("Orders")
    for row in [
        ["Orders, first quarter"],
        [],
        [" Order ", "Zip", "Country", "Amount", "Amount", "Shipped", None],
        ["9007199254740993", "01234", "NA", 12.5, 1, "01/02/2024", "rush"],
        [],
        [2, 90210, "DE", "NA", 2, "03/04/2024"],
        [3, "00501", "US", "1,200.75", "#N/A", date(2024, 3, 5)],
        [],
        ["Source: the ledger"],
    ]:
        sheet.append(row)
    sheet.merge_cells("A1:G1")
    book.save(path)


def open_dialog(open_page, server, project):
    folder = server.api().post("/projects", {"name": project, "usual_folders": False})["id"]
    page = open_page(server, f"/folders/{folder}")
    page.get_by_role("button", name="New", exact=True).first.click()
    page.get_by_role("menuitem", name="Upload files").click()
    return page, page.get_by_role("dialog")


def save(page, button):
    with page.expect_response("**/commit") as answer:
        page.get_by_role("button", name=button, exact=True).click()
    return answer.value.json()


def download(server, made):
    response = server.api().http.get(f"/transactions/{made['transaction_id']}/download", params={"format": "parquet"})
    return pq.read_table(io.BytesIO(response.content)).to_pydict()


def test_a_messy_spreadsheet_becomes_a_correct_dataset(server, open_page, tmp_path):
    save_messy_workbook(tmp_path / "Orders.xlsx")
    page, dialog = open_dialog(open_page, server, "Messy orders")
    dialog.get_by_label("Files to upload").set_input_files(tmp_path / "Orders.xlsx")

    dialog.get_by_role("button", name="Orders", exact=True).click()
    expect(dialog).to_contain_text("Column 'Shipped', row 4: '01/02/2024' is ambiguous")
    expect(dialog.get_by_role("button", name="Create dataset")).to_be_disabled()
    dialog.get_by_role("button", name="Day first").click()
    expect(dialog).to_contain_text("3 rows, 7 columns")
    expect(dialog).to_contain_text("Skipped row 1, above the header: 'Orders, first quarter'.")

    dialog.get_by_label("Type of Amount", exact=True).select_option("bigint")
    expect(dialog.get_by_role("alert")).to_contain_text("row 4: '12.5' does not fit the type bigint")
    expect(dialog.get_by_role("button", name="Create dataset")).to_be_disabled()
    dialog.get_by_label("Type of Amount", exact=True).select_option("")
    dialog.get_by_label("Type of Order", exact=True).select_option("string")
    made = save(page, "Create dataset")

    expect(dialog).to_be_hidden()
    expect(page.get_by_text("Orders", exact=True)).to_be_visible()
    assert download(server, made) == {
        "Order": ["9007199254740993", "2", "3"],
        "Zip": ["01234", "90210", "00501"],
        "Country": ["NA", "DE", "US"],
        "Amount": [12.5, None, 1200.75],
        "Amount_2": [1, 2, None],
        "Shipped": [date(2024, 2, 1), date(2024, 4, 3), date(2024, 3, 5)],
        "column_7": ["rush", None, None],
    }


def test_dropped_files_go_in_turn_and_a_taken_name_asks(server, open_page):
    page, dialog = open_dialog(open_page, server, "Dropped files")
    files = [["zips.csv", "zip,n\n007,1\n"], ["zips.tsv", "n\tzip\n2\t123\n"], ["model.bin", "weights"]]
    dialog.get_by_text("Drop files here").evaluate(DROP, files)
    first = save(page, "Create dataset")

    expect(dialog).to_contain_text("File 2 of 3")
    save(page, "Create dataset")
    expect(dialog).to_contain_text("A dataset named zips is already here")
    expect(dialog.get_by_role("button", name="Create dataset")).to_be_disabled()
    dialog.get_by_text("Append to its data").click()
    second = save(page, "Append")
    assert second["dataset_id"] == first["dataset_id"]
    assert download(server, second) == {"zip": ["007", "123"], "n": [1, 2]}

    expect(dialog).to_contain_text("stored as it is")
    raw = save(page, "Create dataset")
    assert server.api().http.get(f"/transactions/{raw['transaction_id']}/files/0").content == b"weights"


def test_notes_offer_types_and_a_replacement_keeps_them(server, open_page):
    page, dialog = open_dialog(open_page, server, "Offered types")
    text = "zip,price,weight,born,stock\n,,kg,,\n12345,$5,2,5/13/50,3\n54321,$6.50,3,6/1/05,none\n"
    dialog.get_by_text("Drop files here").evaluate(DROP, [["items.csv", text]])
    dialog.get_by_role("button", name="Years 1900 to 1999").click()
    expect(dialog).to_contain_text("Column 'weight' is text, because line 2 has 'kg'.")
    dialog.get_by_role("button", name="Skip the row under the header").click()
    dialog.get_by_role("button", name="Read as double: '$5' becomes 5.0").click()
    dialog.get_by_role("button", name="Read as bigint, with 'none' as null").click()
    expect(dialog).to_contain_text("Read as null in column 'stock': 'none'.")
    dialog.get_by_label("Type of zip").select_option("string")
    made = save(page, "Create dataset")
    assert download(server, made) == {
        "zip": ["12345", "54321"],
        "price": [5, 6.5],
        "weight": [2, 3],
        "born": [date(1950, 5, 13), date(1905, 6, 1)],
        "stock": [3, None],
    }

    def upload_again(text):
        page.goto(f"/datasets/{made['dataset_id']}")
        page.get_by_role("button", name="Upload", exact=True).click()
        dialog.get_by_text("Drop files here").evaluate(DROP, [["items.csv", text]])

    upload_again("zip,price,weight\n11111,7,2.5\n")
    expect(dialog).to_contain_text("Column 'zip' stays string, as in the dataset.")
    expect(dialog).to_contain_text("Column 'weight' changes from bigint to double.")
    expect(dialog).to_contain_text("The file lacks these columns of the dataset: 'born', 'stock'.")
    save(page, "Replace")

    upload_again("zip,price,weight\n22222,1.5,1\n33333,1.50,1\n")
    dialog.get_by_text("Append to its data").click()
    dialog.get_by_role("button", name="Convert it all the same").click()
    assert download(server, save(page, "Append")) == {
        "zip": ["11111", "22222", "33333"],
        "price": [7, 1.5, 1.5],
        "weight": [2.5, 1, 1],
    }


def test_a_file_dropped_on_a_workbook_is_imported(server, open_page):
    screen = Screen(open_page(server, Folder(server).workbook().url))
    screen.canvas.evaluate(DROP, [["zips.csv", "zip,n\n007,1\n"]])
    save(screen.page, "Create dataset")
    expect(screen.node("zips")).to_contain_text("1 row × 2 columns")


def test_a_lost_chunk_is_sent_again_and_cancel_leaves_nothing(server, open_page, tmp_path):
    names = ",".join(f"column {n}" for n in range(60))
    (tmp_path / "big.csv").write_text(f"{names}\n" + (",".join(["some words " * 4] * 60) + "\n") * 4000)
    page, dialog = open_dialog(open_page, server, "Canceled upload")
    page.route("**/content?offset=8388608", lambda route: route.abort(), times=1)
    dialog.get_by_label("Files to upload").set_input_files(tmp_path / "big.csv")
    expect(dialog).to_contain_text("4,000 rows, 60 columns")

    with page.expect_response(lambda response: response.request.method == "DELETE") as answer:
        dialog.get_by_role("button", name="Cancel").click()
    assert answer.value.status == 204
    assert not (server.home / "uploads" / answer.value.url.rpartition("/")[2]).exists()
