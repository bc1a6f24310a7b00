import pytest
from django.contrib.auth.models import Group

from catalog import sharing
from catalog.models import AuditEntry
from catalog.permissions import Role
from tests.access.test_bad_input import client_of


def deactivate(user, group):
    user.is_active = False
    user.save()


LEAVING = {
    "deactivated": deactivate,
    "deleted": lambda user, group: user.delete(),
    "out of the group": lambda user, group: user.groups.clear(),
    "the group deleted": lambda user, group: group.delete(),
}


def owners(world):
    return [str(grant.user) for grant in world.project.user_grants.filter(permission__codename="owner")]


@pytest.mark.parametrize("how", LEAVING)
@pytest.mark.parametrize("last", [True, False])
def test_a_project_passes_to_an_admin_when_its_last_owner_leaves(world, how, last, django_capture_on_commit_callbacks):
    group = Group.objects.create(name="leads")
    world.owner.groups.add(group)
    sharing.share(world.owner, world.project.pk, "leads", Role.OWNER, is_group=True)
    sharing.share(world.owner, world.project.pk, "owner", None)
    if not last:
        sharing.share(world.owner, world.project.pk, "editor", Role.OWNER)
    with django_capture_on_commit_callbacks(execute=True):
        LEAVING[how](world.owner, group)
    assert owners(world) == ["admin" if last else "editor"]
    assert AuditEntry.objects.filter(detail="user admin: owner").exists() == last


def test_an_admin_can_not_shut_themself_out(world):
    admin = world.users["admin"]
    admin.is_staff = True
    admin.save()
    client, page = client_of(admin), f"/admin/auth/user/{admin.pk}"
    nothing_ticked = {"username": "admin", "date_joined_0": "2024-01-01", "date_joined_1": "00:00"}
    assert client.post(f"{page}/change/", nothing_ticked).status_code == 302
    assert client.post(f"{page}/delete/", {"post": "yes"}).status_code == 403
    in_bulk = {"action": "delete_selected", "_selected_action": admin.pk, "post": "yes"}
    assert client.post("/admin/auth/user/", in_bulk).status_code == 403
    admin.refresh_from_db()
    assert admin.is_active and admin.is_staff and admin.is_superuser
    assert client.post(f"/admin/auth/user/{world.owner.pk}/delete/", {"post": "yes"}).status_code == 302
