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
