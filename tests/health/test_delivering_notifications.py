import pytest
from django.contrib.auth.models import Permission

from catalog import sharing
from notifications import delivery, inbox, notify
from notifications.models import Delivery, Webhook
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
