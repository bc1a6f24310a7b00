"""A real server, with real receivers on loopback."""

import pytest
from playwright.sync_api import expect

from tests.support.certificates import Authority
from tests.support.clock import ClockedServer
from tests.support.receivers import HookServer, MailServer
from tests.support.server import Server, eventually
from tests.support.workbooks import Folder

LOGIN = ("flint", "correct horse")
TELL = """
from django.contrib.auth.models import User
from notifications import notify
from notifications.models import Webhook
admin = User.objects.get(username="admin")
for name in {names!r}:
    user = User.objects.create(username=name, email=name + "@example.com")
    hook = Webhook.objects.create(name=name, url={url!r} + "/" + name, user=admin)
    notify([user], title="News", url="/health", about=[], webhooks=[hook])
"""
STATUS_CHECK = {"rule": {"kind": "schedule_status"}}


@pytest.fixture
def receivers(tmp_path, monkeypatch):
    authority = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    with MailServer(authority.issue().context(), LOGIN) as mail, HookServer() as hooks:
        settings = {"EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": mail.port, "EMAIL_USER": LOGIN[0]}
        yield mail, hooks, settings | {"EMAIL_PASSWORD": LOGIN[1]}


def refused_schedule(server):
    """Its workbook is in the trash, so that its runs need no Spark."""
    folder = Folder(server)
    book = folder.workbook()
    book.import_dataset("orders", folder.dataset("orders", {"id": [1]}))
    book.sql("total", "SELECT count(*) AS n FROM orders", saved=True)
    conditions = [{"kind": "time", "cron": "0 9 * * *"}, {"kind": "data"}]
    definition = {
        "name": "Totals",
        "build": {"datasets": [folder.find("total")]},
        "trigger": {"conditions": conditions},
    }
    schedule = folder.api.post("/schedules", definition)["id"]
    folder.api.post("/health/checks", {"datasets": definition["build"]["datasets"], "definitions": [STATUS_CHECK]})
    folder.api.post("/resources/trash", {"ids": [book.id]})
    return folder, schedule


def runs_of(api, schedule):
    return [run["status"] for run in api.get(f"/schedules/{schedule}/runs")["items"]]


def test_mail_goes_over_starttls_with_a_login_and_links_to_the_port_in_use(tmp_path, receivers):
    mail, hooks, settings = receivers
    with Server(tmp_path, **settings) as server:
        server.shell(TELL.format(names=["ada"], url=hooks.url))
        eventually(lambda: mail.messages and hooks.calls, 30)
    assert mail.subjects("ada@example.com") == ["News"]
    assert mail.messages[0].get_content().strip() == hooks.calls[0][1]["url"] == f"{server.url}/health"


def test_receivers_that_hang_hold_up_no_other_delivery_and_no_schedule(tmp_path, receivers):
    mail, hooks, settings = receivers
    hanging = [f"hang{number}" for number in range(4)]
    mail.hangs_on |= {f"{name}@example.com" for name in hanging}
    with Server(tmp_path, **settings) as server:
        folder, schedule = refused_schedule(server)
        server.shell(TELL.format(names=[*hanging, "ada"], url=hooks.url))
        try:
            eventually(lambda: mail.hanging and hooks.calls, 30)
            folder.dataset("orders", {"id": [2]})
            eventually(lambda: runs_of(folder.api, schedule), 30)
            eventually(lambda: mail.subjects("ada@example.com") and "/ada" in dict(hooks.calls), 30)
        finally:
            mail.hangs_on.clear()
            hooks.released.set()
    assert "Traceback" not in server.log.read_text()


def test_a_restored_home_fires_and_sends_nothing_until_an_admin_resumes_it(tmp_path, receivers, open_page):
    mail, hooks, settings = receivers
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with Server(tmp_path, **settings) as original:
        folder, schedule = refused_schedule(original)
        folder.share("viewer", "viewer")
    original.shell(TELL.format(names=["ada"], url=hooks.url))
    original.cli("backup", tmp_path / "backup")
    server = ClockedServer(elsewhere, **settings)
    said = server.cli("restore", tmp_path / "backup").stdout
    server.move_clock(days=1)
    with server:
        api = server.api()
        # Each task has then had its first turn.
        eventually(
            lambda: (
                {"scheduler", "email", "webhooks"} <= {beat["name"] for beat in api.get("/heartbeats") if beat["alive"]}
            )
        )
        shown = api.get(f"/schedules/{schedule}")
        assert (runs_of(api, schedule), mail.messages, hooks.calls) == ([], [], [])
        assert "flintbook resume" in said
        assert (shown["server_paused"], shown["next_times"]) == (True, [])
        assert "are paused" in api.get("/health/checks")["checks"][0]["latest"]["message"]
        assert "Only an admin" in server.cli("resume", "--user", "viewer", exit_code=2).stderr

        page = open_page(server, f"/schedules/{schedule}")
        expect(page.get_by_text("Server paused")).to_have_count(2)
        expect(page.get_by_text("Scheduler paused")).to_be_visible()
        page.get_by_role("button", name="Resume the server").click()
        expect(page.get_by_role("list", name="History")).to_contain_text("that makes total is in the trash")
        expect(page.get_by_text("paused")).to_have_count(0)
        page.get_by_role("button", name="Notifications").click()
        expect(page.get_by_text("The schedule “Totals” can't run")).to_be_visible()
        eventually(lambda: mail.messages and hooks.calls)
        assert server.json("resume") == {"resumed": False}
