import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog import browsing, permissions, resources, sharing
from catalog.models import AuditEntry
from catalog.permissions import Role
from common.errors import Forbidden, Refused
from tests.support.commands import call_command


def names(user, place, **options):
    return [entry.resource.name for entry in browsing.browse(user, place, **options)[0]]


def test_each_right_says_where_it_comes_from(ada, bob, make):
    thing = make("/P/team/thing")
    bob.groups.add(Group.objects.create(name="analysts"))
    sharing.share(ada, thing.parent_id, "analysts", Role.EDITOR, is_group=True)
    sharing.share(ada, thing.pk, "bob", Role.VIEWER)
    assert permissions.role_on(bob, thing.pk) == Role.EDITOR
    assert [(r.name, r.role, r.inherited, r.source and r.source.name) for r in sharing.rights_on(bob, thing.pk)] == [
        ("bob", "viewer", False, "thing"),
        ("ada", "owner", True, None),
        ("analysts", "editor", True, "team"),
    ]
    with pytest.raises(Forbidden):
        sharing.share(bob, thing.pk, "bob", Role.OWNER)
    assert [entry.detail for entry in AuditEntry.objects.order_by("pk")] == [
        "group analysts: editor",
        "user bob: viewer",
    ]


def test_a_project_and_a_home_keep_their_owner(ada, bob):
    project = resources.create_project(ada, "P")
    Group.objects.create(name="nobody")
    sharing.share(ada, project.pk, "nobody", Role.OWNER, is_group=True)
    for role in (None, Role.EDITOR):
        with pytest.raises(Refused, match="last owner"):
            sharing.share(ada, project.pk, "ada", role)
    with pytest.raises(Refused, match="always owns"):
        sharing.share(ada, resources.home_of(ada).pk, "ada", None)
    sharing.share(ada, project.pk, "bob", Role.OWNER)
    sharing.share(ada, project.pk, "ada", None)
    assert (names(ada, "projects"), names(bob, "projects")) == ([], ["P"])


def test_names_of_unviewable_folders_never_show(ada, bob, make, client):
    thing, sibling = make("/Secret/secret plans/open/thing"), make("/Secret/secret plans/secret too")
    sharing.share(ada, thing.parent_id, "bob", Role.EDITOR)
    client.force_login(bob)
    client.post(f"/api/resources/{thing.pk}/visit")
    answers = [
        *(client.get("/api/resources", {"place": place}) for place in ("all", "shared", "recent", thing.parent_id)),
        client.get(f"/api/resources/{thing.pk}"),
        client.get(f"/api/resources/{thing.pk}/rights"),
        client.post("/api/folders", {"name": "thing", "folder_id": thing.parent_id}, "application/json"),
    ]
    for answer in answers:
        assert "open" in answer.text
        assert "secret" not in answer.text.lower() and str(sibling.parent_id) not in answer.text
    assert names(bob, "shared") == ["open"]
    assert names(bob, "all", search="secret") == []
    assert resources.visible_paths(bob, [thing.pk, sibling.pk]) == {thing.pk: "…/open/thing"}


def test_recent_holds_only_what_is_still_viewable_latest_first(ada, bob, make):
    a, b, c = (make(f"/P/{name}") for name in "abc")
    for thing in (a, b, c, a):
        sharing.share(ada, thing.pk, "bob", Role.VIEWER)
        browsing.record_visit(bob, thing.pk)
    browsing.record_visit(ada, b.pk)
    sharing.share(ada, c.pk, "bob", None)
    assert names(bob, "recent", order="-time") == ["a", "b"]


def test_a_folder_lists_in_pages_with_a_constant_number_of_queries(ada, make):
    project = make("/P/zebra").parent

    def queries():
        with CaptureQueriesContext(connection) as captured:
            browsing.browse(ada, project.pk)
        return len(captured)

    few = queries()
    for number in range(30):
        make(f"/P/Table {number:02}", "dataset")
    assert queries() == few
    assert names(ada, project.pk, limit=2) == ["zebra", "Table 00"]
    assert names(ada, project.pk, offset=30) == ["Table 29"]
    assert names(ada, "all", search="29 tab", kinds=["dataset"]) == ["Table 29"]
    assert names(ada, "all", search="%") == []
    make("/P/old table 29")
    assert names(ada, "all", search="table 29") == ["Table 29", "old table 29"]


def test_the_grant_command_shares_and_tells_what_is_still_inherited(ada, bob, make):
    thing = make("/P/thing")

    def grant(*arguments, user="ada"):
        return call_command("grant", *arguments, "--user", user)

    grant("/P", "bob", "viewer")
    grant("/P/thing", "bob", "editor")
    assert permissions.role_on(bob, thing.pk) == Role.EDITOR
    assert "still inherit viewer" in grant("/P/thing", "bob", "none")
    assert permissions.role_on(bob, thing.pk) == Role.VIEWER
    for name, user, cause in [("bob", "bob", "needs the owner role"), ("eve", "ada", "no user named eve")]:
        with pytest.raises(CommandError, match=cause) as refusal:
            grant("/P", name, "owner", user=user)
        assert refusal.value.returncode == 2
