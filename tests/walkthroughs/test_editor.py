"""The panel of the selected node: writing code, keeping it, and reading what it did."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.server import eventually
from tests.support.side_panels import open_side
from tests.support.workbooks import Folder, Gate


class Panel(Screen):
    def __init__(self, page):
        super().__init__(page)
        self.result = self.panel.get_by_role("region", name="Result", exact=True)
        self.saving = self.panel.get_by_role("status", name="Saving")
        self.suggestions = page.locator(".cm-tooltip-autocomplete")

    def button(self, name):
        return self.panel.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        return self.panel.get_by_role("tab", name=name)

    def append(self, text):
        self.editor.press("Control+End")
        self.page.keyboard.type(text)

    def expect_code(self, code):
        expect(self.panel.locator(".cm-line")).to_have_text(code.split("\n"))

    def run_open_node(self, until="current"):
        self.run(self.selected.get_attribute("data-node"), until)

    def download_log(self):
        with self.page.expect_download() as download:
            self.button("Download the log").click()
        return Path(download.value.path()).read_text().splitlines()


@pytest.fixture(scope="module")
def folder(server):
    return Folder(server)


@pytest.fixture(scope="module")
def sales(folder):
    return folder.dataset(
        "sales", {"region": ["north", "south", "north"], "amount": [3, 4, 5], "unit price": [1, 2, 3]}
    )


@pytest.fixture
def workbook(folder, sales, request):
    workbook = folder.workbook(request.node.name)
    workbook.import_dataset("sales", sales)
    return workbook


@pytest.fixture
def show(server, workbook, open_page):
    return lambda node, **options: Panel(open_page(server, f"{workbook.url}?node={node}", **options))


def stored(workbook, name):
    return workbook.nodes()[name]["code"]


def test_typing_a_name_adds_an_input_whose_columns_are_completed(workbook, show):
    workbook.python("total", "def total():\n    pass\n")
    panel = show("total")
    panel.set_code("def total(sales):\n    return ")
    expect(panel.tab("Inputs")).to_have_text("Inputs1")

    panel.append('sales.select("un')
    panel.suggestions.get_by_role("option", name="unit price").click()
    panel.append(".withColumnRen")
    panel.suggestions.get_by_role("option", name="withColumnRenamed").first.click()
    panel.expect_code('def total(sales):\n    return sales.select("unit price").withColumnRenamed')

    panel.tab("Inputs").click()
    expect(panel.panel.get_by_role("listitem")).to_have_text(["regionstring", "amountbigint", "unit pricebigint"])
    panel.panel.get_by_label("Type of sales").select_option(label="Pandas dataframe")
    eventually(lambda: workbook.nodes()["total"]["inputs"][0]["type"] == "pandas")
    panel.button("Remove sales").click()
    eventually(lambda: stored(workbook, "total").startswith("def total():"))


def test_sql_knows_the_columns_behind_an_alias_and_marks_an_unknown_one(workbook, show):
    workbook.sql("report", "SELECT 1 FROM sales s WHERE")
    panel = show("report")
    panel.append(" s.un")
    panel.suggestions.get_by_role("option", name="unit price").click()
    panel.append(" > s.amuont + amount")
    panel.expect_code("SELECT 1 FROM sales s WHERE s.`unit price` > s.amuont + amount")
    expect(panel.panel.locator(".cm-lintRange")).to_have_text([re.compile("amuont")])
    panel.page.keyboard.press("Escape")
    panel.panel.locator(".cm-lintRange").hover()
    expect(panel.page.locator(".cm-diagnostic")).to_contain_text("amuont")

    panel.append(" ORDER BY region")
    expect(panel.suggestions.get_by_role("option", selected=True)).to_contain_text("region")
    panel.page.keyboard.press("Enter")
    expect(panel.panel.locator(".cm-line")).to_have_count(2)


def test_the_last_keystrokes_survive_a_reload_being_offline_and_run(workbook, show):
    workbook.sql("report", "SELECT 1")
    panel = show("report")
    page = panel.page
    panel.append("2")
    page.reload()
    panel.expect_code("SELECT 12")
    expect(panel.saving).to_have_text("Saved")

    page.context.set_offline(True)
    panel.append("3")
    expect(panel.saving).to_contain_text("Offline")
    page.context.set_offline(False)
    eventually(lambda: stored(workbook, "report") == "SELECT 123")

    panel.append("45")
    page.keyboard.press("Control+Enter")
    expect(panel.result.get_by_role("gridcell")).to_have_text(["12345"], timeout=RUN_TIMEOUT)

    panel.append("6")
    expect(panel.result.get_by_role("note", name="Old result")).to_contain_text("Out of date")
    panel.button("Run again").click()
    expect(panel.result.get_by_role("gridcell")).to_have_text(["123456"], timeout=RUN_TIMEOUT)
    expect(panel.result.get_by_role("note", name="Old result")).to_be_hidden()


def test_a_preview_that_failed_comes_back_with_the_server(show):
    panel, sockets = show("sales"), []
    page = panel.page
    page.route_web_socket("**/ws/live", lambda socket: sockets.append(socket) or socket.connect_to_server())
    page.route("**/table/page", lambda route: route.abort())
    page.reload()
    expect(panel.result).to_contain_text("Can't reach the server")
    page.unroute("**/table/page")
    sockets[-1].close()
    expect(panel.result.get_by_role("gridcell").first).to_have_text("north")


def test_undo_outlives_another_node_and_spares_the_edits_of_others(workbook, show):
    workbook.sql("report", "SELECT 1\r\nFROM sales\r\n")
    panel = show("report")
    panel.append("-- mine")
    eventually(lambda: stored(workbook, "report") == "SELECT 1\r\nFROM sales\r\n-- mine")
    panel.open("sales")
    workbook.set_code("report", "SELECT 2\r\nFROM sales\r\n-- mine")
    panel.open("report")
    panel.expect_code("SELECT 2\nFROM sales\n-- mine")
    while "-" in panel.editor.inner_text():
        panel.editor.press("Control+z")
    eventually(lambda: stored(workbook, "report") == "SELECT 2\r\nFROM sales\r\n")


def test_refused_text_is_combined_or_restored(workbook, show):
    workbook.sql("report", "SELECT 1")
    panel = show("report")
    page = panel.page

    def type_while_another(change, text):
        expect(panel.saving).to_have_text("Saved")
        page.context.set_offline(True)
        panel.append(text)
        expect(panel.saving).to_contain_text("Offline")
        change()
        page.context.set_offline(False)

    type_while_another(lambda: workbook.set_code("report", "SELECT 1 AS theirs"), " AS mine")
    panel.button("Resolve…").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".cm-line")).to_have_text(["SELECT 1 AS theirs", "SELECT 1 AS mine"])
    dialog.get_by_role("button", name="Take theirs").click()
    panel.expect_code("SELECT 1 AS theirs")

    type_while_another(lambda: workbook.set_code("report", "SELECT 1 AS other"), "_too")
    panel.button("Resolve…").click()
    dialog.get_by_role("button", name="Edit to combine").click()
    dialog.get_by_label("Combined text").press("Control+End")
    page.keyboard.type(", 1 AS other")
    dialog.get_by_role("button", name="Save combined").click()
    eventually(lambda: stored(workbook, "report") == "SELECT 1 AS theirs_too, 1 AS other")

    type_while_another(lambda: workbook.edit({"op": "delete", "ids": ["report"]}), ", 3")
    page.get_by_role("button", name="Discard").click()
    page.reload()
    history = open_side(page, "History")
    history.get_by_role("button", name="Discarded changes to report").click()
    history.get_by_role("button", name="Put back").click()
    page.get_by_role("button", name="Restore the node").click()
    expect(page.get_by_role("region", name="Unsaved text")).to_be_hidden()
    assert stored(workbook, "report") == "SELECT 1 AS theirs_too, 1 AS other, 3"


def test_the_edges_follow_the_function_that_runs_and_not_its_helper(workbook, show):
    workbook.add("r", "total", "total <- function() NULL")
    panel = show("total")
    code = "doubled <- function(x) 2 * x\nmain <- function(sales) paste('Sum', sum(doubled(sales$amount)))\n"
    panel.set_code(code)
    expect(panel.page.locator(".react-flow__edge")).to_have_count(1)
    panel.run_open_node()
    expect(panel.result.get_by_text("Sum 24")).to_be_visible()
    panel.set_code(code.replace("(x) 2 * x", "(sales) 2 * sales"))
    panel.panel.locator(".cm-lintRange-warning").hover()
    expect(panel.page.get_by_text("This node runs doubled(). To run main() instead")).to_be_visible()


def test_a_line_goes_to_the_console_and_a_description_stays_text(workbook, show):
    workbook.python("total", "def total(sales):\n    sales.count()")
    panel = show("total")
    panel.tab("Description").click()
    panel.set_code("**Net** <img src=x>")
    formatted = panel.panel.get_by_label("Formatted description")
    expect(formatted.locator("strong")).to_have_text("Net")
    expect(formatted).to_have_text("Net <img src=x>")
    eventually(lambda: workbook.nodes()["total"]["description"] == "**Net** <img src=x>")

    panel.tab("Logic").click()
    panel.editor.press("Control+End")
    panel.editor.press("Control+Shift+Enter")
    expect(panel.page.get_by_role("complementary", name="Console")).to_contain_text("sales.count()")


def test_an_error_leads_to_its_line_in_an_ancestor(workbook, show):
    workbook.python("ratio", "def ratio(sales):\n    share = 1 / 0\n    return sales\n")
    workbook.sql("report", "SELECT * FROM ratio")
    panel = show("report")
    panel.run_open_node(until="failed")
    expect(panel.result.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    panel.result.get_by_role("button", name="ratio, line 2").click()
    expect(panel.panel.locator(".failing-line")).to_have_text("share = 1 / 0")
    expect(panel.editor).to_be_focused()
    panel.page.keyboard.type("# ")
    panel.expect_code("def ratio(sales):\n    # share = 1 / 0\n    return sales\n")
    expect(panel.panel.locator(".failing-line")).to_be_hidden()


def test_a_log_has_each_line_once_after_the_tab_was_closed(workbook, show):
    with Gate() as gate:
        steps = [f"print(*range({start}, {start + 3}), sep='\\n', flush=True)" for start in (0, 3, 6)]
        workbook.python("talk", "def talk():\n    " + f"\n    {gate.wait}\n    ".join(steps))
        panel = show("talk")
        panel.tab("Logs").click()
        panel.button("Run").click()
        gate.expect()
        expect(panel.result.locator(".job-log-line")).to_have_text(list("012"))
        panel.page.close()
        gate.release()
        gate.expect()

        panel = show("talk")
        expect(panel.button("Cancel")).to_be_visible()
        panel.tab("Logs").click()
        expect(panel.result.locator(".job-log-line")).to_have_text(list("012345"))
    panel.wait("talk", "current")
    expect(panel.result.locator(".job-log-line")).to_have_text(list("012345678"))


def test_a_million_printed_lines_are_cut_and_searchable(workbook, show):
    workbook.python("talk", "def talk():\n    for number in range(1_000_000):\n        print('line', number)\n")
    panel = show("talk")
    panel.run_open_node()
    lines = panel.result.locator(".job-log-line")
    expect(lines.last).to_have_text("line 999999")
    assert lines.count() < 200
    panel.result.get_by_label("Search the log").fill("is cut")
    expect(lines).to_have_text([re.compile("The log is cut here")])
    assert panel.download_log()[:50_000] == [f"line {number}" for number in range(50_000)]


def test_plots_open_by_themselves_and_can_be_downloaded(workbook, show):
    workbook.python(
        "plots",
        """
        def plots():
            import matplotlib.pyplot as plt
            import plotly.graph_objects as go
            plt.plot([1, 3, 2])
            plt.show()
            go.Figure(go.Bar(x=["a", "b"], y=[1, 2])).show()
        """,
    )
    panel = show("plots")
    panel.run_open_node()
    image = panel.result.get_by_alt_text("Plot 1 of plots")
    eventually(lambda: image.evaluate("image => image.naturalWidth"))
    expect(panel.result.locator(".barlayer .point")).to_have_count(2)
    with panel.page.expect_download() as download:
        panel.result.get_by_title("Download image").click()
    assert Path(download.value.path()).read_bytes().startswith(b"\x89PNG")


def test_a_chart_is_saved_with_its_node_and_says_when_it_is_a_sample(workbook, show):
    workbook.sql("numbers", "SELECT concat('r', id % 3) AS rest FROM range(200)")
    panel = show("numbers")
    panel.run_open_node()
    expect(panel.result.get_by_role("note")).to_contain_text("Only the first rows")
    panel.tab("Visualizations").click()
    panel.result.get_by_label("X", exact=True).select_option(label="rest")
    eventually(lambda: workbook.nodes()["numbers"]["chart"])
    panel.page.reload()
    expect(panel.result.locator(".barlayer .point")).to_have_count(3)
    expect(panel.result.get_by_role("note")).to_contain_text("Only a sample: the first 50 rows")

    panel.panel.get_by_text("Save as dataset").click()
    panel.run_open_node()
    expect(panel.result.locator(".barlayer .point")).to_have_count(3)
    expect(panel.result.get_by_role("note")).to_be_hidden()
    panel.panel.get_by_role("link", name="Open Dataset").click()
    panel.page.get_by_role("tab", name="History").click()
    panel.page.get_by_role("button", name="Job details").click()
    expect(panel.page.get_by_label("Code that ran: numbers")).to_contain_text("range(200)")


def test_a_table_is_pasted_typed_into_and_run(workbook, show):
    workbook.add("table", "codes", "")
    panel = show("codes", permissions=["clipboard-read", "clipboard-write"])
    keyboard = panel.page.keyboard
    cells = panel.panel.get_by_role("grid", name="Cells of codes").get_by_role("gridcell")
    cells.first.click()
    panel.page.evaluate("text => navigator.clipboard.writeText(text)", 'zip\tcount\r\n007\t1\r\n"a\tb"\t2\r\n')
    keyboard.press("Control+v")
    expect(panel.panel.get_by_label("Type of column 2")).to_have_value("int")

    keyboard.press("Control+ArrowDown")
    keyboard.type("new")
    keyboard.press("Tab")
    keyboard.type("many\n")
    panel.button("1 cell of the wrong type").click()
    keyboard.type("3\noops")
    keyboard.press("Escape")
    cells.get_by_text("new").click()
    keyboard.type("newer")
    cells.first.dblclick()
    keyboard.press("Escape")
    keyboard.press("Control+Enter")
    panel.wait("codes", "current")
    assert workbook.rows("codes") == [["007", "1"], ["a\tb", "2"], ["newer", "3"]]

    rows = [[f"row {number}", str(number)] for number in range(5000)]
    workbook.set_code("codes", json.dumps(json.loads(stored(workbook, "codes")) | {"rows": rows}))
    expect(cells.first).to_have_text("row 0")
    keyboard.press("Control+ArrowDown")
    expect(cells.get_by_text("row 4999")).to_be_in_viewport()
    assert cells.count() < 200
    keyboard.type("x")
    expect(panel.page.get_by_text("A manual entry has at most 5,000 rows")).to_be_visible()
