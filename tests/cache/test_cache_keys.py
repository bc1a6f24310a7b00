"""What makes a job look for another entry."""

import pytest
from django.contrib.auth.models import User

from builds.engine import job_lifecycle
from builds.planning import batch
from catalog import resources, sharing, uploads
from catalog.permissions import Role
from common.errors import Forbidden
from tests.workbook.local import LocalWorkbook
from workbook import running


@pytest.fixture
def upload(tmp_path):
    def upload_(user, text):
        (tmp_path / "table.csv").write_text(text)
        return uploads.upload_file(user, tmp_path / "table.csv", "/Data/numbers").dataset_id

    return upload_


@pytest.fixture
def book(db, upload):
    book = LocalWorkbook(User.objects.create_user("ada"))
    book.add("import", "numbers", dataset=upload(book.user, "n\n1\n"))
    for name, parent in [("first", "numbers"), ("second", "first"), ("child", "second")]:
        book.add("python", name, f"def {name}({parent}):\n    return {parent}")
    book.save("child")
    return book


def accept(book, node, user=None):
    return running.run(user or book.user, book.id, book.branch, "nodes", [node]).jobs.get()


def editor(book):
    bob = User.objects.create_user("bob")
    for path in ("/Project", "/Data"):
        sharing.share(book.user, resources.resolve(book.user, path).pk, "bob", Role.EDITOR)
    return bob


def test_a_key_changes_with_all_that_the_result_depends_on_and_with_nothing_else(book, upload):
    def key():
        return job_lifecycle.prepare(accept(book, "child")).cache_keys[1].digest

    seen = [key()]
    upload(book.user, "n\n1\n")
    book.type("child", "def child(second):\n    return None")
    assert key() == seen[0]
    bob = editor(book)
    for change in (
        lambda: upload(book.user, "n\n2\n"),
        lambda: book.type("second", "def second(first):\n    return None"),
        lambda: book.type("first", "def first(numbers):\n    return None"),
        lambda: book.type("global:python", "LIMIT = 1", base=""),
        lambda: book.edit("set_input_type", id="first", alias="numbers", type="pandas"),
        lambda: book.edit("set_ansi", ansi=False),
        lambda: accept(book, "second"),
        lambda: accept(book, "first", bob),
    ):
        change()
        assert key() not in seen
        seen.append(key())


def test_a_build_has_no_keys_and_nor_has_a_user_who_lost_the_right_to_an_input(book):
    job = accept(book, "child", editor(book))
    built = batch.start(book.user, batch.BuildRequest(datasets=[job.writes.get().dataset_id], force=True)).jobs.get()
    assert job_lifecycle.prepare(job).cache_keys and not job_lifecycle.prepare(built).cache_keys
    sharing.share(book.user, resources.resolve(book.user, "/Data").pk, "bob", None)
    with pytest.raises(Forbidden):
        job_lifecycle.prepare(job)
