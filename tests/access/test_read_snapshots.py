"""A read sees one state of the database. Each check runs here, and again in a shell on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from django.contrib.auth.models import Group, User
from django.db import connection, transaction
from django.test import Client, RequestFactory

from accounts import tokens
from catalog import resources, sharing
from catalog.permissions import Role
from database.snapshot import WriteInSnapshot, outside_snapshot, release_snapshot, snapshot
from flintbook.read_requests import is_read
from tests.support.server import Home


def meanwhile(write):
    """Commits on another connection, which would wait in vain if this one held the write lock."""

    def run():
        try:
            write()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()


def a_right_that_ends_during_a_read_does_not_change_its_answer():
    owner, editor = (User.objects.create(username=name) for name in ("owner", "editor"))
    project = resources.create_project(owner, "Project")
    client = Client(headers={"host": "localhost"})
    client.force_login(editor, backend="django.contrib.auth.backends.ModelBackend")

    def answer(send, moment):
        queries = count()

        def revoke(execute, *query):
            if next(queries) == moment:
                meanwhile(lambda: sharing.set_role(owner, project, editor, None))
            return execute(*query)

        sharing.set_role(owner, project, editor, Role.EDITOR)
        with connection.execute_wrapper(revoke):
            return send().status_code

    for send in (
        lambda: client.get(f"/api/resources/{project.pk}"),
        lambda: client.post("/api/resources/dependents", {"ids": [str(project.pk)]}, "application/json"),
    ):
        # The session and its user are looked up first, and the snapshot begins with the third query.
        assert [answer(send, moment) for moment in range(9)] == [404] * 3 + [200] * 6


def a_snapshot_nests_and_lasts_until_it_is_released():
    with snapshot():
        before = Group.objects.count()
        with snapshot():
            meanwhile(lambda: Group.objects.create(name="first"))
        assert Group.objects.count() == before
        release_snapshot()
        assert connection.vendor == "sqlite" or connection.connection is None
        assert Group.objects.count() == before + 1
        meanwhile(lambda: Group.objects.create(name="second"))
        assert Group.objects.count() == before + 1
    with transaction.atomic():
        Group.objects.create(name="third")
        with snapshot():
            release_snapshot()
            assert Group.objects.count() == before + 3
    assert Group.objects.count() == before + 3


def a_write_in_a_snapshot_is_an_error():
    with snapshot():
        assert not Group.objects.filter(name="written")
        for write in (lambda: Group.objects.create(name="written"), transaction.atomic(lambda: None)):
            with pytest.raises(WriteInSnapshot):
                write()
        with outside_snapshot():
            Group.objects.create(name="written")
        assert Group.objects.filter(name="written")


def a_first_read_notes_the_token_and_makes_the_home_folder():
    user = User.objects.create(username="newcomer")
    token, secret = tokens.create_token(user, "script")
    me = Client(headers={"host": "localhost", "authorization": f"Bearer {secret}"}).get("/api/me").json()
    token.refresh_from_db()
    assert token.last_used_at and me["home_id"] == str(resources.home_of(user).pk)


CHECKS = [
    a_right_that_ends_during_a_read_does_not_change_its_answer,
    a_snapshot_nests_and_lasts_until_it_is_released,
    a_write_in_a_snapshot_is_an_error,
    a_first_read_notes_the_token_and_makes_the_home_folder,
]


@pytest.mark.parametrize("check", CHECKS)
def test_in_this_process(check, transactional_db):
    check()


def test_on_postgresql(services, tmp_path):
    script = f"from {__name__} import CHECKS, connection\nfor check in CHECKS: check()\nprint(connection.vendor)"
    assert Home(tmp_path, **services.settings()).shell(script).strip() == "postgresql"


def test_a_post_that_only_reads_waits_in_line_with_the_reads():
    table = "/api/transactions/1/table/page"
    paths = [table, "/api/builds/plan", "/api/builds", "/api/nothing"]
    assert [is_read(RequestFactory().post(path)) for path in paths] == [True, True, False, False]
