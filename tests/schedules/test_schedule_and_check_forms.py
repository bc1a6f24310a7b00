import re

import pytest
from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support.workbooks import Folder


@pytest.fixture
def output(server):
    folder = Folder(server)
    folder.workbook().sql("total", "SELECT 1", saved=True)
    return folder.find("total")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def escape_asks(page, field):
    """Leaves the dialog closed."""
    field.fill("Typed")
    field.press("Escape")
    button(page, "Keep editing").click()
    expect(page.get_by_role("alertdialog")).to_have_count(0)
    expect(field).to_have_value("Typed")
    field.press("Escape")
    button(page, "Discard").click()
    expect(field).to_have_count(0)


def test_a_filled_schedule_form_is_not_dropped_without_a_question(server, open_page, output):
    page = open_page(server, f"/datasets/{output}")
    name = page.get_by_label("Name", exact=True)
    for close in (lambda: name.press("Escape"), lambda: escape_asks(page, name)):
        button(page, "Manage Schedules").click()
        button(page, "Create new schedule").click()
        close()
        expect(page.get_by_role("dialog")).to_have_count(0)

    page.goto("/schedules/new")
    name.fill("Typed")
    page.get_by_role("link", name="Builds").click()
    button(page, "Stay").click()
    expect(name).to_have_value("Typed")
    page.get_by_role("form", name="Schedule").get_by_role("button", name="Cancel").click()
    expect(page).to_have_url(re.compile("/schedules/?$"))


def test_a_filled_form_outlives_a_visit_to_another_of_lineages_panels(server, open_page, output):
    screen = LineageScreen(open_page(server, f"/lineage?id={output}"))
    screen.select("total")
    name = screen.panel("Schedules").get_by_label("Name", exact=True)
    screen.button("Create new schedule").click()
    name.fill("Typed")
    expect(screen.node("total")).to_contain_text("Target")

    screen.panel("Health").get_by_label("Notes").fill("Noted")
    expect(screen.page.get_by_role("form", name="Schedule")).to_be_hidden()
    expect(screen.node("total")).not_to_contain_text("Target")
    screen.button("Close the panel").click()
    expect(screen.page.get_by_role("complementary")).to_have_count(0)

    screen.panel("Schedules")
    expect(name).to_have_value("Typed")
    expect(screen.node("total")).to_contain_text("Target")
    expect(screen.panel("Health").get_by_label("Notes")).to_have_value("Noted")


def test_a_filled_check_or_group_form_is_not_dropped_without_a_question(server, open_page):
    page = open_page(server, f"/datasets/{Folder(server).dataset('orders', {'id': [1]})}?tab=health")
    button(page, "Add check").click()
    button(page, "Create Group").click()
    escape_asks(page, page.get_by_label("Group name"))
    escape_asks(page, page.get_by_label("Notes"))


def test_buttons_that_are_off_say_why(server, open_page):
    page = open_page(server, "/schedules/new")
    expect(button(page, "Save")).to_have_attribute("title", "Give the schedule a name.")
    page.get_by_label("Name", exact=True).fill("Nightly")
    expect(button(page, "Save")).to_have_attribute("title", "Add a target to build.")

    page = open_page(server, f"/datasets/{Folder(server).dataset('orders', {'id': [1]})}?tab=health")
    button(page, "Add check").click()
    button(page, "Create Group").click()
    expect(button(page, "Create")).to_have_attribute("title", "Give the group a name.")


def test_zones_are_offered_by_todays_names(server, open_page):
    page = open_page(server, "/schedules/new")
    for zone, offset in [("Asia/Kolkata", r"\+5:30"), ("Europe/Kyiv", r"\+[23]"), ("Asia/Kathmandu", r"\+5:45")]:
        page.get_by_label("Time zone").select_option(zone)
        expect(page.get_by_role("list", name="Next times")).to_contain_text(re.compile(f"09:00 GMT{offset}"))
