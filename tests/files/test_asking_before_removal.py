"""The questions before a move, the trash and a deletion, in a browser. No Spark."""

import secrets

from playwright.sync_api import expect

from tests.support.screen import Screen
from tests.support.workbooks import Folder


def row(page, name):
    return page.get_by_role("option", name=name, exact=True)


def answer(page, text, shows):
    question = page.get_by_role("alertdialog")
    expect(question).to_contain_text(shows)
    question.get_by_role("button", name=text, exact=True).click()
    expect(question).to_have_count(0)


def test_the_trash_and_a_deletion_name_the_readers_which_then_say_what_happened(server, open_page):
    folder, name = Folder(server, project="Tidy", user="tidier"), f"old_{secrets.token_hex(3)}"
    dataset = folder.dataset(name, {"id": [1]})
    reader = folder.workbook("Report")
    reader.import_dataset("source", dataset)
    folder.share("lurker", "viewer")
    Folder(server, project="Lurking", user="lurker").workbook().import_dataset("source", dataset)
    screen = Screen(open_page(server, reader.url, "tidier"))
    page = open_page(server, f"/folders/{folder.id}", "tidier")

    row(page, name).click()
    page.keyboard.press("Delete")
    answer(page, "Cancel", f"Report WorkbookImports {name} on master.1 more that you can't view")
    page.get_by_role("button", name="Move to trash").click()
    answer(page, "Move to trash", "Report")
    expect(screen.node("source")).to_contain_text("In the trash")
    page.get_by_role("link", name="Trash").click()
    row(page, name).click()
    page.get_by_role("button", name="Delete for good…").click()
    answer(page, "Delete for good", "Report")
    expect(screen.node("source")).to_contain_text("Dataset deleted")


def test_a_move_offers_the_datasets_and_unsaving_or_deleting_names_their_readers(server, open_page):
    folder = Folder(server)
    target = folder.api.post("/folders", {"name": "team", "folder_id": folder.id})["id"]
    maker = folder.workbook("Maker")
    maker.sql("made", "SELECT 1", saved=True)
    dataset = folder.find("made")
    folder.workbook("Reader").import_dataset("made", dataset)
    page = open_page(server, f"/folders/{folder.id}")
    row(page, "Maker").drag_to(row(page, "team"))
    answer(page, "Move", "Bring the 1 dataset")
    expect(row(page, "made")).to_have_count(0)

    folder.api.post("/resources/move", {"ids": [dataset], "folder_id": folder.id})
    page.goto(maker.url)
    screen = Screen(page)
    page.get_by_role("button", name="Output").click()
    screen.choose("Bring 1 dataset here from other folders")
    expect(page.get_by_text("Saved datasets now go to")).to_be_visible()
    assert folder.api.get(f"/resources/{dataset}")["parent"] == target

    screen.open("made")
    expect(screen.panel.get_by_title("Open Dataset")).to_be_visible()
    screen.canvas.press("Delete")
    answer(page, "Cancel", "Reader")
    screen.panel.get_by_text("Save as dataset").click()
    answer(page, "Stop saving", "Reader")
    expect(screen.panel.get_by_label("Save as dataset")).not_to_be_checked()

    maker.post("/branches", {"name": "dev"})
    pinned = folder.workbook("Pinned")
    pinned.import_dataset("made", dataset)
    pinned.edit({"op": "update", "ids": ["made"], "branch": "dev"})
    page.goto(f"{maker.url}?branch=dev")
    page.get_by_role("button", name="Branch: dev").click()
    screen.choose("Delete this branch…")
    answer(page, "Delete branch", "Pinned")
    expect(page.get_by_role("button", name="Branch: master")).to_be_visible()
