import re

import pytest
from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.side_panels import Console, open_side
from tests.support.workbooks import Folder

TRIPS = {"origin": ["JFK", "EWR", "JFK", "LGA"], "delay": [70, 5, 130, None]}
PLOTS = """
import matplotlib.pyplot as plt
import plotly.express as px

def plots(trips):
    table = trips.toPandas()
    plt.hist(table["delay"].dropna())
    plt.show()
    px.scatter(table, x="origin", y="delay").show()
"""


@pytest.fixture(scope="module")
def trips(server):
    return Folder(server).dataset("trips", TRIPS)


@pytest.fixture
def workbook(server, trips):
    workbook = Folder(server).workbook()
    workbook.import_dataset("trips", trips)
    return workbook


@pytest.fixture
def screen(server, open_page, workbook):
    return Screen(open_page(server, workbook.url))


def test_the_python_console_from_a_first_look_to_a_node(workbook, screen):
    page, console = screen.page, Console(screen.page)
    counted = console.run("threshold = 60; print('counting'); trips.count()")
    expect(counted.get_by_label("Printed")).to_have_text("counting")
    expect(counted.get_by_label("Value")).to_have_text("4")

    page.keyboard.type("thresh")
    expect(page.get_by_role("option", name="threshold")).to_be_visible()
    page.keyboard.type("old + 1")
    page.keyboard.press("Shift+Enter")
    expect(console.prompt.locator(".cm-line")).to_have_count(2)
    expect(console.run("threshold / 0", until="failed").get_by_role("alert")).to_contain_text("console, line 2")

    endless = console.run("import time; print('waiting', flush=True); time.sleep(3600)", until="running")
    expect(endless.get_by_label("Printed")).to_have_text("waiting")
    console.button("Interrupt").click()
    expect(endless).to_contain_text("Interrupted")
    expect(console.run("threshold").get_by_label("Value")).to_have_text("60")

    workbook.python("leak", "def leak():\n    return threshold\n")
    screen.run("leak", until="failed")
    expect(screen.node("leak")).to_contain_text("name 'threshold' is not defined")

    console.button("Variables").click()
    console.panel.get_by_label("Type of trips").select_option(label="Pandas dataframe")
    late = console.run("trips[trips.origin == 'JFK']")
    expect(late.get_by_role("cell")).to_have_text(["JFK", "70", "JFK", "130"])
    late.get_by_role("button", name="Open in grid").click()
    expect(page.get_by_role("dialog").get_by_role("gridcell", name="130")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    late.hover()
    late.get_by_role("button", name="Add to graph").click()
    expect(screen.selected).to_have_attribute("data-node", "unnamed")
    screen.run("unnamed")
    added = workbook.nodes()["unnamed"]
    assert [(edge["alias"], edge["type"]) for edge in added["inputs"]] == [("trips", "pandas")]
    assert workbook.rows(added["id"]) == [["JFK", "70"], ["JFK", "130"]]

    page.reload()
    console = Console(page)
    expect(console.commands).to_have_count(5)
    for key, text in [("ArrowUp", "trips[trips.origin == 'JFK']"), ("ArrowUp", "threshold")]:
        page.keyboard.press(key)
        expect(console.prompt).to_have_text(text)
    console.button("Reset").click()
    expect(page.get_by_text("variables are gone")).to_be_visible()
    expect(console.run("", until="failed")).to_contain_text("name 'threshold' is not defined")


def test_commands_run_in_the_order_of_their_entry(screen):
    console = Console(screen.page)
    for command in ["seen = []", *(f"seen.append({number})" for number in range(8)), "seen"]:
        console.enter(command)
    expect(console.panel.get_by_label("Value")).to_have_text(str(list(range(8))), timeout=RUN_TIMEOUT)


def test_the_sql_console_reads_nodes_as_tables(workbook, screen):
    workbook.sql("known", "SELECT * FROM trips WHERE delay IS NOT NULL")
    console = Console(screen.page)
    console.panel.get_by_role("radio", name="SQL").click()
    means = console.run("SELECT origin, avg(delay) AS mean FROM known GROUP BY origin ORDER BY origin")
    expect(means.get_by_role("cell")).to_have_text(["EWR", "5.0", "JFK", "100.0"])

    screen.open("known")
    screen.editor.press("Control+Shift+Enter")
    expect(console.commands.nth(1)).to_contain_text("3 rows · 2 columns", timeout=RUN_TIMEOUT)


def test_global_code_serves_nodes_and_the_console(workbook, screen):
    workbook.python("late", "def late(trips):\n    return trips.filter(trips.delay > LATE)\n")
    editor = open_side(screen.page, "Global code").get_by_role("textbox")
    editor.fill("LATE = 60")
    screen.run("late")
    assert workbook.rows("late") == [["JFK", "70"], ["JFK", "130"]]

    editor.fill("LATE = 100")
    expect(Console(screen.page).run("LATE, late.count()").get_by_label("Value")).to_have_text("(100, 1)")
    screen.wait("late", "stale")
    expect(screen.node("late")).to_contain_text(re.compile("global code", re.IGNORECASE))


def test_plots_show_on_the_canvas_in_the_panel_and_in_the_console(workbook, screen):
    workbook.python("plots", PLOTS)
    screen.run("plots")
    expect(screen.node("plots").get_by_role("img", name="Plot of plots")).to_have_js_property("complete", True)
    expect(screen.panel.get_by_role("img", name="Plot 1 of plots")).not_to_have_js_property("naturalWidth", 0)
    expect(screen.panel.locator(".scatterlayer .point")).to_have_count(3)
    with screen.page.expect_download() as download:
        screen.panel.get_by_title("Download image").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")

    drawn = Console(screen.page).run("import matplotlib.pyplot as plt; plt.plot([1, 3, 2]); plt.show()")
    expect(drawn.get_by_role("img", name="Plot 1")).not_to_have_js_property("naturalWidth", 0)


def test_a_manual_entry_takes_a_paste_and_feeds_a_join(workbook, screen):
    page = screen.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Manual Entry").click()
    expect(screen.selected).to_contain_text("Manual entry")
    screen.rename(screen.selected.get_attribute("data-node"), "airports")
    cells = screen.panel.get_by_role("grid", name="Cells of airports").get_by_role("gridcell")
    cells.first.click()
    page.evaluate(
        "text => navigator.clipboard.writeText(text)", "origin\tzip\trunways\r\nEWR\t07114\t3\r\nJFK\t11430\t2\r\n"
    )
    page.keyboard.press("Control+v")
    expect(screen.panel.get_by_label("Type of column 3")).to_have_value(re.compile("int"))
    cells.get_by_text("2", exact=True).click()
    page.keyboard.type("4\n")

    join = "SELECT DISTINCT origin, zip, runways * 2 AS ends FROM trips JOIN airports USING (origin) ORDER BY origin"
    workbook.sql("joined", join)
    screen.run("joined")
    assert workbook.rows("joined") == [["EWR", "07114", "6"], ["JFK", "11430", "8"]]
