"""An owner protects master, and an editor's change reaches it through a branch and a review of the data."""

import re

from playwright.sync_api import expect

from tests.support.screen import RUN_TIMEOUT, Screen
from tests.support.workbooks import Folder

FILTER = "SELECT * FROM flights WHERE delay > {}"


def test_protect_and_merge(server, open_page, tmp_path):
    folder = Folder(server)
    folder.share("erin", "editor")
    master = folder.workbook("Delays")
    flights = {"flight": ["AA1", "BA2", "DL3", "UA4"], "delay": [5, 20, 45, 90]}
    master.import_dataset("flights", folder.dataset("flights", flights))
    master.sql("late", FILTER.format(15), saved=True)
    master.sql("worst", "SELECT min(delay) AS least FROM late", saved=True)
    master.succeed()

    owner = open_page(server, master.url)
    owner.get_by_role("button", name="Branch: master").click()
    owner.get_by_role("button", name="Branch settings").click()
    owner.get_by_text("Protect this branch").click()
    expect(owner.get_by_role("note")).to_contain_text("master is protected")
    owner.keyboard.press("Escape")

    # The editor can't edit, run, unprotect or move it, or upload over its output.
    editor = open_page(server, master.url, "erin")
    screen, as_erin = Screen(editor), master.seen_by(server.api("erin"))
    expect(editor.get_by_role("note")).to_contain_text("Run is off")
    expect(editor.get_by_role("button", name="Run all", exact=True)).to_be_disabled()
    editor.keyboard.press("Control+b")
    editor.get_by_role("button", name="Branch settings").click()
    expect(editor.get_by_label("Protect this branch")).to_be_disabled()
    editor.keyboard.press("Escape")
    as_erin.edit({"op": "delete", "ids": ["late"]}, status=403)
    as_erin.post("/runs", {"scope": "all"}, status=403)
    as_erin.api.call("PUT", f"{master.url}/protection", {"protected": False}, status=403)
    home = as_erin.api.get("/me")["home_id"]
    as_erin.api.post("/resources/move", {"ids": [master.id], "folder_id": home}, status=403)
    (tmp_path / "forged.csv").write_text("flight,delay\nXX0,0\n")
    refusal = server.cli("upload", tmp_path / "forged.csv", f"{folder.path}/late", "--user", "erin", exit_code=2)
    assert "one producer" in refusal.stderr

    # What she types moves to a branch.
    screen.open("late")
    screen.set_code(FILTER.format(30))
    editor.get_by_role("button", name="Continue on a branch").click()
    editor.get_by_role("dialog").get_by_label("Name").fill("half-hour")
    editor.keyboard.press("Enter")
    expect(editor).to_have_url(re.compile("branch=half-hour"))
    screen.wait("late", "stale")
    expect(screen.editor).to_have_text(FILTER.format(30))
    assert master.nodes()["late"]["code"] == FILTER.format(15)

    editor.get_by_role("button", name="Branch: half-hour").click()
    editor.get_by_role("menuitem", name="Preview merge").click()
    editor.get_by_label("Title").fill("Late means half an hour")
    editor.get_by_role("button", name="Request merge").click()
    expect(editor.get_by_label("Discussion")).to_contain_text("erin requested the merge")
    expect(editor.get_by_role("note")).to_contain_text("only an owner can merge")
    expect(editor.get_by_role("button", name="Merge branch")).to_be_disabled()

    owner.get_by_role("button", name="Branch: master").click()
    owner.get_by_role("menuitem", name="Merge requests").click()
    owner.get_by_role("link", name="Late means half an hour").click()
    expect(owner.get_by_label("Changes").first).to_contain_text("delay > 30")
    owner.get_by_role("button", name="Run Affected").click()
    expect(owner.get_by_role("img", name="Computed", exact=True)).to_have_count(2, timeout=RUN_TIMEOUT)
    data = owner.get_by_role("region", name="Data", exact=True)
    expect(data).to_contain_text("BA2")
    expect(data).not_to_contain_text("DL3")
    assert master.rows("worst") == [["20"]]

    owner.get_by_label("Comment").fill("Only BA2 drops out.")
    owner.get_by_role("button", name="Comment").click()
    expect(editor.get_by_label("Discussion")).to_contain_text("Only BA2 drops out.")
    owner.get_by_role("button", name="Approve").click()
    owner.get_by_role("button", name="Merge branch").click()
    owner.get_by_role("button", name="Merge", exact=True).click()
    expect(editor.locator(".merge-status")).to_have_text("Merged")

    # Master has the new code and the data that was reviewed, without another run.
    assert master.nodes()["late"]["code"] == FILTER.format(30)
    assert master.rows("worst") == [["45"]]
    assert not any(state["stale"] for state in master.get("/states").values())
