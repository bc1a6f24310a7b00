import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from builds.engine import job_lifecycle
from builds.jobs import queue
from builds.models import Status
from builds.planning import batch
from builds.planning.batch import BuildRequest
from catalog import sharing
from catalog.permissions import Role
from common.errors import Forbidden, Refused
from tests.workbook.local import LocalWorkbook


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada")


def chain(user, path, names, after=None):
    """A workbook of saved nodes in a row, and their datasets by name."""
    book = LocalWorkbook(user, path)
    if after:
        book.add("import", "source", dataset=after)
    for parent, name in zip(["source" if after else None, *names], names, strict=False):
        book.add("sql", name, parents=[parent] if parent else [])
    book.save(*names)
    return book, book.opened().outputs()


def plan(user, *datasets, **options):
    return [(entry.name, entry.status) for entry in batch.preview(user, BuildRequest(datasets=datasets, **options))]


def test_a_cycle_across_workbooks_is_refused_by_name(ada):
    first, upper = chain(ada, "/P/first", ["a"])
    _, lower = chain(ada, "/P/second", ["b"], after=upper["a"])
    first.add("import", "back", dataset=lower["b"])
    first.edit("connect", source="back", target="a")
    with pytest.raises(Refused, match=r"(a → b → a|b → a → b)"):
        plan(ada, lower["b"])


def test_ancestors_that_the_user_may_not_build_are_left_out_and_hidden_ones_are_not_named(ada):
    bob = User.objects.create_user("bob")
    _, upper = chain(ada, "/Theirs/first", ["hidden", "seen"])
    sharing.share(ada, upper["seen"], "bob", Role.VIEWER)
    _, lower = chain(bob, "/Mine/second", ["mine"], after=upper["seen"])
    assert plan(bob, lower["mine"]) == [("seen", "blocked"), ("mine", "planned")]
    with pytest.raises(Forbidden, match="To build seen"):
        plan(bob, upper["seen"])


def test_a_plan_takes_the_same_number_of_queries_at_any_depth(ada):
    def queries(size):
        _, made = chain(ada, f"/P{size}/chain", [f"n{number}" for number in range(size)])
        with CaptureQueriesContext(connection) as captured:
            assert len(plan(ada, made[f"n{size - 1}"])) == size
        return len(captured)

    assert queries(2) == queries(15)


def test_a_job_that_was_left_waiting_never_overwrites_a_later_ones_result(ada):
    _, made = chain(ada, "/P/chain", ["a"])
    left, ahead = (batch.start(ada, BuildRequest(datasets=[made["a"]], force=True)).jobs.get() for _ in range(2))
    assert not job_lifecycle.skip_if_up_to_date(job_lifecycle.prepare(left))
    queue.finish(ahead, Status.SUCCEEDED)
    assert job_lifecycle.skip_if_up_to_date(job_lifecycle.prepare(left))
