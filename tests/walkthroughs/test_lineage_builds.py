"""A pipeline of two workbooks, explored and built from Data Lineage."""

import re

from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support.screen import Screen
from tests.support.workbooks import Folder

ANCESTORS = "All ancestor datasets"
BETWEEN = "All transforms in between selected dataset(s)"
SELECTED = "Selected dataset(s) only"


def test_each_strategy_a_fallback_branch_and_a_saved_snapshot(server, open_page):
    folder = Folder(server)
    orders = folder.dataset("orders", {"amount": [10, 20, -1]})
    cleaning = folder.workbook("Cleaning")
    cleaning.import_dataset("orders", orders)
    cleaning.sql("valid", "SELECT amount FROM orders WHERE amount > 0", saved=True)
    cleaning.sql("taxed", "SELECT amount * 2 AS amount FROM valid", saved=True)
    reporting = folder.workbook("Reporting")
    reporting.import_dataset("taxed", folder.find("taxed"))
    reporting.sql("total", "SELECT sum(amount) AS revenue FROM taxed", saved=True)

    def head(name, branch="master"):
        return folder.api.get(f"/datasets/{folder.find(name)}", branch=branch)["head"]

    def run_build():
        screen.button("Run build").click()
        expect(screen.panel("Builds").get_by_role("status")).to_have_text("Succeeded", timeout=240_000)
        expect(screen.panel("Builds").get_by_role("link")).to_have_attribute("href", re.compile(r"/builds/\d+"))
        screen.button("New build").click()

    def expect_plan(*names):
        expect(screen.plan.and_(page.locator("[data-status=planned]")).locator("b")).to_have_text(names)

    # The workbook's cog opens its inputs and saved outputs.
    page = open_page(server, f"/workbooks/{reporting.id}")
    screen = LineageScreen(page)
    screen.menu("Workbook settings", "Explore Data Lineage")
    expect(screen.nodes).to_have_text([re.compile("taxed.*Never built"), re.compile("total.*Never built")])

    # "Next" builds nothing, and locks the selection.
    screen.select("total")
    screen.preview(ANCESTORS)
    expect_plan("valid", "taxed", "total")
    screen.node("taxed").click()
    expect(screen.selected).to_have_text(["total"])
    screen.button("Add all to graph").click()
    expect(screen.node("valid")).to_contain_text("Will build")

    # A plan that a colleague's edit has overtaken is shown anew, and builds nothing.
    cleaning.set_code("taxed", "SELECT 2 * amount AS amount FROM valid")
    screen.button("Run build").click()
    expect(screen.panel("Builds").get_by_role("alert")).to_contain_text("This is the new plan")
    assert head("valid") is None
    run_build()
    expect(screen.node("total")).to_contain_text("Up to date")
    expect(page.get_by_role("tabpanel", name="Preview").get_by_text("60", exact=True)).to_be_visible()

    # A traced column shows on the graph.
    screen.panel("Columns").get_by_label("Column to trace").select_option(label="revenue")
    expect(screen.node("valid")).to_contain_text("amount")

    # What is up to date is built only by force.
    screen.preview(ANCESTORS)
    expect(screen.button("Run build")).to_be_disabled()
    screen.button("Cancel").click()
    page.get_by_text("Force build on up-to-date datasets").click()
    screen.preview(ANCESTORS)
    expect_plan("valid", "taxed", "total")
    expect(screen.plan.first).to_contain_text("About")
    screen.button("Cancel").click()
    screen.select("total", "valid")
    screen.preview(SELECTED)
    expect_plan("valid", "total")
    screen.button("Cancel").click()
    page.get_by_text("Force build on up-to-date datasets").click()

    # An upload off the graph shows at once, down to the root cause.
    workbook = Screen(open_page(server, f"/workbooks/{reporting.id}"))
    expect(workbook.node("taxed")).to_contain_text("Updated")
    folder.dataset("orders", {"amount": [10, 20, 30]})
    expect(screen.node("total")).to_contain_text("Out of date with an ancestor")
    screen.select("total")
    expect(screen.panel("Details")).to_contain_text("Root cause The data of orders changed.")
    screen.button("Add the parents of valid").click()
    expect(screen.node("orders")).to_contain_text("Uploaded")

    expect(workbook.node("total")).to_contain_text("Stale: taxed is out of date.")
    expect(workbook.node("taxed")).to_contain_text("It needs a build")

    # A branch reads what it lacks from its fallback, and only it is written.
    folder.dataset("orders", {"amount": [400, 100]}, branch="trial")
    on_master = head("total")["id"]
    screen.button("Branches: master").click()
    page.get_by_label("Branch", exact=True).fill("trail")
    screen.button("Apply").click()
    expect(page.get_by_role("form", name="Branches")).to_contain_text("named trail. They have master, trial.")
    page.get_by_label("Branch", exact=True).fill("trial")
    screen.button("Add fallback").click()
    expect(page.get_by_label("Fallback 1")).to_have_value("master")
    screen.button("Apply").click()
    screen.select("valid", "total")
    screen.preview(BETWEEN)
    expect_plan("valid", "taxed", "total")
    run_build()
    screen.select("total")
    expect(page.get_by_role("tabpanel", name="Preview").get_by_text("1000", exact=True)).to_be_visible()
    assert head("total")["id"] == on_master != head("total", "trial")["id"]

    # A saved graph keeps its branches and positions, and is read-only for a viewer.
    laid_out = screen.place_of("taxed")
    screen.node("taxed").drag_to(screen.graph, target_position={"x": 500, "y": 60}, steps=5)
    moved = screen.place_of("taxed")
    assert moved != laid_out
    screen.button("Save").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Revenue pipeline")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("/graphs/"))
    graph = page.url.rpartition("/")[2]
    folder.share("lineage_viewer", "viewer", graph)
    for name in ("orders", "taxed", "total"):
        folder.share("lineage_viewer", "viewer", folder.find(name))
    shared = LineageScreen(open_page(server, f"/graphs/{graph}", "lineage_viewer"))
    expect(shared.nodes.locator("strong")).to_have_text(["No access", "orders", "taxed", "total"])
    expect(shared.button("Branches: trial → master")).to_be_visible()
    assert shared.place_of("taxed") == moved
    expect(shared.button("Explore a copy")).to_be_visible()
    expect(shared.page.get_by_role("button", name=re.compile("Save|Remove|Layout"))).to_have_count(0)
