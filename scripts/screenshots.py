"""Follows docs/tour.md on a new home, and retakes docs/images. Run: .venv/bin/python -m scripts.screenshots"""

import io
import re
import shutil
import tempfile

from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

from tests.lineage.screen import LineageScreen
from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.server import ROOT, Server
from tests.support.side_panels import open_side
from tests.support.signing_in import PASSWORD
from tests.support.step_forms import StepForms

TOUR = ROOT / "docs/tour.md"
PATIENCE_MS = 60_000


def printed(language: str) -> str:
    """The tour's first block of code in that language."""
    return TOUR.read_text().partition(f"```{language}\n")[2].partition("```")[0]


def button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name, exact=True)


def shoot(page: Page, name: str) -> None:
    page.mouse.move(720, 0)
    # Tooltips and the canvas's zoom take a moment to come to rest.
    page.wait_for_timeout(1500)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    palette = picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    palette.save(ROOT / f"docs/images/{name}.png", optimize=True)


def open_workbook(page: Page) -> Screen:
    page.goto("/")
    page.get_by_text("Delays", exact=True).first.click()
    return Screen(page)


def sign_in(page: Page, link: str) -> None:
    page.goto(link)
    expect(button(page, "Save password")).to_be_visible()
    for field in page.locator("input[type=password]").all():
        field.fill(PASSWORD)
    button(page, "Save password").click()
    expect(page.get_by_text("Delays").first).to_be_visible()


def run_the_example(page: Page) -> None:
    screen = open_workbook(page)
    button(page, "Run all").click()
    for name in ("delays_by_airline", "slowest_destinations", "hourly_plot"):
        screen.wait(name, "current")
    screen.open("hourly_plot")
    screen.canvas.press("f")
    shoot(page, "workbook")


def add_nodes(page: Page) -> None:
    screen = open_workbook(page)
    screen.add_child("named_flights", "Python", "late_flights", printed("python"))
    screen.run("late_flights")
    screen.add_child("late_flights", "SQL", "late_by_day", printed("sql"))
    screen.panel.get_by_text("Save as dataset").click()
    screen.run("late_by_day")

    steps = StepForms.add_child(screen, "late_by_day", "worst_days")
    steps.add("Sort").row("Sort key 1").pick("Column", "flights").choose("Direction", "Descending")
    steps.add("Limit").type("Rows", "10")
    steps.settle()
    screen.run("worst_days")
    screen.canvas.press("f")
    shoot(page, "no-code")


def protect_master(page: Page) -> None:
    open_workbook(page)
    button(page, "Branch: master").click()
    button(page, "Branch settings").click()
    page.get_by_text("Protect this branch").click()
    expect(page.get_by_role("note")).to_contain_text("master is protected")


def change_on_a_branch(page: Page) -> None:
    screen = open_workbook(page)
    button(page, "New branch…").click()
    page.get_by_role("dialog").get_by_label("Name").fill("half-hour")
    button(page, "Create branch").click()
    expect(button(page, "Branch: half-hour")).to_be_visible()
    global_code = open_side(page, "Global code").locator(".cm-content").first
    global_code.get_by_text("15").dblclick()
    page.keyboard.insert_text("30")
    screen.wait("clean_flights", "stale")

    button(page, "Branch: half-hour").click()
    page.get_by_role("menuitem", name="Preview merge").click()
    button(page, "Run Affected").click()
    expect(page.get_by_role("img", name="Computed", exact=True)).to_have_count(9, timeout=RUN_TIMEOUT)
    page.get_by_role("button", name="delays_by_airline").click()
    expect(page.get_by_text("Frontier Airlines Inc.")).to_be_visible()
    shoot(page, "merge")
    button(page, "Merge branch").click()
    button(page, "Merge").click()
    expect(page.locator(".merge-status")).to_have_text("Merged")


