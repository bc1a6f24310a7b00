import base64
import threading

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission
from django.db.migrations.loader import MigrationLoader

from catalog import sharing
from notifications import delivery, inbox, notify, webhooks
from notifications.models import Delivery, Webhook
from tests.support.certificates import Authority
from tests.support.receivers import HookServer, MailServer

ADDRESS = "viewer@example.com"


@pytest.fixture
def mail(site, settings):
    inbox.set_email(site.viewer, ADDRESS, wanted=True)
    with MailServer() as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", server.port, False
        yield server


@pytest.fixture
def hooks(site):
    with HookServer() as server:
        Webhook.objects.create(name="Plain", url=f"{server.url}/plain", user=site.viewer)
        yield server


def tell(site, title, body=""):
    notify(
        [site.viewer], title=title, body=body, url="/health", about=[site.project.pk], webhooks=Webhook.objects.all()
    )


def deliver():
    delivery.send_emails()
    delivery.call_webhooks()


def test_users_text_stays_text_in_mail_and_in_slack(site, mail, hooks):
    Webhook.objects.create(name="Slack", url=f"{hooks.url}/slack", format="slack", user=site.viewer)
    tell(site, "Späť\r\nBcc: x@example.com", "<!channel> & <http://example.com|click>")
    deliver()
    [message] = mail.messages
    assert (message["Subject"], message["Bcc"], message.get_content_type()) == (
        "Späť Bcc: x@example.com",
        None,
        "text/plain",
    )
    assert "http://localhost:8000/health" in message.get_content()
    sent = dict(hooks.calls)
    assert sent["/plain"]["body"] == "<!channel> & <http://example.com|click>"
    assert sent["/slack"]["text"].splitlines()[1] == "&lt;!channel&gt; &amp; &lt;http://example.com|click&gt;"


def test_a_failed_delivery_is_retried_later_and_in_order(site, mail, hooks, later):
    mail.refusals, hooks.statuses = ["451 Try later"], [302]
    tell(site, "Failing")
    tell(site, "Recovered")
    deliver()
    deliver()
    assert (mail.messages, len(hooks.calls)) == ([], 1)
    later(seconds=31)
    deliver()
    later(days=1)
    deliver()
    assert mail.subjects(ADDRESS) == ["Failing", "Recovered"]
    assert [(path, sent["title"]) for path, sent in hooks.calls] == [
        ("/plain", title) for title in ("Failing", "Failing", "Recovered")
    ]


def test_a_message_that_is_rejected_holds_up_no_other(site, mail, hooks):
    mail.refusals, hooks.statuses = ["554 Spam"], [400]
    tell(site, "First")
    tell(site, "Second")
    deliver()
    assert (mail.subjects(ADDRESS), hooks.calls[-1][1]["title"]) == (["Second"], "Second")
    assert Delivery.objects.filter(state="failed").count() == 2


def test_delivery_is_given_up_in_the_end(site, hooks, later):
    hooks.statuses = [503] * 100
    tell(site, "Failing")
    for _ in range(delivery.MAX_ATTEMPTS + 2):
        deliver()
        later(hours=1)
    assert (len(hooks.calls), Delivery.objects.get().error) == (delivery.MAX_ATTEMPTS, "The answer was HTTP 503.")


def test_rights_are_checked_again_at_delivery(site, mail, hooks):
    tell(site, "Failing")
    sharing.set_role(site.owner, site.project, site.viewer, None)
    deliver()
    assert (mail.messages, hooks.calls) == ([], [])
    assert [one.state for one in Delivery.objects.all()] == ["withheld"] * 2


def test_no_mail_is_queued_without_a_mail_server_or_against_the_users_wish(site, mail, settings):
    inbox.set_email(site.viewer, ADDRESS, wanted=False)
    tell(site, "Unwanted")
    inbox.set_email(site.viewer, ADDRESS, wanted=True)
    settings.EMAIL_HOST = ""
    tell(site, "No server")
    assert (Delivery.objects.count(), site.heard(site.viewer)) == (0, ["Unwanted", "No server"])


def test_old_messages_are_forgotten(site, later):
    tell(site, "Old")
    later(days=89)
    tell(site, "New")
    later(days=2)
    inbox.forget_old()
    assert site.heard(site.viewer) == ["New"]


