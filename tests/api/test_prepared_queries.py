"""A prepared query gives what the same query would give if it were built afresh."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from uuid import UUID, uuid4

import pytest
from django.contrib.auth.models import User
from django.db import connection

from catalog import permissions, resources, sharing
from catalog.models import Resource
from catalog.permissions import Role
from database.prepared import MAX_LISTED, prepared
from live import changes


def children(ids: Collection[UUID | str], not_named: str, since: datetime):
    found = Resource.objects.filter(pk__in=ids, updated_at__gte=since).exclude(name=not_named)
    return found.select_related("parent").order_by("name")


@pytest.fixture
def folders(db):
    ada = User.objects.create(username="ada")
    project = resources.create_project(ada, "Project")
    return [resources.create(ada, Resource.FOLDER, f"%s '{at:02}", project.pk) for at in range(MAX_LISTED + 1)]


def test_each_call_has_its_own_values_for_lists_of_any_length(folders, django_assert_max_num_queries):
    fetch, ids = prepared(children), [folder.pk for folder in folders]
    early = folders[0].updated_at - timedelta(seconds=1)
    for listed in ([], ids[:1], ids[1:2], [str(ids[2]), uuid4()], ids[:MAX_LISTED], ids):
        for name, since in (("", early), (folders[1].name, early), ("", folders[3].updated_at)):
            expected = [(row.pk, row.updated_at, row.parent.name) for row in children(listed, name, since)]
            with django_assert_max_num_queries(1):
                assert [(row.pk, row.updated_at, row.parent.name) for row in fetch(listed, name, since)] == expected
    assert fetch(ids[:2], folders[1].name, early) == folders[:1]


def test_it_is_built_once_and_its_reads_are_noted_every_time(folders):
    built = []

    @prepared
    def name_of(resource_id: UUID):
        built.append(resource_id)
        return Resource.objects.filter(pk=resource_id).values_list("name", flat=True)

    assert name_of(folders[0].pk) == [folders[0].name]
    Resource.objects.filter(pk=folders[0].pk).update(name="Renamed")
    with changes.tracking(changes.Reads()) as reads:
        assert name_of(folders[0].pk) == ["Renamed"]
    assert len(built) == 1 and Resource._meta.db_table in reads.keys


def test_a_user_whose_rights_change_gets_other_answers(folders):
    bob, folder = User.objects.create(username="bob", is_superuser=True), folders[0].pk
    assert permissions.may(bob, Role.EDITOR, folder)
    bob.is_superuser = False
    assert not permissions.may(bob, Role.EDITOR, folder)
    sharing.share(User.objects.get(username="ada"), folder, "bob", Role.EDITOR)
    assert permissions.may(bob, Role.EDITOR, folder) and not permissions.may(bob, Role.OWNER, folder)
    bob.is_active = False
    assert not permissions.may(bob, Role.EDITOR, folder)


def test_each_thread_asks_on_its_own_connection(db):
    @prepared
    def named(name: str):
        return User.objects.filter(username=name)

    def ask_apart():
        with closing(connection):
            return named("uncommitted")

    user = User.objects.create(username="uncommitted")
    assert named("uncommitted") == [user]
    with ThreadPoolExecutor(1) as other:
        assert other.submit(ask_apart).result() == []
