"""Keys go where the user means them to, in a browser. No Spark."""

import pytest
from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.step_forms import StepForms
from tests.support.workbooks import Folder


@pytest.fixture
def screen(server, open_page):
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("sales", folder.dataset("sales", {"shop": ["a"], "year": [2024], "amount": [1]}))
    book.sql("totals", "SELECT 1")
    return Screen(open_page(server, book.url))


def test_the_key_that_ends_a_rename_is_no_shortcut(screen):
    page = screen.page
    screen.open("totals")
    expect(screen.editor).to_have_text("SELECT 1")
    for name, key in ("sums", "Enter"), ("mistake", "Escape"):
        screen.panel.get_by_title("Rename").click()
        page.get_by_label("Name of the node").fill(name)
        page.keyboard.press(key)
        expect(screen.selected).to_have_attribute("data-node", "sums")
        expect(screen.panel.get_by_title("Rename")).to_have_text("sums")
        expect(screen.editor).not_to_be_focused()

    page.get_by_role("button", name="Colors").click()
    page.get_by_role("button", name="New group").click()
    page.get_by_placeholder("Group name").fill("Reports")
    page.keyboard.press("Enter")
    expect(screen.node("sums")).to_contain_text("Reports")
    expect(screen.editor).not_to_be_focused()

    screen.canvas.press("Enter")
    expect(screen.editor).to_be_focused()


def type_while_the_menu_closes(page, first, second):
    page.keyboard.type(first)
    expect(page.locator(".bp6-popover")).to_have_count(0)
    page.keyboard.type(second)
    expect(page.get_by_role("dialog").get_by_label("Name")).to_have_value(first + second)


def test_a_dialog_from_the_branch_menu_takes_every_key(screen):
    screen.page.get_by_role("button", name="Branch: master").click()
    screen.choose("New branch…")
    type_while_the_menu_closes(screen.page, "tri", "al")
    screen.page.keyboard.press("Enter")
    expect(screen.page.get_by_role("button", name="Branch: trial")).to_be_visible()


def test_a_closing_menu_leaves_the_focus_in_its_dialog(server, open_page):
    page = open_page(server, f"/folders/{Folder(server).id}")
    page.get_by_role("button", name="New", exact=True).click()
    page.get_by_role("menuitem", name="Folder").click()
    type_while_the_menu_closes(page, "Rep", "orts")


def test_a_column_picker_takes_the_keys_that_follow_the_click(screen):
    steps = StepForms.add_child(screen, "sales", "filtered")
    column = steps.add("Filter").row("Condition 1").place.get_by_label("Column", exact=True)
    for typed, name in ("amo", "amount"), ("ye", "year"):
        steps.settle()
        column.click()
        screen.page.keyboard.type(typed)
        screen.page.keyboard.press("Enter")
        expect(column).to_have_text(name)
        expect(column).to_be_focused()
        expect(screen.page.locator(".picker-choices")).to_have_count(0)
