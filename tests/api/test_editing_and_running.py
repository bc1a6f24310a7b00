"""One request can store what was typed and run it."""

import pytest
from django.contrib.auth.models import User

from builds.models import Job
from catalog import resources
from tests.workbook.local import LocalWorkbook

OLD, NEW = "SELECT 1 AS n", "SELECT 2 AS n"


@pytest.fixture
def book(db, client):
    admin = User.objects.create_superuser("ada")
    client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    resources.create_project(admin, "Project")
    book = LocalWorkbook(admin)
    book.add("sql", "number", OLD)
    return book


def type_and_run(client, book, node="number", base=OLD):
    after = {"edits": [{"op": "set_text", "id": "number", "text": NEW, "base": base}], "based_on": book.revision}
    return client.post(f"/api/workbooks/{book.id}/runs", {"ids": [node], "after": after}, "application/json")


def test_the_job_has_the_edited_code(client, book):
    answer = type_and_run(client, book).json()
    assert [step.code for step in Job.objects.get(pk__in=answer["jobs"]).read_plan().steps] == [NEW]
    assert answer["edited"]["made"] == book.revision and book["number"].code == NEW


@pytest.mark.parametrize("mistake", [{"base": "SELECT 3 AS n"}, {"node": "missing"}])
def test_if_the_edit_or_the_run_is_refused_neither_happens(client, book, mistake):
    revision = book.revision
    assert 400 <= type_and_run(client, book, **mistake).status_code < 500
    assert (book.revision, book["number"].code, Job.objects.count()) == (revision, OLD, 0)
