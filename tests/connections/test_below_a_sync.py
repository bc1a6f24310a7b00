"""How a workbook that imports a sync runs, branches and merges."""

import pytest

from builds.models import Job
from builds.planning import batch
from tests.support.open_pages import OpenPages, committing
from tests.support.sources import Source
from tests.support.stepping import Stepper, function, number_of
from tests.workbook.local import LocalWorkbook
from workbook import running
from workbook.branching import branches, merging, protection
from workbook.states import states_of


class Book(LocalWorkbook):
    """The saved `total` sums the import `orders`, which is synced from SQLite."""

    def __init__(self, desk):
        super().__init__(desk.admin)
        self.desk, self.stepper, self.source = desk, Stepper(desk.folder), Source("sqlite", desk.folder)
        self.source.run("CREATE TABLE orders (n integer)", "INSERT INTO orders VALUES (1)")
        self.sync = desk.sync(desk.connect(self.source), table="orders")
        desk.built(self.sync)
        self.add("import", "orders", dataset=self.sync)
        self.add("python", "total", function("total", "orders", "orders"))
        self.save("total")

    def build(self):
        fallbacks, total = self.opened().branch.fallbacks(), self.opened().outputs()["total"]
        build = batch.start(self.user, batch.BuildRequest(datasets=[total], branch=self.branch, fallbacks=fallbacks))
        self.desk.run(build.jobs.first())
        self.stepper.work()

    @property
    def total(self):
        state = states_of(self.opened())["total"]
        return "stale" if state.stale else number_of(state.head)


@pytest.fixture
def book(desk):
    return Book(desk)


def test_an_open_workbook_shows_a_read_that_found_nothing_new(desk, book):
    with committing():
        pages, build = OpenPages(desk.admin), batch.start(desk.admin, batch.BuildRequest(datasets=[book.sync]))
    states = pages.watch(f"/api/workbooks/{book.id}/states")
    before = pages.shown[states]["orders"]["read_at"]
    with committing():
        desk.run(build.jobs.get())
    pages.catch_up()
    assert pages.shown[states]["orders"]["read_at"] > before


def test_only_builds_sync_and_a_branchs_rows_never_reach_master(desk, book):
    protection.protect(book.user, book.id, "master", protected=True)
    book.build()
    branches.create(book.user, book.id, "master", "dev")
    book.branch = "dev"
    book.source.run("INSERT INTO orders VALUES (2)")
    book.type("total", function("total", "10 * orders", "orders"))
    running.run(book.user, book.id, "dev", "ancestors", ["total"])
    book.stepper.work()
    assert book.total == 10

    book.build()
    assert book.total == 30 and number_of(desk.head(book.sync)) == 1
    jobs = Job.objects.filter(writes__dataset=book.sync).count()
    merging.merge_now(book.user, book.id, "dev", remake=True)
    book.stepper.work()
    merging.merge_now(book.user, book.id, "dev")
    book.branch = "master"
    assert book.total == 10 and Job.objects.filter(writes__dataset=book.sync).count() == jobs
