import re

import pytest
from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.workbooks import Folder, Workbook


@pytest.fixture
def folder(server):
    return Folder(server)


def test_conflicts_are_resolved_side_by_side_and_the_merge_can_be_reverted(server, folder, open_page):
    master = folder.workbook()
    master.sql("a", "SELECT 1")
    master.sql("b", "SELECT 1")
    master.post("/branches", {"name": "team/dev"})
    dev = Workbook(master.api, master.id, "team/dev")
    dev.set_code("a", "SELECT 2")
    dev.set_code("b", "SELECT 2")
    master.set_code("a", "SELECT 3")
    page = open_page(server, f"/merges/{dev.post('/merges', {})['id']}")
    expect(page.get_by_role("note")).to_contain_text("1 conflict to resolve")
    folder.share("onlooker", "viewer")
    combining = open_page(server, page.url, "onlooker").get_by_role("button", name="Edit to combine")
    expect(combining).to_have_attribute("title", "This needs the editor role.")
    page.get_by_role("button", name="Edit to combine").click()
    page.get_by_label("Combined text").fill("SELECT 2 + 3")
    page.get_by_role("button", name="Use combined").click()
    expect(page.get_by_role("button", name="Merge branch")).to_be_enabled()
    page.get_by_role("button", name="Exit merge").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Cancel").click()

    master.edit({"op": "delete", "ids": ["b"]})
    expect(page.get_by_role("button", name="Merge branch")).to_be_disabled()
    page.get_by_role("button", name="Update merge").click()
    page.get_by_role("button", name="b Conflict").click()
    page.get_by_role("button", name="Keep b").click()
    page.get_by_role("button", name="Merge branch").click()
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator(".merge-status")).to_have_text("Merged")
    assert {name: node["code"] for name, node in master.nodes().items()} == {"a": "SELECT 2 + 3", "b": "SELECT 2"}

    page.get_by_role("button", name="Revert").click()
    page.get_by_role("button", name="Revert merge").click()
    expect(page.locator(".merge-status")).to_have_text("Reverted")
    assert {name: node["code"] for name, node in master.nodes().items()} == {"a": "SELECT 3"}
    page.get_by_role("button", name="Open master").click()
    expect(Screen(page).node("a")).to_be_visible()


def test_an_open_merge_follows_its_inputs_and_warns_of_failures_and_readers(server, folder, open_page):
    master = folder.workbook()
    master.import_dataset("numbers", folder.dataset("numbers", {"n": [1]}))
    for name in ("kept", "broken", "dropped"):
        master.sql(name, "SELECT n FROM numbers", saved=True)
    master.succeed("kept")
    folder.workbook("Report").import_dataset("dropped", folder.find("dropped"))
    master.post("/branches", {"name": "dev"})
    dev = Workbook(master.api, master.id, "dev")
    dev.set_code("kept", "SELECT n + 40 AS n FROM numbers")
    dev.set_code("broken", "SELECT missing FROM numbers")
    dev.edit({"op": "delete", "ids": ["dropped"]})
    dev.run("kept", "broken")
    page = open_page(server, f"/merges/{dev.post('/merges', {})['id']}?node=kept")
    data, merge = page.get_by_role("region", name="Data", exact=True), page.get_by_role("button", name="Merge branch")
    expect(data).to_contain_text("41")
    folder.dataset("numbers", {"n": [2]})
    expect(page.get_by_role("note")).to_contain_text("The data of numbers changed")
    expect(data).to_contain_text("Not computed yet")
    expect(merge).to_be_disabled()
    page.get_by_role("button", name="Update merge").click()
    expect(page.get_by_role("note")).to_contain_text("broken failed on dev")
    page.get_by_role("button", name="dropped Deleted").click()
    page.get_by_role("button", name="broken").click()
    expect(data).to_contain_text("missing")
    merge.click()
    expect(page.get_by_role("alertdialog")).to_contain_text("Imports dropped on master")
    page.get_by_role("button", name="Merge anyway").click()
    expect(page.locator(".merge-status")).to_have_text("Merged")


def test_the_menu_creates_switches_and_deletes_and_a_refused_edit_moves_to_a_branch(server, folder, open_page):
    master = folder.workbook()
    master.import_dataset("numbers", folder.dataset("numbers", {"n": [1]}))
    folder.dataset("numbers", {"n": [2]}, branch="trial")
    master.api.call("PUT", f"{master.url}/protection", {"protected": True})
    page = open_page(server, master.url)
    screen = Screen(page)
    screen.open("numbers")
    screen.command("Read from branch")
    page.get_by_role("option", name="trial").click()
    page.get_by_role("dialog", name="master is protected").get_by_label("Name").fill("pinned")
    page.keyboard.press("Enter")
    expect(screen.node("numbers")).to_contain_text("Pinned to trial")
    assert Workbook(master.api, master.id, "pinned").rows("numbers") == [["2"]]
    assert master.rows("numbers") == [["1"]]

    page.keyboard.press("Control+b")
    page.get_by_placeholder("Find or create a branch").fill("child")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Create branch").click()
    page.get_by_role("button", name="Branch: child").click()
    page.get_by_role("menuitem", name="pinned admin").click()
    page.get_by_role("button", name="Branch: pinned").click()
    screen.choose("Delete this branch…")
    page.get_by_role("button", name="Delete branch").click()
    expect(page).not_to_have_url(re.compile("branch="))
    assert [(b["name"], b["parent"]) for b in master.get("/branches")] == [("child", "master"), ("master", None)]
