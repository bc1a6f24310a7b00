"""A failed build, a stale dataset and a blocked bad batch each reach a watcher."""

import pytest
from playwright.sync_api import expect

from tests.lineage.screen import LineageScreen
from tests.support.clock import ClockedServer
from tests.support.holding import hold_next_request
from tests.support.receivers import HookServer, MailServer
from tests.support.server import eventually
from tests.support.workbooks import Folder

ADDRESS = "wanda@example.com"
WEBHOOK = """
from django.contrib.auth.models import User
from notifications.models import Webhook
Webhook.objects.create(name="Chat", url={url!r}, user=User.objects.get(username="wanda"))
"""
FAILED = "Failing: Job status on broken"
BLOCKED = "Blocked a bad batch: Primary key: id on doubled"
STALE = "Failing: Time Since Last Updated on flights"
RECOVERED = "Recovered: Time Since Last Updated on flights"


@pytest.fixture
def world(tmp_path):
    with MailServer() as mail, HookServer() as hooks:
        with ClockedServer(tmp_path, EMAIL_HOST="127.0.0.1", EMAIL_PORT=mail.port, EMAIL_TLS=0) as server:
            yield server, mail, hooks
        assert "Traceback" not in server.log.read_text(), server.log.read_text()


def test_trouble_reaches_a_watcher(world, open_page):
    server, mail, hooks = world
    folder = Folder(server)
    folder.share("wanda", "viewer")
    server.shell(WEBHOOK.format(url=hooks.url))
    flights = folder.dataset("flights", {"id": [1, 2]})
    book = folder.workbook()
    book.import_dataset("flights", flights)
    book.sql("broken", "SELECT nothing FROM flights", saved=True)
    book.sql("doubled", "SELECT id FROM flights UNION ALL SELECT 2", saved=True)
    book.sql("report", "SELECT * FROM doubled", saved=True)
    doubled = folder.find("doubled")

    # In Data Lineage, one check goes on two datasets and into a new group. Another goes on the upload.
    page = open_page(server, f"/lineage?workbook={book.id}")
    lineage = LineageScreen(page)
    lineage.select("broken", "report")
    panel = lineage.panel("Health")
    panel.get_by_label("Kind of check").select_option("Job status")
    release = hold_next_request(page, "**/api/resources/*")
    lineage.button("Create Group").click()
    page.get_by_label("Group name").fill("Flight checks")
    # Until the datasets' folder is known, the group would go where the viewer can't see it.
    expect(lineage.button("Create")).to_be_disabled()
    release()
    lineage.button("Create").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    lineage.button("Add check to 2 datasets").click()
    expect(lineage.node("broken")).to_contain_text("Waiting")
    lineage.button("Fit").click()
    lineage.select("flights")
    panel.get_by_label("Kind of check").select_option("Time Since Last Updated")
    panel.get_by_label("At most", exact=True).fill("13")
    lineage.button("Add check to 1 dataset").click()
    expect(lineage.node("flights")).to_contain_text("Passing")

    # On its Health tab, a dataset gets a blocking check before it is first built.
    tab = open_page(server, f"/datasets/{doubled}?tab=health")
    tab.get_by_role("button", name="Add check").click()
    tab.get_by_label("Kind of check").select_option("Primary key")
    tab.get_by_label("Column 1").fill("id")
    tab.get_by_text("Blocking: data that fails").click()
    tab.get_by_label("Group", exact=True).select_option("Flight checks")
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("row", name="Primary key")).to_contain_text("There is no data yet")

    # A viewer gives her address and watches the group.
    watcher = open_page(server, "/account", "wanda")
    watcher.get_by_label("Email address").fill(ADDRESS)
    watcher.get_by_role("button", name="Save").click()
    expect(watcher.get_by_text("Saved.")).to_be_visible()
    watcher.get_by_role("link", name="Data Health").click()
    watcher.get_by_role("link", name="Flight checks").click()
    watcher.get_by_role("button", name="Watch", exact=True).click()
    watcher.get_by_role("menuitem", name="All failures").click()
    expect(watcher.get_by_text("Watched by admin, wanda")).to_be_visible()

    lineage.select("broken", "report")
    lineage.preview("All ancestor datasets")
    lineage.button("Run build").click()
    expect(lineage.button("Retry")).to_be_visible(timeout=240_000)
    expect(lineage.panel("Builds")).to_contain_text("2 failed, 1 aborted")
    ended = folder.api.get(f"/builds/{folder.api.get('/builds')['items'][0]['id']}")
    jobs = {job["name"]: job for job in ended["jobs"]}
    assert [jobs[name]["status"] for name in ("broken", "doubled", "report")] == ["failed", "failed", "aborted"]
    assert "doubled was blocked by the check “Primary key: id”" in str(jobs["report"])
    assert folder.api.get(f"/datasets/{doubled}")["head"] is None
    expect(lineage.node("broken")).to_contain_text("Failing")
    expect(lineage.node("doubled")).to_contain_text("Blocked")

    watcher.get_by_role("button", name="Notifications, 2 unread").click()
    expect(watcher.get_by_role("link", name=FAILED)).to_be_visible()
    watcher.get_by_role("link", name=BLOCKED).click()
    expect(watcher.get_by_role("table", name="Failing rows").locator("td:last-child")).to_have_text(["2", "2"])

    # Nothing builds, and the limit passes. The first attempts to say so fail, and a restart loses nothing.
    eventually(lambda: len(mail.messages) == len(hooks.calls) == 2)
    mail.refusals, hooks.statuses = ["451 Try later"], [503]
    server.move_clock(hours=13, minutes=1)
    expect(watcher.get_by_role("button", name="Notifications, 2 unread")).to_be_visible()
    eventually(lambda: not mail.refusals and not hooks.statuses)
    server.stop()
    server.move_clock(minutes=1)
    (upload := server.home.parent / "flights.csv").write_text("id\n3\n")
    server.cli("upload", upload, f"{folder.path}/flights")
    server.start()

    eventually(lambda: RECOVERED in mail.subjects(ADDRESS) and hooks.calls[-1][1]["title"] == RECOVERED)
    for titles in (mail.subjects(ADDRESS), [*{sent["id"]: sent["title"] for _, sent in hooks.calls}.values()]):
        assert (sorted(titles[:2]), titles[2:]) == ([BLOCKED, FAILED], [STALE, RECOVERED])
    expect(watcher.get_by_role("button", name="Notifications, 3 unread")).to_be_visible()
