import pytest
from django.contrib.auth.models import Permission, User

from catalog import permissions, resources, sharing
from catalog.models import AuditEntry, Dataset
from catalog.permissions import Role


@pytest.fixture
def staff(bob, client):
    bob.is_staff = True
    bob.save()
    bob.user_permissions.set(Permission.objects.all())
    client.force_login(bob)
    return client


def grants_form(project, **extra):
    grant = project.user_grants.get()
    return {
        "name": project.name,
        "user_grants-TOTAL_FORMS": 2,
        "user_grants-INITIAL_FORMS": 1,
        "user_grants-0-id": grant.pk,
        "user_grants-0-user": grant.user_id,
        "user_grants-0-permission": grant.permission_id,
        "group_grants-TOTAL_FORMS": 0,
        "group_grants-INITIAL_FORMS": 0,
        **{f"user_grants-{key}": value for key, value in extra.items()},
    }


def test_grants_in_the_admin_are_checked_and_audited(ada, bob, admin_client):
    project = resources.create_project(ada, "P")
    url = f"/admin/catalog/resource/{project.pk}/change/"
    assert "last owner" in admin_client.post(url, grants_form(project, **{"0-DELETE": "on"}), follow=True).text
    assert permissions.role_on(ada, project.pk) == Role.OWNER

    handover = {"0-DELETE": "on", "1-user": bob.pk, "1-permission": project.user_grants.get().permission_id}
    admin_client.post(url, grants_form(project, **handover))
    assert (permissions.role_on(ada, project.pk), permissions.role_on(bob, project.pk)) == (None, Role.OWNER)
    assert "user bob: owner" in admin_client.get("/admin/catalog/auditentry/").text
    entry = AuditEntry.objects.first()
    assert admin_client.post(f"/admin/catalog/auditentry/{entry.pk}/delete/", {"post": "yes"}).status_code == 403


def test_staff_see_only_what_they_can_view(ada, make, staff):
    shown, hidden = make("/Secret/shown", "dataset"), make("/Secret/secret table", "dataset")
    Dataset.objects.bulk_create([Dataset(resource=shown), Dataset(resource=hidden)])
    sharing.share(ada, shown.pk, "bob", Role.VIEWER)
    for model in ("resource", "dataset"):
        for page in ("", f"{shown.pk}/change/", f"{hidden.pk}/change/", f"{hidden.pk}/history/"):
            text = staff.get(f"/admin/catalog/{model}/{page}", follow=True).text
            assert "secret" not in text.lower()
            assert "shown" in text or str(hidden.pk) in page
    assert staff.get("/admin/catalog/auditentry/").status_code == 403
    assert staff.post(f"/admin/catalog/resource/{shown.pk}/change/", grants_form(shown)).status_code == 403


def test_staff_cannot_raise_their_own_rights(ada, bob, staff):
    for page in (f"user/{bob.pk}/change/", f"user/{ada.pk}/password/", "user/add/", "group/add/"):
        assert staff.post(f"/admin/auth/{page}").status_code == 403


def test_a_home_follows_its_users_name_and_is_never_inherited(ada, make):
    thing = make("/~/thing")
    ada.username = "lovelace"
    ada.save()
    assert resources.path_of(thing) == "/~lovelace/thing"
    ada.delete()
    namesake = User.objects.create_user("lovelace")
    assert resources.home_of(namesake).name == "~lovelace"
    assert permissions.role_on(namesake, thing.pk) is None