def open_lineage(page: Page) -> LineageScreen:
    open_workbook(page)
    lineage = LineageScreen(page)
    lineage.menu("Workbook settings", "Explore Data Lineage")
    lineage.select("delays_by_airline", "late_by_day")
    return lineage


def build(page: Page) -> None:
    lineage = open_lineage(page)
    builds = lineage.panel("Builds")
    builds.get_by_text("Force build on up-to-date datasets").click()
    lineage.preview("All ancestor datasets")
    button(page, "Run build").click()
    expect(builds.get_by_role("status")).to_have_text("Succeeded", timeout=RUN_TIMEOUT)
    lineage.select("delays_by_airline")
    lineage.panel("Columns").get_by_label("Column to trace").select_option(label="percent_late")
    expect(lineage.node("flights")).to_contain_text("arr_delay")
    button(page, "Fit").click()
    shoot(page, "lineage")


def schedule(page: Page) -> None:
    lineage = open_lineage(page)
    lineage.panel("Schedules")
    button(page, "Create new schedule").click()
    page.get_by_label("Name", exact=True).fill("Fresh delays")
    page.get_by_label("Trigger", exact=True).select_option(label="When inputs update")
    button(page, "Fit").click()
    shoot(page, "schedule")
    page.get_by_role("form", name="Schedule").get_by_role("button", name="Save").click()
    expect(page.get_by_text("It has not run yet.")).to_be_visible()


def add_checks(page: Page) -> None:
    screen = open_workbook(page)
    screen.open("late_by_day")
    screen.panel.get_by_text("Open Dataset").click()
    page.get_by_role("tab", name="Health").click()
    button(page, "Suggest checks").click()
    page.get_by_role("dialog").get_by_text("All", exact=True).click()
    page.get_by_role("button", name=re.compile(r"Add \d+ checks")).click()
    button(page, "Add check").click()
    page.get_by_label("Kind of check").select_option("Primary key")
    page.get_by_label("Column 1").fill("date")
    page.get_by_text("Blocking: data that fails").click()
    button(page, "Save").click()
    expect(page.get_by_role("row", name="Primary key")).to_contain_text("Passing")
    shoot(page, "health")


def edit_an_object(page: Page) -> None:
    page.goto("/objects")
    page.get_by_role("region", name="Object types").get_by_text("Flight Alert", exact=True).click()
    row = page.get_by_role("row").nth(1)
    row.get_by_text("Open").click()
    panel = page.get_by_role("complementary", name="Object")
    panel.get_by_role("button", name="Assign alert").click()
    page.get_by_role("dialog").get_by_label("Assignee").fill("Noor")
    button(page, "Submit").click()
    expect(row).to_contain_text("Noor")
    shoot(page, "objects")


def export(page: Page) -> None:
    screen = open_workbook(page)
    button(page, "Workbook settings").click()
    screen.choose("Export to Code Repository…")
    button(page, "New repository").click()
    page.get_by_label("Repository name").fill("delays")
    button(page, "Create").click()
    button(page, "Export").click()
    button(page, "Review and merge").click()
    button(page, "Merge").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("master has every commit of export-delays.")
    page.get_by_role("tab", name="Files").click()
    for name in ("pipeline", "nodes", "clean_flights.py"):
        page.get_by_role("navigation", name="File tree").get_by_role("link", name=name, exact=True).click()
    expect(page.get_by_label("File contents")).to_contain_text("def clean_flights")
    shoot(page, "repository")


def main() -> None:
    expect.set_options(timeout=PATIENCE_MS)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, EXAMPLE=1, SPARE_MODULES=1, MAX_MODULES=2) as server,
        sync_playwright() as playwright,
    ):
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = chromium.new_page(base_url=server.url, viewport={"width": 1440, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        sign_in(page, server.sign_in_link())
        run_the_example(page)
        add_nodes(page)
        protect_master(page)
        change_on_a_branch(page)
        build(page)
        schedule(page)
        add_checks(page)
        edit_an_object(page)
        export(page)


if __name__ == "__main__":
    main()
