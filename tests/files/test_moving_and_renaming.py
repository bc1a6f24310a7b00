from contextlib import suppress

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from catalog import moving, permissions, resources, sharing
from catalog.models import Ancestry, AuditEntry, Resource
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, NotFound, Refused
from tests.support.open_pages import OpenPages, committing


def test_a_clash_refuses_the_whole_move(ada, make):
    first, second, taken = make("/P/from/a"), make("/P/from/b"), make("/P/to/b")
    with pytest.raises(Conflict, match="The name b is taken"):
        moving.move(ada, [first.pk, second.pk], taken.parent_id)
    assert resources.paths_of([first.pk, second.pk]) == {first.pk: "/P/from/a", second.pk: "/P/from/b"}


def test_a_folder_cannot_move_into_itself_or_too_deep(ada, make):
    inner = make("/P/a/b")
    for target in (inner.pk, inner.parent_id):
        with pytest.raises(Refused, match="into itself"):
            moving.move(ada, [inner.parent_id], target)
    deep = make("/P" + "/x" * (resources.MAX_DEPTH - 2))
    with pytest.raises(Refused, match="nest at most"):
        moving.move(ada, [inner.parent_id], deep.pk)
    moving.move(ada, [inner.pk], deep.pk)
    assert inner.ancestor_links.count() == resources.MAX_DEPTH


def test_an_editor_moves_only_where_rights_stay_the_same(ada, bob, make):
    thing, beside = make("/P/a/thing"), make("/P/b")
    sharing.share(ada, beside.parent_id, "bob", Role.EDITOR)
    sharing.share(ada, beside.pk, "bob", Role.VIEWER)
    moving.move(bob, [thing.pk], beside.pk)
    with pytest.raises(Forbidden, match="changes who has access"):
        moving.move(bob, [thing.pk], resources.home_of(bob).pk)
    assert resources.path_of(thing) == "/P/b/thing"
    assert not AuditEntry.objects.filter(action="move").exists()


def test_an_owner_keeps_what_they_move_into_anothers_project(ada, bob, make):
    thing, theirs = make("/~/thing"), make("/Theirs/inbox", user=bob)
    sharing.share(bob, theirs.pk, "ada", Role.EDITOR)
    moving.move(ada, [thing.pk], theirs.pk)
    assert permissions.role_on(ada, thing.pk) == permissions.role_on(bob, thing.pk) == Role.OWNER
    assert AuditEntry.objects.get(action="move").detail == "from /~ada/thing"


def test_a_move_shows_in_both_folders_and_to_those_who_gain_a_right(ada, bob, make):
    with committing():
        thing, target = make("/~/thing"), make("/P/in")
        sharing.share(ada, target.pk, "bob", Role.VIEWER)
        hers, his = OpenPages(ada), OpenPages(bob)
    folders = [hers.watch(f"/api/resources?place={folder}") for folder in (thing.parent_id, target.pk)]
    page = his.watch(f"/api/resources/{thing.pk}")
    with committing():
        moving.move(ada, [thing.pk], target.pk)
    hers.catch_up()
    his.catch_up()
    assert [hers.shown[folder]["total"] for folder in folders] == [0, 1]
    assert his.shown[page]["name"] == "thing"


def test_renaming_checks_the_role_and_the_name(ada, bob, make):
    thing, project = make("/P/a"), make("/P/b").parent
    with pytest.raises(NotFound):
        moving.rename(bob, thing.pk, "c")
    sharing.share(ada, project.pk, "bob", Role.EDITOR)
    with pytest.raises(Forbidden):
        moving.rename(bob, project.pk, "Q")
    for target, name in [(thing, "b"), (thing, "x/y"), (thing, ""), (project, "~bob"), (resources.home_of(ada), "me")]:
        with pytest.raises(Refused):
            moving.rename(ada, target.pk, name)
    moving.rename(bob, thing.pk, "c")
    assert resources.path_of(thing) == "/P/c"


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.lists(st.integers(0, 5), max_size=2), st.integers(0, 5)), min_size=3, max_size=8))
def test_ancestry_always_matches_the_parents(ada, make, moves):
    with transaction.atomic():
        folders = [make(f"/P{n % 2}/f{n}").pk for n in range(6)]
        for sources, target in moves:
            with suppress(Refused):
                moving.move(ada, [folders[n] for n in sources], folders[target])
        parents, expected = dict(Resource.objects.values_list("pk", "parent")), set()
        for pk in parents:
            above, distance = pk, 0
            while above:
                expected.add((above, pk, distance))
                above, distance = parents[above], distance + 1
        assert set(Ancestry.objects.values_list("ancestor", "descendant", "distance")) == expected
        transaction.set_rollback(True)
