"""Builds a no-code pipeline in the browser, exports it to Python and to Java, and runs a clone of each."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
from playwright.sync_api import expect

from tests.support import exports
from tests.support.git import GitFolder
from tests.support.screen import Screen
from tests.support.step_forms import StepForms
from tests.support.workbooks import Folder

INPUTS = {
    "sales": pa.table({"shop": ["a", "a", "b", "b"], "amount": [1, 20, 30, 40]}),
    "shops": pa.table({"shop": ["a", "b"], "city": ["Oslo", "Rome"]}),
}
TOTALS = [{"city": "Oslo", "total": 21}, {"city": "Rome", "total": 30}]


def test_a_no_code_pipeline_gives_the_same_rows_in_python_and_in_java(server, open_page, tmp_path):
    folder = Folder(server)
    book = folder.workbook("Totals")
    for name, table in INPUTS.items():
        book.import_dataset(name, folder.dataset(name, table))
        pq.write_table(table, tmp_path / f"{name}.parquet")
    book.add("r", "chart", "chart <- function(sales) {\n  plot(sales)\n}\n")
    page = open_page(server, book.url)
    screen, dialog = Screen(page), page.get_by_role("dialog")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def begin(export):
        press("Workbook settings")
        screen.choose(export)

    steps = StepForms.add_child(screen, "sales", "totals")
    condition = steps.add("Filter").row("Condition 1").pick("Column", "amount").choose("Operator", "is less than")
    condition.type("Value", "40")
    steps.add("Join").choose("Input", "shops").row("Key 1").pick("Column", "shop")
    measure = steps.add("Aggregate").pick("Group by", "city").row("Column 1")
    measure.choose("Function", "Sum").pick("Column", "amount").type("Name", "total")
    steps.settle()
    screen.panel.get_by_text("Save as dataset").click()
    expect(screen.panel.get_by_label("Save as dataset")).to_be_checked()
    screen.run("totals")
    expected = exports.saved_table(book, book.nodes()["totals"]["id"]).sort_by("city")
    assert expected.to_pylist() == TOTALS

    begin("Export to Code Repository…")
    nodes = dialog.get_by_role("list", name="Nodes to export")
    expect(nodes.get_by_role("checkbox", name="chart")).to_be_disabled()
    expect(nodes).to_contain_text("It is written in R.")
    press("None")
    nodes.get_by_text("totals").click()
    expect(nodes.get_by_role("checkbox", name="shops")).to_be_checked()
    press("New repository")
    dialog.get_by_label("Repository name").fill("python")
    press("Create")
    press("Export")
    expect(dialog).to_contain_text("to the branch export-totals")
    press("Review and merge")
    press("Merge")
    expect(page.get_by_role("tabpanel")).to_contain_text("master has every commit of export-totals.")

    token = folder.api.post("/tokens", {"name": "export"})["secret"]

    def clone(name):
        url = f"{server.url.replace('//', f'//admin:{token}@')}/git/{folder.find(name)}.git"
        return GitFolder.clone(url, tmp_path / name)

    name = f"java {folder.id}"
    folder.api.post("/repositories", {"name": name, "folder_id": folder.id})
    java = clone(name)
    java.commit({"old.txt": "Soon gone"})
    java("push")
    page.goto(book.url)
    begin("Export code (Java)…")
    expect(dialog).to_contain_text("The export is one-way")
    expect(dialog.get_by_role("list", name="Will be TODO methods")).to_have_text("chart It is written in R.")
    press("Select Repository")
    page.get_by_placeholder("Search repositories").fill(name)
    page.get_by_role("option", name=name).click()
    deleted = dialog.get_by_role("list", name="Will be deleted").get_by_role("listitem")
    expect(deleted).to_have_text(["old.txt"])

    # What arrives meanwhile is listed before it is deleted.
    before = java.commit({"later.txt": "Pushed while the dialog is open"})
    java("push")
    press("Replace all files")
    expect(dialog.get_by_role("alert")).to_contain_text("master")
    expect(deleted).to_have_text(["later.txt", "old.txt"])
    press("Replace all files")
    press("Open repository")
    expect(page.get_by_role("navigation", name="File tree")).to_contain_text("transforms-java")
    java("pull")
    assert java("rev-parse", "HEAD^") == before and "old.txt" not in java.files()

    projects = {exports.run_python: clone("python").folder, exports.run_java: java.folder}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: run(projects[run], tmp_path, projects[run] / "out"), projects))
    for project in projects.values():
        made = pq.read_table(project / "out/totals.parquet").sort_by("city")
        assert made.to_pylist() == TOTALS and made.schema.types == expected.schema.types
