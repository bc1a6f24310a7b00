import re

from playwright.sync_api import expect

from tests.support.signing_in import PASSWORD
from tests.support.workbooks import Folder


def row(page, name):
    return page.get_by_role("option", name=name, exact=True)


def type_name(page, name):
    page.get_by_role("dialog").get_by_label("Name").fill(name)
    page.keyboard.press("Enter")


def test_organizing_a_project(server, open_page):
    page = open_page(server, "/", "organizer")
    page.get_by_role("button", name="New project").click()
    type_name(page, "Organized")
    expect(page.get_by_role("option")).to_have_text([re.compile(name) for name in ("data", "templates", "workbooks")])

    page.get_by_role("button", name="New", exact=True).click()
    page.get_by_role("menuitem", name="Folder").click()
    type_name(page, "data")
    expect(page.get_by_text("The name data is taken")).to_be_visible()
    type_name(page, "drafts")
    row(page, "drafts").click()
    page.keyboard.press("F2")
    type_name(page, "notes")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("Home")
    expect(row(page, "data")).to_have_attribute("aria-selected", "true")

    row(page, "notes").drag_to(row(page, "workbooks"))
    expect(row(page, "notes")).to_have_count(0)
    row(page, "workbooks").dblclick()
    row(page, "notes").drag_to(page.get_by_label("Breadcrumb").get_by_text("Organized"))
    expect(page.get_by_text("This folder is empty")).to_be_visible()
    page.go_back()

    row(page, "notes").click()
    page.keyboard.press("Shift+ArrowDown")
    row(page, "notes").click(button="right")
    page.get_by_role("menuitem", name="Move…").click()
    row(page.get_by_role("dialog", name="Move 2 items"), "data").click()
    page.get_by_role("button", name="Move here").click()
    expect(page.get_by_role("option")).to_have_count(2)

    row(page, "data").click()
    page.keyboard.press("Delete")
    expect(row(page, "data")).to_have_count(0)
    page.get_by_role("link", name="Trash").click()
    row(page, "data").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("The trash is empty")).to_be_visible()

    page.keyboard.press("Control+k")
    page.get_by_placeholder("Search workbooks").fill("notes")
    expect(row(page, "notes")).to_contain_text("Organized / data")
    page.keyboard.press("Enter")
    page.get_by_label("Breadcrumb").get_by_text("notes").click()
    page.keyboard.type("minutes\n")
    expect(page).to_have_title("minutes · Flintbook")


def test_select_all_covers_rows_that_were_not_loaded(server, open_page):
    folder = Folder(server)
    for number in range(201):
        folder.api.post("/folders", {"name": f"f{number}", "folder_id": folder.id})
    page = open_page(server, f"/folders/{folder.id}")
    expect(row(page, "f0")).to_be_visible()
    page.keyboard.press("Control+a")
    expect(page.get_by_text("201 of 201 selected")).to_be_visible()


def test_rights_reach_an_open_page_at_once(server, open_page):
    api = server.api("organizer")
    project = api.post("/projects", {"name": "Confidential"})
    folder = api.post("/folders", {"name": "handouts", "folder_id": project["id"]})
    server.cookies("guest")
    guest = open_page(server, "/shared", None)
    guest.get_by_label("Username").fill("guest")
    guest.get_by_label("Password").fill(PASSWORD)
    guest.get_by_role("button", name="Sign in").click()
    expect(guest.get_by_text("share with you appear here")).to_be_visible()

    owner = open_page(server, f"/folders/{folder['id']}", "organizer")
    owner.get_by_role("button", name="Share").click()
    expect(owner.get_by_label("Who has access")).to_contain_text("from Confidential")
    owner.get_by_placeholder("Add a user or group").press_sequentially("gues")
    row(owner, "guest").click()
    owner.get_by_role("button", name="Add").click()
    guest.get_by_role("link", name="handouts").click()
    expect(guest.get_by_text("View only")).to_be_visible()
    expect(guest.locator("body")).not_to_contain_text("Confidential")

    owner.get_by_label("Role of guest").select_option("editor")
    expect(guest.get_by_role("button", name="New", exact=True)).to_be_visible()
    owner.get_by_label("Remove guest").click()
    expect(guest.get_by_text("Not found")).to_be_visible()

    other_tab = guest.context.new_page()
    other_tab.goto("/account")
    other_tab.get_by_label("User menu").click()
    other_tab.get_by_role("menuitem", name="Sign out").click()
    expect(guest.get_by_role("heading", name="Sign in")).to_be_visible()
