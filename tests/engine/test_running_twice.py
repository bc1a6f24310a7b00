"""A node that is run again while it runs, and cancelling such a node."""

import pytest
from django.contrib.auth.models import User

from builds.engine import job_lifecycle
from builds.jobs import job_access, queue
from builds.models import UNFINISHED, Job, Status
from builds.planning import batch
from catalog import resources, sharing, uploads
from catalog.permissions import Role
from tests.operations.jobs import begin, finish
from tests.workbook.local import LocalWorkbook
from workbook import running
from workbook.states import states_of


@pytest.fixture
def upload(db, tmp_path):
    ada = User.objects.create_user("ada")

    def upload_(number):
        (tmp_path / "table.csv").write_text(f"id\n{number}\n")
        return uploads.upload_file(ada, tmp_path / "table.csv", "/Project/numbers").dataset_id

    return upload_


@pytest.fixture
def book(upload):
    book = LocalWorkbook(User.objects.get(username="ada"))
    book.add("import", "numbers", dataset=upload(1))
    for name, parent in [("first", "numbers"), ("second", "first")]:
        book.add("sql", name, f"SELECT * FROM {parent}")
    book.save("first", "second")
    return book


def run(book, *nodes, user=None):
    return running.run(user or book.user, book.id, "master", "nodes" if nodes else "all", nodes)


def state(book, node):
    return states_of(book.opened())[node]


def shown(book, node):
    return state(book, node).job


def edit(book, node):
    book.type(node, book[node].code + " -- edited")


def colleague(book):
    bob = User.objects.create_user("bob")
    sharing.share(book.user, resources.resolve(book.user, "/Project").pk, "bob", Role.EDITOR)
    return bob


def build(book, node):
    return batch.start(book.user, batch.BuildRequest(datasets=[state(book, node).dataset], force=True))


def test_a_second_run_joins_the_jobs_that_are_there_at_any_point_of_the_first(book):
    started = run(book)
    assert run(book) == started
    order = begin(shown(book, "first"))
    assert run(book) == run(book, "first") == run(book, "second", user=colleague(book)) == started
    finish(order)
    assert run(book) == started
    order = begin(shown(book, "second"))
    assert run(book) == started and Job.objects.count() == 2
    finish(order)
    assert run(book).jobs.count() == 2 and Job.objects.count() == 4


@pytest.mark.parametrize("change", ["code", "input", "cancel"])
def test_a_run_does_not_join_a_job_that_will_give_something_else(book, upload, change):
    started = run(book)
    begin(shown(book, "first"))
    upload(1)
    assert run(book) == started
    {
        "code": lambda: edit(book, "first"),
        "input": lambda: upload(2),
        "cancel": lambda: job_access.cancel(book.user, [shown(book, "first").pk]),
    }[change]()
    assert run(book) != started and Job.objects.count() == 4


def test_a_run_does_not_join_a_job_whose_input_is_being_made_anew(book):
    started = run(book)
    finish(begin(shown(book, "first")))
    assert run(book, "second") == started
    assert run(book, "first") != started
    assert run(book, "second") != started


@pytest.mark.parametrize(
    ("ending", "child", "whole"), [("canceled", "canceled", "canceled"), ("failed", "aborted", "failed")]
)
def test_what_a_run_adds_to_a_joined_job_waits_for_it_and_ends_with_it(book, ending, child, whole):
    order = begin(run(book, "first").jobs.get())
    later = run(book)
    assert [job.name for job in later.jobs.all()] == ["second"]
    assert not job_lifecycle.ready(Job.objects.all())
    queue.finish(order.job, Status(ending))
    later.refresh_from_db()
    assert (shown(book, "second").status, later.status) == (child, whole)


@pytest.mark.parametrize("earlier", ["own", "colleague's", "batch"])
def test_a_canceled_node_writes_nothing_though_its_earlier_job_was_about_to_commit(book, earlier):
    user = colleague(book) if earlier == "colleague's" else book.user
    order = begin((build(book, "first") if earlier == "batch" else run(book, "first", user=user)).jobs.get())
    edit(book, "first")
    run(book)
    build(book, "first")
    job_access.cancel(book.user, [shown(book, "first").pk])
    assert shown(book, "first").cancel_requested
    finish(order)
    job_lifecycle.confirm_cancel(order.job)
    assert state(book, "first").head is None
    assert shown(book, "first").status == shown(book, "second").status == "canceled"
    assert not Job.objects.filter(status__in=UNFINISHED)


def test_a_node_shows_its_job_that_goes_on_when_only_another_is_canceled(book):
    order = begin(run(book, "first").jobs.get())
    edit(book, "first")
    job_access.cancel_build(book.user, run(book, "first").pk)
    assert shown(book, "first") == order.job
    job_access.cancel(book.user, [run(book, "first").jobs.get().pk], alone=True)
    assert shown(book, "first") == order.job
    finish(order)
    assert shown(book, "first").status == "succeeded"


def test_a_build_that_starts_does_not_hide_the_run_that_waits_for_it(book):
    built = build(book, "first").jobs.get()
    waiting = run(book, "first").jobs.get()
    finish(begin(built))
    assert shown(book, "first") == waiting
