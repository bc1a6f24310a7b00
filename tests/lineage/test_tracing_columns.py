"""Following recorded origins from dataset to dataset. The jobs are records only, since the walk is what is tested."""

import itertools

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from builds.models import Build, Job
from builds.modules.results import read_outcome
from catalog import datasets, resources, sharing
from catalog.models import DatasetBranch, Transaction
from catalog.permissions import Role
from common.errors import NotFound
from lineage.columns import trace


class Recorded:
    def __init__(self):
        self.user = User.objects.create(username="olive")
        self.project = resources.create_project(self.user, "Shop")
        self.build = Build.objects.create(interactive=True, branch="master")
        self.ids, self.turns = {}, itertools.count()

    def write(self, name, reads="", on="master", pinned=None, **columns):
        """A column is its sources, as in "a.x b.y", with "?" if there may be more. With no `reads`, an upload."""
        if name not in self.ids:
            self.ids[name] = datasets.create_dataset(self.user, name, self.project.pk).pk
        inputs = [{"key": key, "name": key, "dataset": str(self.ids[key]), "branch": pinned} for key in reads.split()]
        origins = [
            {"name": column, "sources": [s.split(".") for s in text.split() if s != "?"], "complete": "?" not in text}
            for column, text in columns.items()
        ]
        made = {"source": self.project, "revision": 1, "plan": {}, "logic": {}, "turn": next(self.turns)}
        job = Job.objects.create(
            build=self.build, status="succeeded", inputs=inputs, outcome={"origins": origins}, **made
        )
        schema = [{"name": column, "type": "int"} for column in columns]
        head = Transaction.objects.create(dataset_id=self.ids[name], columns=schema, job_id=job.pk if reads else None)
        DatasetBranch.objects.update_or_create(dataset_id=self.ids[name], name=on, defaults={"head": head})

    def trace(self, name, column, user=None):
        return trace(user or self.user, self.ids[name], column, "master", [])


def told(found, side):
    return [" ".join([f"{found.names[str(c.dataset)]}.{c.column}", *c.gaps]) for c in getattr(found, side)]


@pytest.fixture
def shop(db):
    shop = Recorded()
    shop.write("raw", x="", y="")
    shop.write("clean", "raw", x="raw.x", y="raw.y ?", one="")
    shop.write("report", "clean", total="clean.x clean.y")
    return shop


def test_unknown_links_are_marked_and_not_followed(shop):
    assert told(shop.trace("report", "total"), "upstream") == [
        *("report.total", "clean.x", "clean.y untraceable", "raw.x", "raw.y")
    ]
    found = shop.trace("raw", "x")
    assert told(found, "downstream") == ["clean.x", "report.total"]
    assert [(found.names[str(each.dataset)], each.columns) for each in found.may_feed] == [("clean", ["y"])]
    assert (found.has_no_source, shop.trace("clean", "one").has_no_source) == (False, True)
    with pytest.raises(NotFound, match="no column named z"):
        shop.trace("raw", "z")


def test_a_dataset_that_cannot_be_viewed_is_neither_named_nor_crossed(shop):
    vera = User.objects.create(username="vera")
    for name in ("raw", "report"):
        sharing.share(shop.user, shop.ids[name], "vera", Role.VIEWER)
    above, below = shop.trace("report", "total", vera), shop.trace("raw", "x", vera)
    assert (told(above, "upstream"), below.downstream, below.may_feed) == (["report.total hidden"], [], [])
    assert [list(found.names.values()) for found in (above, below)] == [["report"], ["raw"]]
    with pytest.raises(NotFound):
        shop.trace("clean", "x", vera)


def test_the_trace_stops_at_a_dropped_column_and_at_another_branch(shop):
    shop.write("clean", "raw", x="raw.x")
    shop.write("clean", "raw", on="draft", x="raw.y")
    shop.write("pinned", "clean", pinned="draft", x="clean.x")
    assert told(shop.trace("report", "total"), "upstream") == ["report.total", "clean.x", "clean.y gone", "raw.x"]
    assert told(shop.trace("pinned", "x"), "upstream") == ["pinned.x", "clean.x other_branch"]
    assert told(shop.trace("clean", "x"), "downstream") == ["report.total"]


def test_a_long_cycle_takes_no_more_queries(shop):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            return len(shop.trace("raw", "x").downstream), len(captured)

    _, few = queries()
    for earlier, name in itertools.pairwise(["clean", *(f"d{n}" for n in range(30)), "raw"]):
        shop.write(name, earlier, x=f"{earlier}.x")
    assert queries() == (32, few)


def test_oversized_origins_are_dropped_and_the_job_still_succeeds():
    def read(count):
        origins = [{"name": "c", "sources": [["key", "x" * 100]] * count, "complete": True}]
        return read_outcome({"returned": "table", "origins": origins})

    assert len(read(100).origins[0].sources) == 100
    assert (read(10_000).origins, read(10_000).failure, read(10_000).returned) == (None, None, "table")
