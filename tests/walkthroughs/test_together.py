import pytest
from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.server import eventually
from tests.support.side_panels import open_side
from tests.support.workbooks import Folder

CODE = "def rates():\n    low = 1\n    middle = 2\n    high = 3\n    return None\n"


@pytest.fixture
def workbook(server):
    folder = Folder(server)
    folder.share("grace", "editor")
    workbook = folder.workbook()
    workbook.python("rates", CODE)
    workbook.sql("report", "SELECT * FROM rates")
    return workbook


@pytest.fixture
def screens(server, open_page, workbook):
    return [Screen(open_page(server, f"{workbook.url}?node=rates", user)) for user in ("admin", "grace")]


def append(screen, line, text):
    screen.editor.locator(".cm-line", has_text=line).click()
    screen.page.keyboard.press("End")
    screen.page.keyboard.insert_text(text)


def wait_for_code(workbook, code):
    eventually(lambda: workbook.nodes()["rates"]["code"] == code, timeout=60)


def go_offline_and_append(screen, line, text):
    screen.page.context.set_offline(True)
    append(screen, line, text)
    expect(screen.panel.get_by_role("status", name="Saving")).to_contain_text("Offline")


def test_edits_and_presence_appear_live_and_different_lines_merge(workbook, screens):
    admin, grace = screens
    expect(admin.node("rates").get_by_label("Also here: grace")).to_be_visible()
    grace.rename("report", "summary")
    expect(admin.node("summary").get_by_label("Also here: grace")).to_be_visible()
    expect(admin.node("rates").get_by_role("note")).to_have_count(0)
    grace.open("rates")
    append(admin, "middle", "0")
    expect(grace.editor).to_contain_text("middle = 20")

    go_offline_and_append(grace, "high", "33")
    append(admin, "low", "11")
    wait_for_code(workbook, CODE.replace("1", "111").replace("2", "20"))
    grace.page.context.set_offline(False)
    for screen in screens:
        expect(screen.editor).to_contain_text("low = 111")
        expect(screen.editor).to_contain_text("high = 333")
    wait_for_code(workbook, CODE.replace("1", "111").replace("2", "20").replace("3", "333"))

    grace.page.close()
    expect(admin.canvas.get_by_role("note")).to_have_count(0)


def test_edits_to_one_line_are_a_visible_conflict_that_loses_neither(workbook, screens):
    admin, grace = screens
    go_offline_and_append(grace, "low", " + 7")
    append(admin, "low", " * 5")
    wait_for_code(workbook, CODE.replace("1", "1 * 5"))
    grace.page.context.set_offline(False)
    expect(grace.panel.get_by_role("alert")).to_contain_text("Someone else changed the same lines")

    grace.page.reload()
    expect(grace.editor).to_contain_text("low = 1 + 7")
    grace.panel.get_by_role("button", name="Resolve…").click()
    conflict = grace.page.get_by_role("dialog")
    expect(conflict.get_by_label("Before")).to_contain_text("low = 1 * 5")
    expect(conflict.get_by_label("After")).to_contain_text("low = 1 + 7")
    assert "* 5" in workbook.nodes()["rates"]["code"]
    conflict.get_by_role("button", name="Keep mine").click()
    expect(admin.editor).to_contain_text("low = 1 + 7")

    history = open_side(admin.page, "History")
    history.get_by_role("button", name="Edited rates admin").click()
    expect(history.get_by_label("Changes")).to_contain_text("low = 1 * 5")
    history.get_by_role("button", name="Restore this version").click()
    expect(grace.editor).to_contain_text("low = 1 * 5")


def test_history_restores_a_node_a_deleted_node_and_the_whole_workbook(workbook, screens):
    admin, grace = screens
    original = workbook.nodes()
    history = open_side(admin.page, "History")
    append(grace, "high", "00")
    history.get_by_role("button", name="Edited rates grace").click()
    expect(history.get_by_label("Changes")).to_contain_text("high = 300")
    history.get_by_role("button", name="Restore the one before").click()
    wait_for_code(workbook, CODE)
    expect(grace.editor).not_to_contain_text("300")

    grace.open("report")
    grace.canvas.press("Delete")
    expect(admin.node("report")).to_have_count(0)
    history.get_by_role("button", name="Deleted report grace").click()
    history.get_by_role("button", name="Bring it back").click()
    expect(grace.node("report")).to_be_visible()
    assert workbook.nodes() == original

    grace.rename("rates", "prices")
    workbook.sql("extra", "SELECT * FROM prices")
    expect(admin.node("extra")).to_be_attached()
    history.get_by_role("button", name="Added report admin").click()
    history.get_by_role("button", name="Restore the workbook to here…").click()
    admin.page.get_by_role("alertdialog").get_by_role("button", name="Restore").click()
    expect(grace.node("extra")).to_have_count(0)
    assert workbook.nodes() == original

    admin.page.get_by_role("button", name="Undo").click()
    expect(grace.node("extra")).to_be_attached()
    assert set(workbook.nodes()) == {"prices", "report", "extra"}


def test_history_pages_back_to_the_start(server, open_page, workbook):
    for number in range(50):
        workbook.edit({"op": "rename", "id": "report", "name": f"report_{number}"})
    history = open_side(open_page(server, workbook.url), "History")
    expect(history.get_by_role("button", name="Renamed")).to_have_count(50)
    expect(history).not_to_contain_text("Created the workbook")
    history.get_by_role("button", name="Show older").click()
    expect(history.get_by_role("listitem").last).to_contain_text("Created the workbook")