def test_only_a_superuser_sets_up_and_tries_a_webhook(site, hooks, client, admin_user):
    page, backend = "/admin/notifications/webhook/", "django.contrib.auth.backends.ModelBackend"
    form = {"name": "Chat", "url": f"{hooks.url}/chat", "format": "slack", "user": site.owner.pk, "active": "on"}
    site.editor.is_staff = True
    site.editor.save()
    site.editor.user_permissions.set(Permission.objects.all())
    client.force_login(site.editor, backend)
    assert client.post(f"{page}add/", form).status_code == 403
    client.force_login(admin_user, backend)
    assert "Enter a valid URL" in client.post(f"{page}add/", form | {"url": "not a url"}).text
    client.post(f"{page}add/", form)
    client.post(page, {"action": "send_test", "_selected_action": Webhook.objects.get(name="Chat").pk})
    deliver()
    assert [(path, sent["text"]) for path, sent in hooks.calls] == [("/chat", "A test message from Flintbook")]
    assert "A test message" in client.get("/admin/notifications/delivery/").text


@pytest.mark.parametrize(
    ("trusted", "password", "error"), [(False, "secret", "CERTIFICATE_VERIFY_FAILED"), (True, "mistyped", "535")]
)
def test_no_mail_goes_to_an_unknown_certificate_or_past_a_wrong_password(
    site, mail, settings, tmp_path, monkeypatch, trusted, password, error
):
    authority = Authority(tmp_path)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    with MailServer(authority.issue().context(), ("flint", "secret")) as strict:
        settings.EMAIL_PORT, settings.EMAIL_USE_TLS = strict.port, True
        settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "flint", password
        tell(site, "Failing")
        deliver()
    stored = Delivery.objects.get()
    assert (strict.messages, stored.state, error in stored.error, password in stored.error) == (
        [],
        "pending",
        True,
        False,
    )


def test_an_answer_that_never_ends_is_cut_off_and_tried_again(site, hooks, monkeypatch):
    monkeypatch.setattr(webhooks, "WEBHOOK_TIMEOUT_SECONDS", 0.5)
    Webhook.objects.update(url=f"{hooks.url}/hang")
    # Without a limit, this would be the answer's end.
    (release := threading.Timer(20, hooks.released.set)).start()
    tell(site, "Failing")
    deliver()
    release.cancel()
    assert Delivery.objects.values_list("state", "error").get() == (
        "pending",
        "There was no answer within 0.5 seconds.",
    )


def test_a_webhooks_password_is_sent_as_a_login_and_shown_nowhere(site, hooks, client, admin_user):
    Webhook.objects.all().delete()
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    page, host = "/admin/notifications/webhook", hooks.url.removeprefix("http://")
    form = {"name": "Chat", "url": f"http://bot:hunter2%40@{host}/a@b?c=d", "format": "json", "user": site.owner.pk}
    shown = [client.post(f"{page}/add/", form | {"name": ""}).text]
    for mistyped in ("hunter2/x", "hunter2#x", "1#hunter2", "x@hunter2 "):
        shown.append(client.post(f"{page}/add/", form | {"url": f"http://bot:{mistyped}@{host}/"}).text)
    client.post(f"{page}/add/", form)
    change = f"{page}/{Webhook.objects.get().pk}/change/"
    shown.append(client.get(change).text)
    assert not any("hunter2" in text for text in shown)

    assert f'value="http://****@{host}/a@b?c=d"' in shown[-1]
    assert "password again" in client.post(change, form | {"url": "http://****@127.0.0.1/"}).text
    client.post(change, form | {"url": f"http://****@{host}/e@f?g=h", "active": "on"})
    tell(site, "Failing")
    deliver()
    assert hooks.calls[0][0] == "/e@f?g=h"
    assert hooks.authorizations == [f"Basic {base64.b64encode(b'bot:hunter2@').decode()}"]


def test_no_error_quotes_a_webhooks_password(site, hooks):
    Webhook.objects.update(url=hooks.url.replace("//", "//bot:hunter2#x@"))
    tell(site, "Failing")
    deliver()
    assert "hunter2" not in Delivery.objects.get().error

    Delivery.objects.update(error="nonnumeric port: 'hunter2@example.com'")
    [migration] = [one for (_, name), one in MigrationLoader(None).disk_migrations.items() if "hide_passwords" in name]
    migration.operations[0].code(apps, None)
    assert "hunter2" not in Delivery.objects.get().error


def test_each_task_says_when_it_is_next_due(site, hooks):
    assert (delivery.call_webhooks(), inbox.forget_old()) == (None, None)
    hooks.statuses = [503]
    tell(site, "Failing")
    tell(site, "Recovered")
    due = delivery.call_webhooks()
    first = Delivery.objects.earliest("pk")
    assert (due, first.attempts) == (first.due_at, 1)
    assert inbox.forget_old() == first.message.created_at + inbox.KEPT_FOR
