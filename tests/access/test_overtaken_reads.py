from itertools import count

import pytest
from django.contrib.auth.models import User
from django.db import connection

from catalog import resources, sharing
from catalog.models import UserGrant
from catalog.permissions import Role
from flintbook.rereading import rereading


def test_a_right_that_ends_between_any_two_queries_gives_the_old_answer_or_the_new(db, client):
    owner, viewer = (User.objects.create(username=name) for name in ("owner", "viewer"))
    project = resources.create_project(owner, "Project")
    client.force_login(viewer, backend="django.contrib.auth.backends.ModelBackend")

    def answer(moment):
        queries = count()

        def revoke(execute, *query):
            if next(queries) == moment:
                # Past Django, as another request's write would be.
                connection.connection.execute(f"DELETE FROM {UserGrant._meta.db_table} WHERE user_id = {viewer.pk}")
            return execute(*query)

        sharing.set_role(owner, project, viewer, Role.VIEWER)
        with connection.execute_wrapper(revoke):
            return client.get(f"/api/resources/{project.pk}").status_code

    assert set(map(answer, range(15))) == {200, 404}


def test_a_request_that_has_written_is_not_repeated(db):
    @rereading
    def view(request):
        User.objects.create(username=f"user {User.objects.count()}")
        raise KeyError

    before = User.objects.count()
    with pytest.raises(KeyError):
        view(None)
    assert User.objects.count() == before + 1
