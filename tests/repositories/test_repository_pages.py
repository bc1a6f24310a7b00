import re

from playwright.sync_api import expect

from tests.support.git import GitFolder

README = "# Delays\n\n[The code](src/clean.py) <script>alert(1)</script> [bad](javascript:alert(1))\n"


def test_create_browse_review_merge_and_revert(place, open_page):
    page = open_page(place.server, f"/folders/{place.folder}")
    tree, panel = page.get_by_role("navigation", name="File tree"), page.get_by_role("tabpanel")

    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    def tab(name):
        page.get_by_role("tab", name=name).click()
        expect(panel).to_have_attribute("aria-label", name)

    press("New")
    page.get_by_role("menuitem", name="Code repository").click()
    page.get_by_role("dialog").get_by_label("Name").fill("my code")
    press("Create")
    expect(panel.get_by_role("heading", name="my code")).to_be_visible()

    press("Clone")
    url = page.get_by_label("Clone command").input_value().removeprefix("git clone ")
    press("Close")
    GitFolder(place.disk)("clone", url.replace("//", f"//admin:{place.token}@"))
    clone = GitFolder(place.disk / "my-code")
    clone.commit({"README.md": README, "src/clean.py": "def clean():\n    return 1\n", "logo.png": b"\0"}, "Start")
    clone("push")

    # The push shows by itself, and the README's HTML and script link do nothing.
    expect(panel.locator("article")).to_contain_text("<script>alert(1)</script>")
    expect(panel.get_by_role("link", name="The code")).to_have_attribute("href", re.compile("path=src%2Fclean.py$"))
    expect(panel.locator("article a", has_text="bad")).to_have_attribute("href", "")
    tree.get_by_role("link", name="logo.png").click()
    expect(panel).to_contain_text("This is a binary file.")
    tree.get_by_role("link", name="src").click()
    tree.get_by_role("link", name="clean.py").click()
    expect(page.get_by_label("File contents").locator("span", has_text="def")).to_be_visible()

    clone("switch", "-c", "fix/two")
    clone.commit({"src/clean.py": "def clean():\n    return 2\n"}, "Return two")
    clone("push", "origin", "fix/two")
    tab("Branches")
    panel.get_by_role("link", name="Review").click()
    expect(page.get_by_role("region", name="src/clean.py")).to_contain_text("return 2")

    # What arrives during a review has to be looked at first.
    clone.empty_commits("fix/two", 55, clone("rev-parse", "HEAD"))
    clone("push", "origin", "fix/two")
    expect(page.get_by_role("button", name="Merge", exact=True)).to_be_disabled()
    press("Review again")
    expect(panel).to_contain_text("56 commits · fast-forward")
    press("Merge")
    expect(panel).to_contain_text("master has every commit of fix/two.")
    press("Delete branch…")
    press("Delete")
    expect(page.get_by_role("table", name="Branches").get_by_role("row")).to_have_count(2)

    tab("Commits")
    expect(page.get_by_role("table", name="Commits").get_by_role("row")).to_have_count(51)
    press("Older")
    panel.get_by_role("link", name="Start").click()
    press("Revert…")
    press("Revert")
    expect(page.get_by_role("alertdialog")).to_contain_text("the same parts of src/clean.py.")
    press("Cancel")
    page.go_back()
    panel.get_by_role("link", name="Return two").click()
    press("Revert…")
    press("Revert")
    expect(panel.get_by_role("heading", name='Revert "Return two"')).to_be_visible()
    clone("fetch")
    assert clone("show", "origin/master:src/clean.py").endswith("return 1")


