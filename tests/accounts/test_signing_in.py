from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from django.utils import timezone

from accounts import links, trust
from accounts.models import ApiToken, SignInLink
from live import views
from tests.support.open_pages import committing

PASSWORD = "correct horse battery"
NEW_PASSWORD = {"new_password1": "staple the flint", "new_password2": "staple the flint"}


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada", password=PASSWORD, is_staff=True)


def is_signed_in(client):
    return client.get("/api/me").status_code == 200


@pytest.mark.parametrize(("wanted", "reached"), [("/trash?a=1", "/trash?a=1"), ("//elsewhere.invalid/", "/")])
def test_signing_in_leads_only_to_our_own_pages(ada, client, wanted, reached):
    assert client.post("/sign-in", {"username": "ada", "password": PASSWORD, "next": wanted}).url == reached
    assert is_signed_in(client)
    client.post("/sign-out")
    assert not is_signed_in(client)


def test_a_sign_in_form_that_another_tab_outdated_leads_on(ada):
    browser = Client(enforce_csrf_checks=True)
    token = browser.get("/sign-in").cookies["csrftoken"].value
    form = {"username": "ada", "password": PASSWORD, "next": "/trash", "csrfmiddlewaretoken": token}
    assert browser.post("/sign-in", form).url == "/trash"

    assert browser.post("/sign-in", form).get("Location") == "/trash"
    assert browser.post("/sign-in", form | {"next": "//elsewhere.invalid/"}).url == "/"
    assert "signed in as <strong>ada" in browser.post("/sign-in", form | {"username": "bob"}).text
    assert "Nothing was changed" in browser.post("/sign-out", form).text
    assert is_signed_in(browser)

    del browser.cookies["sessionid"]
    assert 'href="/trash">Sign in again' in browser.post("/sign-in", form).text
    assert not is_signed_in(browser)


@pytest.mark.parametrize("page", ["/sign-in", "/admin/login/"])
def test_five_wrong_passwords_pause_that_user_for_a_while(ada, client, page):
    statuses = [client.post(page, {"username": "ada", "password": "a typo"}).status_code for _ in range(5)]
    assert statuses == [200, 200, 200, 200, 429]
    assert "Too many attempts" in client.post(page, {"username": "ada", "password": PASSWORD}).text
    assert not is_signed_in(client)

    User.objects.create_user("bob", password=PASSWORD)
    assert Client().post("/sign-in", {"username": "bob", "password": PASSWORD}).status_code == 302
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=11))
    client.post(page, {"username": "ada", "password": PASSWORD})
    assert is_signed_in(client)


def test_a_link_signs_in_once_and_asks_for_a_password(ada, client):
    link = links.one_time_link(ada)
    assert Client().get(link + "0").status_code == 410
    assert "Choose a password" in client.get(link, follow=True).text
    assert Client().get(link).status_code == 410
    assert "too common" in client.post("/password", {"new_password1": "password", "new_password2": "password"}).text
    assert client.post("/password", NEW_PASSWORD).url == "/"
    assert User.objects.get(pk=ada.pk).check_password(NEW_PASSWORD["new_password1"])
    assert "Old password" in client.get("/password").text


@pytest.mark.parametrize(
    "void",
    [
        lambda user: SignInLink.objects.update(expires_at=timezone.now()),
        lambda user: User.objects.update(is_active=False),
        lambda user: User.objects.update(password="changed"),
        links.one_time_link,
    ],
)
def test_a_link_can_stop_working_unused(ada, client, void):
    link = links.one_time_link(ada)
    void(ada)
    assert client.get(link).status_code == 410


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(ada, client):
    elsewhere = Client()
    elsewhere.force_login(ada)
    client.force_login(ada)
    assert client.post("/password", {"old_password": "a typo", **NEW_PASSWORD}).status_code == 200
    assert is_signed_in(elsewhere)
    client.post("/password", {"old_password": PASSWORD, **NEW_PASSWORD})
    assert is_signed_in(client) and not is_signed_in(elsewhere)


@pytest.mark.parametrize(
    "change",
    [
        lambda user, client: client.post("/sign-out"),
        lambda user, client: client.post("/admin/logout/"),
        lambda user, client: client.post("/password", {"old_password": PASSWORD, **NEW_PASSWORD}),
        lambda user, client: Group.objects.create(name="analysts").user_set.add(user),
        lambda user, client: user.save(update_fields=["is_active"]),
        lambda user, client: user.delete(),
    ],
)
def test_open_pages_are_checked_again(ada, client, change):
    with committing():
        client.force_login(ada)
    reads = views.answer(views.Question("/api/resources", None), client.session.session_key, reuse=False).reads
    assert not reads.changed()
    with committing():
        change(ada, client)
    assert reads.changed()


def test_a_token_serves_scripts_until_it_is_revoked(ada, client):
    client.force_login(ada)
    secret = client.post("/api/tokens", {"name": "nightly"}, "application/json").json()["secret"]
    assert secret not in str(list(ApiToken.objects.values()))
    script = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})
    assert script.post("/api/projects", {"name": "P"}, "application/json").status_code == 200
    assert script.post("/api/tokens", {"name": "another"}, "application/json").status_code == 403
    [token] = client.get("/api/tokens").json()
    assert token["last_used_at"] and secret not in str(token)

    User.objects.update(is_active=False)
    assert not is_signed_in(script)
    User.objects.update(is_active=True)
    other = Client()
    other.force_login(User.objects.create_user("bob"))
    assert other.delete(f"/api/tokens/{token['id']}").status_code == 404
    assert client.delete(f"/api/tokens/{token['id']}").status_code == 204
    refused = script.post("/api/projects", {"name": "Q"}, "application/json")
    assert (refused.status_code, refused.json()["detail"]) == (401, "This API token is unknown or was revoked.")


def test_a_session_needs_its_csrf_token(ada):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(ada)
    assert browser.post("/api/projects", {"name": "P"}, "application/json").status_code == 403


def test_only_superusers_and_marked_users_are_trusted(ada, admin_user):
    assert trust.is_trusted(admin_user) and not trust.is_trusted(ada)
    ada.user_permissions.add(Permission.objects.get(codename="run_unsandboxed"))
    assert trust.is_trusted(User.objects.get(pk=ada.pk))


def test_an_admin_adds_a_user_and_hands_them_a_link(admin_client):
    admin_client.post("/admin/auth/user/add/", {"username": "eve", "usable_password": "false"})
    chosen = {"action": "make_sign_in_links", "_selected_action": User.objects.get(username="eve").pk}
    *_, message = admin_client.post("/admin/auth/user/", chosen, follow=True).context["messages"]
    assert "<strong>eve</strong>" in Client().get(str(message).split()[-1], follow=True).text
