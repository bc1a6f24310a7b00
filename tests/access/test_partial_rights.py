"""Users who may view or edit one thing, but not its neighbour."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from builds.api.schemas import in_detail
from builds.engine import job_lifecycle
from builds.jobs import job_access, queue, reporting
from builds.models import SparkModule, Status
from builds.planning import batch
from catalog import datasets, resources, sharing, trash
from catalog.permissions import Role
from common.errors import Forbidden, NotFound, Refused
from runtime.protocol import Outcome
from tests.access.world import SECRET
from tests.support.commands import call_command
from tests.workbook.local import LocalWorkbook
from workbook import editing, running
from workbook.access import default_fallbacks
from workbook.branching import branches, previews


@pytest.fixture
def book(world):
    """The saved node `out`, built, below an unsaved node. The stranger may edit its dataset, and nothing else."""
    made = LocalWorkbook(world.owner, "/Open/Book")
    made.add("sql", SECRET, "SELECT 1")
    made.add("sql", "out", f"SELECT * FROM {SECRET}")
    made.save("out")
    made.output, made.outsider = made.opened().outputs()["out"], world.users["stranger"]
    sharing.share(world.owner, made.output, "stranger", Role.EDITOR)
    complete(world, running.run(world.owner, made.id, "master", "saved").jobs.get())
    return made


def begin(job):
    order = job_lifecycle.prepare(job)
    job_lifecycle.begin(order, SparkModule.objects.create().pk)
    return order


def complete(world, job):
    """What the engine does with a module's result."""
    pq.write_table(pa.table({"a": [1]}), file := world.disk / "result.parquet")
    job_lifecycle.succeed(begin(job), Outcome(returned="table"), [datasets.stage([file])])
    job.refresh_from_db()
    return job


def show(user, *options):
    return call_command("show", "/Open/out", "--user", user.username, *options)


def test_why_a_dataset_is_stale_names_nodes_only_to_those_who_view_the_workbook(book):
    book.type(SECRET, "SELECT 2")

    def told(user):
        return show(user), batch.preview(user, batch.BuildRequest(datasets=[book.output]))[0].reason

    assert all(f"Its unsaved ancestor {SECRET} changed." in text for text in told(book.user))
    assert all("Its logic changed." in text and SECRET not in text for text in told(book.outsider))


@pytest.mark.parametrize("builder", ["user", "outsider"])
def test_a_command_prints_a_jobs_error_only_to_those_who_may_read_it(book, builder):
    build = batch.start(getattr(book, builder), batch.BuildRequest(datasets=[book.output], force=True))
    queue.finish(build.jobs.get(), Status.FAILED, queue.failure(SECRET))
    report = reporting.report(build)
    assert (SECRET in report.text) == (SECRET in str(report.value)) == (builder == "user")


def test_a_job_tells_all_its_engine_and_only_its_readers_what_kept_it_on_spark(book):
    build = batch.start(book.outsider, batch.BuildRequest(datasets=[book.output], force=True))
    outcome = Outcome(engine="spark", kept_on_spark=SECRET * 1000, translation="Only for kernels")
    queue.finish(build.jobs.get(), Status.SUCCEEDED, outcome)
    job = build.jobs.get()

    told, hidden = (in_detail(user, job) for user in (book.user, book.outsider))
    assert (told.engine, hidden.engine, hidden.kept_on_spark) == ("spark", "spark", None)
    assert told.kept_on_spark.startswith(SECRET) and len(told.kept_on_spark) == 300
    [printed] = reporting.report(build).value["jobs"]
    assert (printed["engine"], printed["kept_on_spark"]) == ("spark", None)
    assert "Only for kernels" not in str(job.outcome)


def test_a_fork_has_one_version_for_all_and_its_jobs_are_private_until_one_has_written_it(world, book):
    branches.create(book.user, book.id, "master", "dev")
    job = running.run(book.user, book.id, "dev", "saved").jobs.get()
    assert job not in job_access.visible(book.outsider)
    assert all("1 rows" in show(user, "--branch", "dev") for user in (book.user, book.outsider))
    with pytest.raises(CommandError, match="no branch named other"):
        show(book.outsider, "--branch", "other")

    complete(world, job)
    assert job in job_access.visible(book.outsider)
    assert default_fallbacks(book.outsider, [book.output], "dev") == ["master"]


def test_the_trial_of_a_merge_is_private_to_the_workbook(world, book):
    book.branch = branches.create(book.user, book.id, "master", "dev").name
    book.type("out", "SELECT 2")
    merge = previews.preview(book.user, book.id, "dev")
    job = complete(world, previews.run_affected(book.user, merge.pk).jobs.get())
    assert datasets.open_transaction(book.user, job.writes.get().transaction_id).row_count == 1
    with pytest.raises(NotFound):
        datasets.open_transaction(book.outsider, job.writes.get().transaction_id)
    with pytest.raises(NotFound):
        job_access.find_build(book.outsider, job.build_id)


def test_a_queued_run_does_not_start_once_its_user_may_no_longer_edit(world, book):
    sharing.share(book.user, book.id, "editor", Role.EDITOR)
    first, second = (
        running.run(world.users["editor"], book.id, "master", "nodes", [SECRET], join=False) for _ in range(2)
    )
    begin(first.jobs.get())
    sharing.share(book.user, book.id, "editor", Role.VIEWER)
    with pytest.raises(Forbidden, match="no longer edit"):
        begin(second.jobs.get())
    assert second.jobs.get().started_at is None


def test_a_workbook_in_the_trash_builds_nothing(book):
    request = batch.BuildRequest(datasets=[book.output], force=True)
    trash.trash(book.user, [book.id])
    with pytest.raises(Refused, match="nothing to build"):
        batch.start(book.outsider, request)
    trash.restore(book.user, [book.id])
    assert batch.start(book.outsider, request).jobs.count() == 1


def test_winning_a_workbook_back_reaches_no_hidden_import(world, book):
    """Someone else's schedule would run the new logic, and so copy the hidden data into the output."""
    first, second = (datasets.create_dataset(world.owner, name, world.project.pk).pk for name in "ab")
    book.add("import", "a", dataset=first)
    book.add("import", "b", dataset=second)
    heir = book.user = User.objects.create(username="heir")
    sharing.share(world.owner, book.id, "heir", Role.OWNER)

    with pytest.raises(NotFound):
        book.edit("update", ids=["a"], dataset=second)
    opened = book.opened()
    as_code = opened.graph.put(book["a"].but(kind="sql", dataset=None, code="SELECT * FROM b"))
    with pytest.raises(Forbidden, match="every import"):
        editing.commit(opened, as_code, "Imported an export")
    book.edit("update", ids=["a"], dataset=datasets.create_dataset(heir, "c", resources.home_of(heir).pk).pk)
    book.edit("delete", ids=["b"])