def test_two_people_write_a_package_in_the_browser(served, open_page):
    served.server.cookies("grace")
    served.api.call("PUT", f"/resources/{served.id}/rights", {"name": "grace", "role": "editor"})
    ada, grace = (open_page(served.server, f"/repositories/{served.id}", user) for user in ("admin", "grace"))

    def press(page, name):
        page.get_by_role("button", name=name, exact=True).click()

    def write(page, *lines, label="File text"):
        page.get_by_label(label).press("ControlOrMeta+a")
        page.keyboard.insert_text("\n".join(lines))

    def commit(page):
        press(page, "Commit…")
        press(page, "Commit")

    def shows(page, *lines, label="File contents"):
        expect(page.get_by_label(label).locator(".cm-line")).to_have_text(lines)

    press(ada, "New file")
    ada.get_by_label("File path").fill("readme.md")
    write(ada, "VAT = 20", "pass", "FEE = 1")
    commit(ada)
    expect(ada.get_by_role("dialog")).to_contain_text("There is already README.md")
    press(ada, "Cancel")
    ada.get_by_label("File path").fill("retail/__init__.py")
    expect(ada.get_by_label("File text").locator("span", has_text="pass")).to_be_visible()
    ada.reload()
    shows(ada, "VAT = 20", "pass", "FEE = 1", label="File text")
    ada.get_by_label("File text").press("ControlOrMeta+s")
    ada.get_by_label("Message").press("Enter")
    shows(ada, "VAT = 20", "pass", "FEE = 1")

    # The commit reaches the other page by itself, and edits of different lines are merged.
    grace.get_by_role("link", name="retail").click()
    grace.get_by_role("link", name="__init__.py").click()
    for page in (ada, grace):
        press(page, "Edit")
    write(ada, "VAT = 21", "pass", "FEE = 1")
    write(grace, "VAT = 20", "pass", "FEE = 2")
    commit(ada)
    expect(grace.get_by_role("tabpanel")).to_contain_text("This file has changed on master since you began.")
    commit(grace)
    for page in (ada, grace):
        shows(page, "VAT = 21", "pass", "FEE = 2")
        press(page, "Edit")

    write(ada, "VAT = 22", "pass", "FEE = 3")
    write(grace, "VAT = 23", "pass", "FEE = 2")
    commit(ada)
    shows(ada, "VAT = 22", "pass", "FEE = 3")
    grace.get_by_role("link", name="README.md").click()
    grace.get_by_role("navigation", name="Not committed").get_by_role("link").click()
    commit(grace)
    press(grace, "Resolve…")
    press(grace, "Edit to combine")
    shows(grace, "VAT = 23", "pass", "FEE = 3", label="Combined text")
    write(grace, "VAT = 22, 23", "pass", "FEE = 3", label="Combined text")
    press(grace, "Save combined")
    for page in (ada, grace):
        shows(page, "VAT = 22, 23", "pass", "FEE = 3")
    expect(grace.get_by_role("navigation", name="Not committed")).to_have_count(0)

    # A draft outlives its file, and a discarded one can be had back.
    press(grace, "Edit")
    write(grace, "VAT = 0")
    press(grace, "Discard")
    press(grace, "Undo")
    press(ada, "Rename…")
    ada.get_by_label("Path", exact=True).fill("retail/tax.py")
    press(ada, "Commit")
    expect(grace.get_by_role("link", name="tax.py")).to_be_visible()
    commit(grace)
    press(grace, "Add it again")
    shows(grace, "VAT = 0")

    press(ada, "Delete…")
    ada.get_by_label("Message").fill("Drop the tax")
    ada.get_by_text("Commit to a new branch").click()
    ada.get_by_label("Branch name").fill("tidy")
    press(ada, "Delete")
    expect(ada.get_by_label("Branch", exact=True)).to_have_value("tidy")
    assert served.on_disk("log", "-1", "--format=%s", "--name-status", "tidy") == "Drop the tax\n\nD\tretail/tax.py"
    assert served.on_disk("log", "--format=%an: %s", "master").split("\n")[:3] == [
        "grace: Add retail/__init__.py",
        "admin: Rename retail/__init__.py to retail/tax.py",
        "grace: Edit retail/__init__.py",
    ]
