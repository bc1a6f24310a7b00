"""Defining a type, editing in bulk, a conflict, and the form builder, in a browser. No Spark."""

import secrets

from playwright.sync_api import expect

from tests.support.holding import hold_next_request
from tests.support.workbooks import Folder


def test_from_a_dataset_to_an_action_that_a_viewer_submits(server, open_page):
    folder = Folder(server, project="Objects")
    dataset = folder.dataset("tasks", {"id": [1, 2, 3], "name": ["sweep", "mop", "dust"], "state": ["open"] * 3})
    page = open_page(server, f"/datasets/{dataset}")
    dialog, panel = page.get_by_role("dialog"), page.get_by_role("complementary", name="Object")
    rows = page.get_by_role("table", name="Task").locator("tbody tr")

    def click(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    click("Define an object type")
    dialog.get_by_label("Name", exact=True).fill("Task")
    dialog.get_by_label("Title").select_option("name")
    dialog.get_by_label("state is editable").check(force=True)
    click("Define", dialog)
    expect(rows).to_have_text(["1sweepopen", "2mopopen", "3dustopen"])
    url = page.url.removeprefix(server.url)

    for key in "13":
        page.get_by_label(f"Select {key}").check(force=True)
    click("Edit")
    dialog.get_by_role("textbox", name="state").fill("late")
    click("Save", dialog)
    expect(rows).to_have_text(["1sweeplate", "2mopopen", "3dustlate"])
    click("Undo")
    expect(rows).to_have_text(["1sweepopen", "2mopopen", "3dustopen"])

    # Someone else saves first.
    rows.get_by_text("mop").click()
    panel.get_by_label("state").fill("mine")
    version = folder.api.get(f"{url}/object", key="2")["version"]
    edit = {"operation": "modify", "key": "2", "version": version, "values": {"state": "theirs"}}
    folder.api.post(f"{url}/edits", {"edits": [edit]})
    expect(rows.nth(1)).to_have_text("2moptheirs")
    click("Save", panel)
    expect(panel.get_by_role("alert")).to_contain_text("state is now theirs")
    click("Save mine anyway", panel)
    expect(rows.nth(1)).to_have_text("2mopmine")

    folder.share("crew", "viewer")
    page.get_by_role("tab", name="Actions").click()
    click("New action")
    page.get_by_label("Action name").fill("Finish")
    page.get_by_label("Set a property").select_option("state")
    page.get_by_role("group", name="Rule 1").get_by_label("Value").fill("done")
    click("Add criterion")
    criterion = page.get_by_role("group", name="Criterion 1")
    criterion.get_by_label("Source").first.select_option("parameter")
    criterion.get_by_label("Parameter").select_option("Task")
    criterion.get_by_label("Its property").select_option("state")
    criterion.get_by_label("Value").fill("open")
    criterion.get_by_label("Message").fill("Only an open task can be finished.")
    page.get_by_label("Users").fill("crew")
    click("Save action")
    expect(page.get_by_text("For editors, crew")).to_be_visible()

    theirs = open_page(server, f"{url}?key=2", "crew")
    panel = theirs.get_by_role("complementary", name="Object")
    click("Finish", panel)
    expect(panel.get_by_role("textbox")).to_have_count(0)
    click("Submit", theirs)
    expect(theirs.get_by_role("dialog").get_by_role("alert")).to_have_text("Only an open task can be finished.")
    click("Cancel", theirs)
    theirs.get_by_role("cell", name="dust").click()
    expect(panel.get_by_role("heading", name="dust")).to_be_visible()
    click("Finish", panel)
    click("Submit", theirs)
    expect(panel.get_by_role("list", name="Edit history")).to_contain_text("crew edited it with Finish")


def test_nothing_typed_into_an_object_or_an_action_is_lost_or_misdirected(server, open_page):
    folder = Folder(server, project="Objects")
    dataset = folder.dataset("memos", {"id": [1, 2], "name": ["ann", "bo"], "text": ["one\ntwo", "three"]})
    properties = [{"column": "id"}, *({"column": name, "editable": True} for name in ("name", "text"))]
    shape = {"backing": dataset, "key": "id", "title": "name", "properties": properties}
    url = f"/object-types/{folder.api.post('/object-types', {'name': 'Memo', 'folder_id': folder.id, **shape})['id']}"
    page = open_page(server, f"{url}?key=1")
    panel, dialog = page.get_by_role("complementary", name="Object"), page.get_by_role("dialog")
    rows, save = page.get_by_role("table", name="Memo").locator("tbody tr"), panel.get_by_role("button", name="Save")

    release = hold_next_request(page, "**/edits")
    panel.get_by_label("name").fill("Ann")
    save.click()
    panel.get_by_label("text").press("Control+End")
    page.keyboard.type("!")
    release()
    expect(panel.get_by_role("heading", level=3)).to_have_text("Ann")
    save.click()
    expect(panel.get_by_role("button", name="Discard")).to_have_count(0)
    assert folder.api.get(f"{url}/object", key="1")["values"] == {"id": "1", "name": "Ann", "text": "one\ntwo!"}

    page.get_by_role("tab", name="Actions").click()
    page.get_by_role("button", name="New action").click()
    page.get_by_label("Action name").fill("Sign")
    page.get_by_role("button", name="Add parameter").click()
    page.get_by_label("Set a property").select_option("name")
    rule = page.get_by_role("group", name="Rule 1")
    rule.get_by_label("Source").select_option("parameter")
    rule.get_by_label("Parameter").last.select_option("Parameter 2")
    page.get_by_role("group", name="Parameter 2").get_by_label("Name").press("Control+a")
    page.keyboard.type("Memo author")
    page.get_by_role("button", name="Save action").click()
    expect(page.get_by_text("For editors")).to_be_visible()

    page.goto(f"{url}?key=1")
    panel.get_by_role("button", name="Sign").click()
    dialog.get_by_label("Memo author").fill("cy")
    dialog.get_by_label("Memo", exact=True).fill("bo")
    expect(page.get_by_role("option")).to_have_text(["bo2"])
    page.keyboard.press("Enter")
    expect(dialog.locator(".bp6-tag")).to_have_count(2)
    dialog.get_by_role("button", name="Submit").click()
    expect(rows).to_contain_text(["1cy", "2cy"])


def test_leaving_unsaved_edits_asks_first(server, open_page):
    folder = Folder(server, project="Objects")
    dataset = folder.dataset("pets", {"id": [1, 2], "name": ["ann", "bo"]})
    properties = [{"column": "id"}, {"column": "name", "editable": True}]
    shape = {"backing": dataset, "key": "id", "title": "name", "properties": properties}
    url = f"/object-types/{folder.api.post('/object-types', {'name': 'Pet', 'folder_id': folder.id, **shape})['id']}"
    page = open_page(server, f"{url}?key=1")
    panel, question = page.get_by_role("complementary", name="Object"), page.get_by_role("alertdialog")
    rows, name = page.get_by_role("table", name="Pet").locator("tbody tr"), panel.get_by_label("name")
    actions = page.get_by_role("tab", name="Actions")

    def answer(text):
        question.get_by_role("button", name=text).click()
        expect(question).to_have_count(0)

    name.fill("Ann")
    rows.first.click()
    for way_out in rows.last, panel.get_by_role("button", name="Close"), actions:
        way_out.click()
        answer("Stay")
        expect(name).to_have_value("Ann")
    rows.last.click()
    answer("Leave")
    expect(name).to_have_value("bo")

    # A click while it saves takes effect afterwards.
    release = hold_next_request(page, "**/edits")
    name.fill("Bo")
    panel.get_by_role("button", name="Save").click()
    rows.first.click()
    release()
    expect(name).to_have_value("ann")
    expect(rows).to_have_text(["1ann", "2Bo"])

    actions.click()
    page.get_by_role("button", name="New action").click()
    page.get_by_label("Action name").fill("Feed")
    page.get_by_role("tab", name="Edits").click()
    answer("Stay")
    expect(page.get_by_label("Action name")).to_have_value("Feed")


def chores(folder):
    """The address of a type with three objects."""
    dataset = folder.dataset("chores", {"id": [1, 2, 3], "state": ["open"] * 3})
    properties = [{"column": "id"}, {"column": "state", "editable": True}]
    shape = {"backing": dataset, "key": "id", "title": "id", "properties": properties}
    return f"/object-types/{folder.api.post('/object-types', {'name': 'Chore', 'folder_id': folder.id, **shape})['id']}"


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_one_retry_succeeds_after_a_colleague_changed_the_selected_objects(server, open_page):
    folder = Folder(server, project="Objects")
    url = chores(folder)
    parameter = {"name": "Chores", "type": "objects", "object_type": url.split("/")[-1]}
    rule = {"kind": "modify", "parameter": "Chores", "values": {"state": {"source": "static", "value": "done"}}}
    folder.api.post(f"{url}/actions", {"form": {"name": "Finish", "parameters": [parameter], "rules": [rule]}})
    page = open_page(server, url)
    dialog, rows = page.get_by_role("dialog"), page.get_by_role("table", name="Chore").locator("tbody tr")

    def retry(button, confirm, their_edit, result):
        for key in "123":
            page.get_by_label(f"Select {key}").check(force=True)
        press(page, button)
        if button == "Edit":
            dialog.get_by_role("textbox", name="state").fill("mine")
        for key, operation in [("1", "modify"), ("2", their_edit)]:
            version = folder.api.get(f"{url}/object", key=key)["version"]
            edit = {"operation": operation, "key": key, "version": version, "values": {"state": "theirs"}}
            folder.api.post(f"{url}/edits", {"edits": [edit]})
        press(dialog, confirm)
        expect(dialog.get_by_role("alert")).to_contain_text("It now has state: theirs.")
        press(dialog, confirm)
        expect(rows).to_have_text(result)
        expect(dialog).to_have_count(0)

    retry("Finish", "Submit", "modify", ["1done", "2done", "3done"])
    retry("Edit", "Save", "delete", ["1mine", "3mine"])


def test_resetting_a_created_object_asks_first(server, open_page):
    folder = Folder(server, project="Objects")
    url = chores(folder)
    folder.api.post(f"{url}/edits", {"edits": [{"operation": "create", "key": "4", "values": {"state": "mine"}}]})
    page = open_page(server, f"{url}?key=4")
    dialog, rows = page.get_by_role("dialog"), page.get_by_role("table", name="Chore").locator("tbody tr")
    press(page, "Reset to source")
    expect(dialog).to_contain_text("Resetting deletes it")
    expect(rows).to_have_count(4)
    press(dialog, "Reset")
    expect(rows).to_have_count(3)


def test_a_writeback_that_is_behind_its_source_can_be_built_from_the_types_page(server, open_page):
    folder = Folder(server, project="Objects")
    page = open_page(server, chores(folder))
    build = page.get_by_role("button", name="Build", exact=True)
    build.click()
    expect(build).to_have_count(0)
    folder.dataset("chores", {"id": [1], "state": ["new"]})
    expect(page.get_by_text("Out of date")).to_be_visible()
    build.click()
    expect(page.get_by_text("Out of date")).to_have_count(0)

    page.get_by_role("link", name="chore_writeback").click()
    press(page, "Restricted")
    page.get_by_text("Only for those who can view chores").click()
    expect(page.get_by_role("button", name="Not restricted")).to_be_visible()


def test_a_type_whose_dataset_was_deleted_is_given_another(server, open_page):
    folder = Folder(server, project="Objects")
    url = chores(folder)
    folder.api.post(f"{url}/edits", {"edits": [{"operation": "create", "key": "4", "values": {"state": "mine"}}]})
    page, backing = open_page(server, url), folder.find("chores")
    for step in ("trash", "delete"):
        folder.api.post(f"/resources/{step}", {"ids": [backing]})
    folder.dataset(name := f"fresh_{secrets.token_hex(3)}", {"id": [9], "state": ["new"]})
    expect(page.get_by_role("alert")).to_contain_text("The backing dataset of Chore was deleted for good.")
    press(page, "Choose another dataset…")
    press(page, "Backing dataset")
    page.get_by_placeholder("Search everywhere").fill(name)
    page.get_by_role("option", name=name).dblclick()
    expect(page.get_by_label("state is editable")).to_be_checked()
    press(page, "Save")
    expect(page.get_by_role("table", name="Chore").locator("tbody tr")).to_have_text(["9new", "4mine"])
